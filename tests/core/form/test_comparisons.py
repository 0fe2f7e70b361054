import numpy as np
import pandas as pd
import pytest

from horace.core.form import best_times, stables
from horace.core.form.head_to_head import compute_head_to_head

RUNS = pd.DataFrame(
    [
        ("A", 1000.0, 60.0, True),
        ("A", 1000, 58, True),
        ("A", 2000, 125, True),
        ("B", 2000, 120, True),
        ("B", 1000, 50, False),
    ],
    columns=["horse", "distance_m", "finish_seconds", "finished"],
).assign(surface="turf", race_id=list("vwxyz"), date="2020-01-01")


def test_riegel_projection_selects_each_horses_best_run():
    table = best_times.project_best_times(RUNS, 2000, "turf", best_times.RIEGEL_EXPONENT)
    assert table["horse"].tolist() == ["B", "A"]
    assert table["projected_seconds"].tolist() == pytest.approx([120, 120.926], abs=0.001)


@pytest.mark.parametrize(
    ("surface", "expected"), [("turf", {"A": 125}), ("dirt", {"B": 120}), (None, {"A": 58})]
)
def test_riegel_projection_uses_one_surface(surface, expected):
    runs = RUNS.assign(surface=[None, None, "turf", "dirt", "dirt"])
    table = best_times.project_best_times(runs, 2000, surface, best_times.RIEGEL_EXPONENT)
    assert dict(zip(table["horse"], table["finish_seconds"], strict=True)) == expected


def test_a_career_is_scored_against_finishers_records():
    records, horse_runs = best_times.find_best_times(RUNS, best_times.RECORD_KEY), RUNS[RUNS["horse"] == "A"]
    assert best_times.score_against_records(horse_runs, records)["score"].isna().all()
    best = best_times.score_against_records(horse_runs, records.assign(timed_runs=30))
    assert best["score"].tolist() == [1, 0.96]
    assert best["timed_runs"].tolist() == [2, 1]


def test_distances_correlate_over_the_horses_that_ran_both():
    ability = np.arange(25.0)
    rides = pd.concat(
        pd.DataFrame({"horse": ability, "distance_m": metres, "figure": slope * ability}).head(horses)
        for metres, slope, horses in [(1000, 1, 25), (2000, -2, 22), (3000, 1, 5)]
    )
    pairs = best_times.compute_distance_correlations(rides, "figure")
    assert pairs.to_numpy() == pytest.approx(np.array([[2000, 1000, -1, 22], [1000, 2000, -1, 22]]))


def test_head_to_head_handles_dead_heats_fallers_and_entries():
    fields = pd.DataFrame(
        [
            *[("1", "A", 1, 0, 0, 1), ("1", "B", 2, 5, 1, 0)],
            *[("2", "A", 1, 0, 0.5, 0.5), ("2", "B", 1, 0, 0.5, 0.5)],
            *[("3", "A", 2, 900, None, 0), ("3", "B", 2, 1, 1, 0)],
            *[("4", "A", None, None, None, None), ("4", "B", None, None, None, None)],
        ],
        columns=["race_id", "horse", "finish", "beaten_m", "target", "win_share"],
    )
    rivals = compute_head_to_head(fields.assign(date=fields["race_id"]), "A")
    assert rivals[["horse", "met", "ahead", "behind", "margin_m", "last_met"]].to_numpy().tolist() == [
        ["B", 3, 1, 1, 2.5, "3"]
    ]


def test_a_team_score_sums_the_best_official_places():
    rides = pd.DataFrame(
        [
            ("X", 1, 4, 0),
            ("X", 9, None, 1),
            ("X", 2, None, 0),
            ("Y", 3, None, 0),
            ("Y", 2, None, 0),
            ("Z", 1, None, 0),
            ("Z", 8, None, None),
        ],
        columns=["trainer", "finish", "official_finish", "target"],
    ).assign(date="2020-01-01", track="T")
    scores = stables.compute_team_scores(rides, 2)
    assert scores[["trainer", "score", "finishers", "rank", "teams"]].to_numpy().tolist() == [
        ["X", 6, 3, 2, 2],
        ["Y", 5, 2, 1, 2],
    ]
    assert stables.compare_stables(scores, "Y").to_numpy().tolist() == [["X", 1, 1, 0]]
