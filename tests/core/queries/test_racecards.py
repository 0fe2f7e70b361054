"""Racecards and queries on a small results file, against values computed from its rows."""

import math

import numpy as np
import pandas as pd
import pytest

from horace.core.form.start_filter import CATEGORY_KEYS, RANGE_BANDS, StartFilter
from horace.core.queries import racecards
from horace.core.queries.person_sheets import load_person_sheet
from horace.core.queries.repository import SnapshotRepository
from horace.core.queries.start_query import load_matching_starts, run_start_query
from horace.core.queries.start_table import load_start_table
from horace.core.snapshot import Cache
from horace.precompute import job

CIRCUIT = "Test"
DATES = pd.date_range("2024-12-04", periods=10, freq="7D").strftime("%Y-%m-%d").tolist()
CARD_DATE = DATES[7]
RACE_ID = f"AA-{CARD_DATE}-1"


@pytest.fixture(scope="module")
def results():
    generator = np.random.default_rng(5)
    rows = []
    for day, date in enumerate(DATES):
        for race, horses in enumerate(generator.permutation(15)[:12].reshape(2, 6), 1):
            for number, (horse, finish) in enumerate(
                zip(horses, generator.permutation(6) + 1, strict=True), 1
            ):
                distance_m = 1000 + 200 * race
                rows.append(
                    {
                        **{"circuit": CIRCUIT, "track": "AA", "date": date, "race": race, "surface": "turf"},
                        **{"distance_m": distance_m, "program_number": number, "draw": number},
                        **{"horse": f"Horse {horse}", "trainer": f"Trainer {horse % 3}", "finish": finish},
                        "jockey": f"Jockey {(number + day) % 6}",
                        "odds_to_1": float(generator.integers(1, 20)),
                        "finish_seconds": round(
                            distance_m / 17 + 0.2 * finish + 0.3 * day + generator.random() / 10, 2
                        ),
                        "sheet_number": horse,
                    }
                )
    return pd.DataFrame(rows)


def build_repository(results, directory):
    results.to_csv(directory / "results.csv", index=False)
    job.run_precompute(Cache(directory / "cache"), [directory / "results.csv"])
    return SnapshotRepository(Cache(directory / "cache").load_latest())


@pytest.fixture(scope="module")
def repository(results, tmp_path_factory):
    return build_repository(results, tmp_path_factory.mktemp("full"))


def test_later_results_change_nothing_on_a_racecard(repository, results, tmp_path):
    entries = results[results["date"] <= CARD_DATE].copy()
    entries.loc[entries["date"] == CARD_DATE, ["finish", "finish_seconds", "odds_to_1"]] = np.nan
    morning = build_repository(entries, tmp_path)
    start_filter = StartFilter.from_conditions({"last_result": ["Unplaced"]}, {"odds": (3, 8)})

    def load_tables(source):
        card = racecards.load_racecard(source, CIRCUIT, RACE_ID)
        lines = [racecards.load_prior_form_lines(source, CIRCUIT, RACE_ID, horse) for horse in card["horse"]]
        record, _ = racecards.load_course_record(
            source, CIRCUIT, racecards.build_course_filter(source, CIRCUIT, RACE_ID)
        )
        qualifiers = pd.DataFrame(racecards.find_qualifiers(source, CIRCUIT, [RACE_ID], start_filter))
        starts = load_start_table(source, CIRCUIT)
        keys = [key for key in (*CATEGORY_KEYS, *RANGE_BANDS) if key != "odds"]
        return card, pd.concat(lines), record, qualifiers, starts.loc[starts["date"] == CARD_DATE, keys]

    for before, after in zip(load_tables(morning), load_tables(repository), strict=True):
        assert len(after)
        pd.testing.assert_frame_equal(before, after, check_categorical=False)
    assert load_tables(morning)[1]["figure"].notna().all()


