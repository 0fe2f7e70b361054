import numpy as np
import pandas as pd
import pytest

from horace.core.domain import results
from horace.core.domain.results import is_result_amended

NAN = np.nan


def build_starts(runner_count, **columns):
    null_columns = dict.fromkeys(["finish", "official_finish", "finish_seconds", "odds", "wire_place"], NAN)
    table = pd.DataFrame({"program_number": [str(number + 1) for number in range(runner_count)]})
    table = table.assign(
        **{"race_id": "R", "finished": None, "entry": None, "pulled_up": False, **null_columns, **columns}
    )
    return table.astype({"finished": "boolean", "entry": "str"})


def assert_series_close(actual, expected):
    assert actual.tolist() == pytest.approx(expected, nan_ok=True)


def test_a_dead_heat_shares_the_mean_place_and_splits_the_win():
    race = build_starts(5, finish=[1, 1, 3, 4, 5], official_finish=[1, 2, 3, 4, 5])
    assert_series_close(results.compute_target(race), [0.125, 0.125, 0.5, 0.75, 1])
    assert_series_close(results.compute_win_share(race), [0.5, 0.5, 0, 0, 0])


def test_a_disqualification_moves_the_win_but_not_the_target():
    race = build_starts(3, finish=[1, 2, 3], official_finish=[2, 1, 3])
    assert_series_close(results.compute_target(race), [0, 0.5, 1])
    assert_series_close(results.compute_win_share(race), [0, 1, 0])


def test_the_official_finish_falls_back_to_the_place_at_the_wire():
    race = build_starts(4, finish=[1, 2, 3, NAN], official_finish=[2, 1, NAN, NAN])
    assert_series_close(results.get_official_finish(race), [2, 1, 3, NAN])


def test_a_faller_counts_as_a_runner_and_has_no_target():
    assert_series_close(
        results.compute_target(build_starts(3, finish=[1, 2, 3], finished=[None, True, False])), [0, 0.5, NAN]
    )


def test_part_of_a_field_keeps_the_target_within_range():
    assert_series_close(results.compute_target(build_starts(3, finish=[1, 4, 13])), [0, 0.25, 1])


def test_a_coupled_price_counts_once_in_the_overround():
    race = build_starts(4, odds=[1, 1, 1, 4], entry=["1", "1", None, None])
    assert_series_close(results.compute_market_probability(race), np.array([0.25, 0.25, 0.5, 0.2]) / 1.2)


def test_wire_order_fills_the_finish_only_in_races_without_a_result():
    assert_series_close(results.add_targets(build_starts(3, wire_place=[2, 1, 3]))["finish"], [2, 1, 3])
    assert_series_close(
        results.add_targets(build_starts(3, wire_place=[2, 1, 3], finish=[1, 2, NAN]))["finish"], [1, 2, NAN]
    )


def test_a_horse_that_did_not_finish_takes_no_place_by_crossing_the_line():
    race = build_starts(3, wire_place=[2, 1, 3], finished=[None, False, None])
    assert_series_close(results.add_targets(race)["finish"], [1, NAN, 2])


def test_a_horse_seen_to_pull_up_has_no_target():
    race = results.add_targets(build_starts(3, finish=[1, 2, 3], pulled_up=[False, False, True]))
    assert_series_close(race["target"], [0, 0.5, NAN])


@pytest.mark.parametrize(
    ("columns", "expected_places"),
    [
        ({"finish": [1, NAN, NAN, NAN, NAN]}, [1, 3.5, 3.5, 3.5, 3.5]),
        ({"finish": [1, 1, NAN, NAN, NAN]}, [1.5, 1.5, 4, 4, 4]),
        ({"finish": [NAN, 2, 3, NAN, 5]}, [2.5, 2, 3, 2.5, 5]),
        ({"finish": [1, NAN, NAN, NAN, NAN], "finished": [None] * 4 + [False]}, [1, 3, 3, 3, NAN]),
        ({"finish": [1, NAN, NAN, NAN, NAN], "wire_place": [2, 5, 1, 4, 3]}, [1, 5, 2, 4, 3]),
        ({"finish": [1, NAN, NAN, NAN, NAN], "wire_place": [1, NAN, 2, 3, 4]}, [1, 3.5, 3.5, 3.5, 3.5]),
    ],
)
def test_unplaced_runners_take_the_vacant_places_in_the_target_only(columns, expected_places):
    race = results.add_targets(build_starts(5, **columns))
    assert_series_close(race["target"], (np.array(expected_places) - 1) / 4)
    assert_series_close(race["finish"], columns["finish"])


def test_unplaced_runners_lose_and_their_targets_are_marked_as_imputed():
    race = results.add_targets(build_starts(3, finish=[1, NAN, NAN]))
    assert_series_close(race["win_share"], [1, 0, 0])
    assert results.is_target_imputed(race).tolist() == [False, True, True]


def test_a_race_that_nobody_finished_has_a_result_but_no_target_or_winner():
    race = results.add_targets(build_starts(2, finished=False, wire_place=[1, 2]))
    assert race[["finish", "target", "win_share"]].isna().all(axis=None)
    assert results.has_result(race).all()


@pytest.mark.parametrize(
    ("finish", "official_finish", "mean_place", "expected"),
    [
        (1, 2, 1, True),
        (2, 1, 2, True),
        (3, 4, 3.5, False),
        (3, 8, 3.5, True),
        (3, 3, 3, False),
        (3, None, 3, False),
    ],
)
def test_a_split_dead_heat_is_no_amendment(finish, official_finish, mean_place, expected):
    ride = {"finish": finish, "official_finish": official_finish, "win_share": 0, "runners": 9}
    assert is_result_amended(ride | {"target": (mean_place - 1) / 8}) == expected
