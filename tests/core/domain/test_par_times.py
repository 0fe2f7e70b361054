import numpy as np
import pandas as pd
import pytest

from horace.core.domain.par_times import add_par_seconds
from horace.core.domain.race import parse_rail_position


def test_par_is_the_median_of_the_leaders_on_earlier_days_at_that_distance():
    days, leader_seconds = [1, 2, 3, 4, 5, 6, 6, 7, 7], [24, 25, 23, 26, 22, 30, 31, 20, 10]
    races = pd.DataFrame({"race_id": list("abcdefghi"), "date": [f"2020-01-0{day}" for day in days]})
    races = races.assign(track="ST", course=None, surface="turf", distance_m=[1200] * 8 + [1000])
    leaders = races[["race_id"]].assign(metres_to_go=800.0, seconds=leader_seconds)
    sections = pd.concat([leaders, leaders.assign(seconds=leaders["seconds"] + 2)], ignore_index=True)
    expected = [*[np.nan] * 5, 24, 24, 25, np.nan]
    np.testing.assert_array_equal(add_par_seconds(sections, races)["par_seconds"], expected * 2)


@pytest.mark.parametrize(
    ("text", "expected"), [("A", 0), ("B+2", 5), ("C+3", 9), ("out", np.nan), (None, np.nan)]
)
def test_a_rail_position_is_converted_to_metres(text, expected):
    assert parse_rail_position(text) == pytest.approx(expected, nan_ok=True)
