import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from horace.core.features import FeatureContext, compute_features
from horace.core.features.registry import register_feature
from tests.core import synthetic_course

SPEEDS, LANES = [16.0, 16.5, 16.1, 15.0, 16.3], [1, 2, 3, 4, 5]
AT_20_SECONDS = 80  # on the back straight, having run 320, 330, 322, 300 and 326 m
REFERENCES = [synthetic_course.build_reference(1600.0)]


@pytest.fixture(scope="module")
def context():
    race = synthetic_course.build_race(5)
    return FeatureContext.from_trajectory(
        race, synthetic_course.build_race_trajectory(race, synthetic_course.build_points(SPEEDS, LANES))
    )


@pytest.mark.parametrize(
    ("name", "expected", "tolerance"),
    [
        ("position", [0.75, 0, 0.5, 1, 0.25], 0),
        ("gap_to_leader", [10, 0, 8, 30, 4], 0.2),
        ("speed", SPEEDS, 0.01),
        ("speed_against_field", np.array(SPEEDS) - 15.98, 0.01),
        ("acceleration", [0] * 5, 0.01),
        ("off_rail", LANES, 0.1),
        ("share_left", [870 / 1200] * 5, 0.001),
        ("draw", [0, 0.25, 0.5, 0.75, 1], 0),
        ("rival1_speed", [16.1, 16.3, 16.0, 16.0, 16.1], 0.01),
        ("rival2_speed", [16.3, 16.1, 16.3, 16.1, 16.5], 0.01),
        ("rival3_speed", [16.5, 16.0, 16.5, 16.3, 16.0], 0.01),
        ("next_ahead", [2, np.nan, 4, 20, 4], 0.2),
        ("next_behind", [-20, -4, -2, np.nan, -4], 0.2),
        ("alongside", [0.37, 0.02, 0.39, 0, 0.04], 0.04),  # exp(-1) at 2 m and exp(-4) at 4 m
        ("alongside_inside", [0, 0, 0.37, 0, 0.04], 0.04),
        ("gap_against_spread", np.array([-0.4, -10.4, -2.4, 19.6, -6.4]) / 10.4, 0.02),
        ("rival1_ahead", [2, -4, -2, 20, -4], 0.2),
    ],
)
def test_a_feature_has_its_hand_computed_value(context, name, expected, tolerance):
    assert np.broadcast_to(context[name], context.kinematics.speed.shape)[AT_20_SECONDS] == pytest.approx(
        expected, abs=tolerance, nan_ok=True
    )


def test_a_field_of_three_has_no_third_rival():
    race = synthetic_course.build_race(3)
    context = FeatureContext.from_trajectory(
        race,
        synthetic_course.build_race_trajectory(race, synthetic_course.build_points(SPEEDS[:3], LANES[:3])),
    )
    assert np.isnan(context["rival3_speed"]).all()
    assert not np.isnan(context["rival2_speed"][1:]).any()


@settings(max_examples=15)
@given(st.integers(8, 280), st.integers(0, 99), st.sampled_from(["surge", "spike", "lost", "frozen"]))
def test_no_feature_depends_on_positions_more_than_a_second_later(frame, seed, change):
    rng = np.random.default_rng(seed)
    race, grid = synthetic_course.build_race(5), synthetic_course.build_points(SPEEDS, LANES)
    grid += rng.normal(0, 0.05, grid.shape)
    grid[max(frame - 12, 1) : frame, 2] = np.nan  # interpolation across this gap would leak later frames
    first = synthetic_course.build_tracked_day(race, grid, references=REFERENCES)
    later = grid[frame:]
    later[:] = {
        "surge": synthetic_course.build_points(np.array(SPEEDS)[::-1], LANES)[frame:],
        "spike": later + 40 * (rng.random(later.shape) < 0.2),
        "lost": np.where(np.arange(5) % 2, later, np.nan),
        "frozen": np.where(np.arange(5) % 2, later, later[0]),
    }[change]
    second = synthetic_course.build_tracked_day(race, grid, references=REFERENCES)
    before, after = (
        compute_features(FeatureContext.from_trajectory(race, day.trajectories[race.race_id]))
        for day in (first, second)
    )
    np.testing.assert_array_equal(before[:, : frame - 4], after[:, : frame - 4])
    assert not np.array_equal(before, after, equal_nan=True)


def test_a_feature_name_cannot_be_registered_twice():
    with pytest.raises(ValueError, match="'speed' is already registered"):
        register_feature("speed", "energy", "Speed", "m/s")(lambda context: 0.0)