def test_a_racecard_row_summarises_earlier_runs(repository, results):
    card = racecards.load_racecard(repository, CIRCUIT, RACE_ID)
    assert card["program_number"].tolist() == list("123456")
    for runner in card.itertuples():
        runs = results[(results["horse"] == runner.horse) & (results["date"] < CARD_DATE)]
        course_runs = runs[runs["distance_m"] == 1200]
        assert runner.form == "".join(map(str, runs["finish"].tail(6)))
        assert runner.days_off == (pd.Timestamp(CARD_DATE) - pd.Timestamp(runs["date"].max())).days
        assert runner.course_distance_runs == len(course_runs)
        assert runner.course_distance_wins == (course_runs["finish"] == 1).sum()
        assert runner.is_jockey_changed == (runs["jockey"].iloc[-1] != runner.jockey)


def test_form_lines_count_the_rivals_next_runs_before_the_card(repository, results):
    horse = racecards.load_racecard(repository, CIRCUIT, RACE_ID)["horse"][0]
    earlier = results[results["date"] < CARD_DATE]
    earlier = earlier.assign(next_finish=earlier.groupby("horse")["finish"].shift(-1))
    lines = racecards.load_prior_form_lines(repository, CIRCUIT, RACE_ID, horse)
    assert lines["next_wins"].sum() > 0
    for line in lines.itertuples():
        rivals = earlier[
            (earlier["date"] == line.date) & (earlier["race"] == line.number) & (earlier["horse"] != horse)
        ]
        finishes = rivals["next_finish"].dropna()
        assert (line.next_runs, line.next_wins, line.next_places) == (
            len(finishes),
            sum(finishes == 1),
            sum(finishes <= 3),
        )


def test_a_grouped_query_matches_the_file(repository, results):
    start_filter = StartFilter.from_conditions(
        {"draw": ["Inside", "Middle"], "last_result": ["Unplaced"]}, {"odds": (-math.inf, 15)}
    )
    last_finish = results.groupby("horse")["finish"].shift()
    expected = results[(results["draw"] <= 4) & (last_finish > 3) & (results["odds_to_1"] <= 15)]
    result = run_start_query(repository, CIRCUIT, start_filter, ("trainer",))
    assert result.periods.loc["earlier", "last_date"] < result.periods.loc["later", "first_date"]
    assert len(result.groups) == 3
    for group in result.groups.itertuples():
        rows = expected[expected["trainer"] == group.trainer]
        winners = rows[rows["finish"] == 1]
        assert (group.runs, group.wins, group.places) == (len(rows), len(winners), sum(rows["finish"] <= 3))
        assert group.profit == pytest.approx((winners["odds_to_1"] + 1).sum() - len(rows))
        assert group.later_runs == sum(rows["date"] >= result.periods.loc["later", "first_date"])
        starts = load_matching_starts(repository, CIRCUIT, start_filter, ("trainer",), (group.trainer,))
        assert starts["horse"].tolist() == rows["horse"].tolist()


@pytest.mark.parametrize("key", [*CATEGORY_KEYS, *RANGE_BANDS, "user_sheet_number"])
def test_the_groups_of_every_key_hold_every_start(repository, results, key):
    assert run_start_query(repository, CIRCUIT, StartFilter(), (key,)).groups["runs"].sum() == len(results)


def test_only_prior_knowledge_and_user_columns_are_filters(repository, results):
    with pytest.raises(ValueError, match="'place' is not an attribute known before the race"):
        StartFilter.from_conditions({}, {"place": (1, 1)})
    own_filter = StartFilter.from_conditions({}, {"user_sheet_number": (0, 4)})
    assert len(load_matching_starts(repository, CIRCUIT, own_filter)) == sum(results["sheet_number"] <= 4)
    assert run_start_query(repository, CIRCUIT, StartFilter.from_conditions({"user_absent": ["x"]})) is None


def test_a_sheet_counts_recent_runs_and_partnerships(repository, results):
    sheet = load_person_sheet(repository, CIRCUIT, "trainer", "Trainer 1")
    own = results[results["trainer"] == "Trainer 1"]
    run_counts = sheet.recent_form.set_index("days")["runs"]
    assert (run_counts[14], run_counts[0]) == (sum(own["date"] >= DATES[-2]), len(own))
    assert sheet.partnerships.set_index("jockey")["runs"].to_dict() == own["jockey"].value_counts().to_dict()
    assert sheet.best_rides[["trainer", "finish"]].to_numpy().tolist() == [["Trainer 1", 1]] * 3
