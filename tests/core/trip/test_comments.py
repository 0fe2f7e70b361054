"""Comments from published calls, and the independent checker on the simulated season."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks import comments as checker
from horace.core.snapshot import Cache
from horace.core.trip.analysis import TRIP_COLUMN_TYPES
from horace.core.trip.summary import summarize_trips

LENGTH_M = 2.44


def build_comments(*calls, **options):
    return summarize_calls(*calls, **options)["comment"].tolist()


def summarize_calls(*calls, marks=(800, 400, 0), first_split_row=0, runners_without_margins=()):
    """Each call lists the runners' lengths behind the leader, in one order."""
    lengths = pd.DataFrame(calls, pd.Index(marks, float, name="metres_to_go")).rename(columns=str)
    splits = pd.DataFrame(
        {"behind_m": lengths.stack() * LENGTH_M, "position": lengths.rank(axis=1, method="min").stack()}
    )
    splits = (
        splits.rename_axis(["metres_to_go", "program_number"])
        .reset_index()
        .assign(race_id="A", seconds=np.nan)
    )
    finishes = splits[splits["metres_to_go"] == 0].reset_index(drop=True)
    splits.loc[splits["program_number"].isin(runners_without_margins), "behind_m"] = np.nan
    rides = finishes[["race_id", "program_number"]].reindex(
        columns=["race_id", "program_number", *TRIP_COLUMN_TYPES]
    )
    rides = rides.astype(TRIP_COLUMN_TYPES).assign(
        finish=finishes["position"],
        beaten_m=finishes["behind_m"],
        finished=finishes["position"].notna(),
        **{"runners": len(rides), "target": 0.5, "faults": "", "status": None, "finish_seconds": 72.0},
    )
    races = pd.DataFrame([{"race_id": "A", "date": "2020-01-01", "distance_m": 1200.0, "tier": "sectionals"}])
    return summarize_trips(
        rides, races.assign(track="A", surface="turf", course=None), splits[first_split_row:]
    )


def test_a_bunched_field_is_described_by_place_and_not_by_gap():
    early = [0, 0.5, 1.25, 1.5, 1.75, 2, 2.25, 2.5, 2.75]
    assert [comment.split(", ")[0] for comment in build_comments(early, early, early)] == [
        *("led early", "pressed the pace", "stalked the pace"),
        *["in midfield"] * 3,
        *("towards the rear", "towards the rear", "last early"),
    ]


@pytest.mark.parametrize(("runners", "expected"), [((), "chased the leaders"), (["1"], "raced prominently")])
def test_a_runner_chased_the_leaders_only_if_its_gap_is_known(runners, expected):
    early = [0, 4, 5, 6, 7, 8]
    assert build_comments(early, early, early, runners_without_margins=runners)[1].startswith(expected)


def test_finish_phrases_need_both_places_and_lengths():
    closing = [0, 1, 1.5, 2, 3, 4, 5, 6, 7]
    comments = build_comments(closing, closing, [9, 0, 4, 2.25, 8, 12, 2, 7, 30])
    assert [comment.split(", ")[-1] for comment in comments] == [
        *("faded", "drew clear", "weakened", "kept on", "weakened", "never a factor"),
        *("rallied", "passed beaten rivals", "tailed off"),
    ]


@pytest.mark.parametrize(
    ("margin", "expected"),
    [(0, "dead-heated"), (0.25, "got up late"), (1.25, "ran on to win"), (3.8, "drew clear")],
)
def test_a_winner_from_behind_got_up_late_only_by_a_narrow_margin(margin, expected):
    assert build_comments([0, 3, 5], [0, 3, 5], [margin, 0, 9])[1] == f"stalked the pace, {expected}"


def test_a_non_finisher_does_not_silence_its_rivals():
    assert build_comments([0, 3, 5], [0, 3, np.nan], [0, 3, np.nan]) == [
        *("led early, stayed clear", "stalked the pace, kept on", "last early, did not finish")
    ]


def test_nobody_leads_because_the_leaders_call_is_missing():
    second = summarize_calls([0, 2, 5], [0, 2, 5], [0, 2, 5], first_split_row=1).iloc[1]
    assert (second["early_position"], second["comment"]) == (0.5, "stalked the pace, kept on")


def test_a_first_call_after_halfway_gives_no_early_position():
    assert build_comments([0, 3, 5], [0, 3, 5], marks=(400, 0))[:2] == ["stayed clear", "kept on"]


def test_the_checker_accepts_simulated_comments_and_rejects_those_of_other_runners(season_cache):
    runs = list(itertools.islice(checker.iter_runs(Cache(season_cache).load_latest(), "Simulated"), 60))
    assert [error for run in runs for error in checker.find_errors(run)] == []
    swapped = [
        replace(run, ride=run.ride._replace(comment=other.ride.comment))
        for run, other in itertools.pairwise(runs)
    ]
    assert np.mean([any(checker.find_errors(run)) for run in swapped]) > 0.8


def test_a_runner_that_stays_last_does_not_run_on():
    comments = build_comments([0, 1, 2, 3, 6], [0, 1, 2, 3, 9.5], [0, 1, 2, 3, 6.75])
    assert comments[-1] == "last early, never a factor"
