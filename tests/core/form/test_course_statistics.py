import numpy as np
import pandas as pd

from horace.core.form import course_statistics


def test_joint_favourites_share_a_rank_and_unpriced_runners_have_none():
    rides = pd.DataFrame({"race_id": "A", "market_probability": [0.3, 0.3, 0.2, 0.12, 0.08, np.nan]})
    ranks = course_statistics.assign_betting_rank(rides)
    assert ranks[:5].tolist() == ["Favourite", "Favourite", "Third", "The rest", "The rest"]
    assert pd.isna(ranks[5])


def test_par_differences_are_cumulative_and_by_section():
    calls = pd.DataFrame(
        {"metres_to_go": [0, 800, 400], "seconds": [70, 23, 47], "par_seconds": [71, 24, 46]}
    )
    actual = course_statistics.add_par_differences(calls)
    assert actual["against"].tolist() == [-1, 1, -1]
    assert actual["section"].tolist() == [-1, 2, -2]


def test_the_fast_speed_comes_from_the_low_quartile_of_time():
    sections = pd.DataFrame({"from_m": [800], "metres_to_go": 400, "low": 20, "median": 25, "high": 40})
    speeds = course_statistics.compute_section_speeds(sections)
    assert speeds.iloc[0].to_dict() == {"fast": 20, "median": 16, "slow": 10}
