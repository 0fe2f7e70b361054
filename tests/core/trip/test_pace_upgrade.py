"""Pace upgrades, on 1,200 m races whose par is even pacing."""

import numpy as np
import pandas as pd
import pytest

from horace.core.trip.pace_upgrade import add_pace_upgrades

EVEN_RACE = [(48.0, 24.0)] * 3  # each runner's seconds to the last call, and from it to the wire


def build_upgrades(*dated_races):
    rides = pd.DataFrame(
        [
            (f"R{index}", f"2020-01-{day:02}", place + 1, early + late, 100 * (early + late) / (3 * late))
            for index, (day, runners) in enumerate(dated_races)
            for place, (early, late) in enumerate(runners)
        ],
        columns=["race_id", "date", "finish", "finish_seconds", "finishing_speed_pct"],
    ).assign(target=0.5)
    races = rides[["race_id", "date"]].drop_duplicates()
    races = races.assign(track="A", surface="turf", course=None, distance_m=1200.0)
    splits = races[["race_id"]].merge(pd.DataFrame({"metres_to_go": [800.0, 400, 0]}), how="cross")
    return add_pace_upgrades(rides, races, splits)["pace_upgrade_m"].to_numpy()


def test_the_upgrade_is_a_share_of_the_metres_off_schedule():
    runners = [(48.0, 24.0), (48.9, 23.1), (47.1, 24.9), (48.0, 24.0), (48.0, 30.0)]
    upgrades = build_upgrades(*[(1, EVEN_RACE)] * 5, (2, runners))[-5:]
    # 0.9 s is 15 m. The last runner tired after an ordinary early pace, which is not uneven pacing.
    assert upgrades == pytest.approx([0, 15 / 3, 15 / 6, 0, 0])


def test_par_needs_five_races_on_earlier_days():
    assert np.isnan(build_upgrades(*[(1, EVEN_RACE)] * 4, *[(2, EVEN_RACE)] * 3)).all()


def test_later_days_and_other_races_of_the_day_change_nothing():
    rng = np.random.default_rng(0)
    races = [(1 + index // 3, rng.normal([48, 24], 0.5, (3, 2))) for index in range(30)]
    upgrades = build_upgrades(*races)
    assert not np.isnan(upgrades[18:]).any()
    np.testing.assert_array_equal(build_upgrades(*races[:16]), upgrades[:48])
    np.testing.assert_array_equal(build_upgrades(*races[:15], races[17])[-3:], upgrades[51:54])
