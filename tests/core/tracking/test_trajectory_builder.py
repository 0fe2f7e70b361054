import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.core.domain import traffic
from horace.core.domain.frame_series import interpolate_at_frames
from horace.core.models.race_sample import RaceSample, rank_at_wire
from horace.core.tracking.course import Course
from tests.core import synthetic_course

SPEEDS, LANES = [16.0, 16.4, 15.8], [1, 4, 7]
WIRE_FRAMES = 1200 / np.array(SPEEDS) / synthetic_course.FRAME_SECONDS + 1


@pytest.mark.parametrize("hand", [1, -1])
@pytest.mark.parametrize("distance_m", [900.0, 1200.0, 2400.0, 3600.0])
def test_runners_reach_the_wire_on_their_last_lap_in_either_direction(hand, distance_m):
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(3, distance_m, hand),
        synthetic_course.build_points(SPEEDS, LANES, distance_m, hand),
    )
    assert trajectory.finish_seconds == pytest.approx(distance_m / np.array(SPEEDS), abs=0.02)
    assert np.nanmean(trajectory.interpolated.metres_off_rail, axis=0) == pytest.approx(LANES, abs=0.15)
    assert trajectory.faults == ("", "", "")


def test_a_wide_runner_is_placed_by_progress_and_not_by_distance_run():
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(2), synthetic_course.build_points([16.0, 15.95], [1, 11])
    )
    wire_rows = trajectory.wire_frame[None] - 1
    # The race starts 123 m short of the back straight, so it turns through 123 m and one whole turn.
    extra_m = (
        10
        * (1200 - synthetic_course.RUN_IN_M - synthetic_course.STRAIGHT_M)
        / (synthetic_course.RADIUS_M + 1)
    )
    assert interpolate_at_frames(trajectory.interpolated.metres_run, wire_rows)[0] == pytest.approx(
        [1200, 1200 + extra_m], abs=1.5
    )
    assert np.diff(
        interpolate_at_frames(traffic.compute_ground_lost(trajectory.interpolated), wire_rows)[0]
    ) == pytest.approx(extra_m, abs=1.5)
    assert (trajectory.causal.position[100 : trajectory.scored_frame_count] == [1, 2]).all()


def test_the_wire_is_inferred_from_the_distance_where_no_line_is_known():
    day = synthetic_course.build_tracked_day(
        synthetic_course.build_race(3, finish_line=None), synthetic_course.build_points(SPEEDS, LANES)
    )
    (trajectory,), (course,) = day.trajectories.values(), day.courses.values()
    assert not course.is_wire_known
    assert trajectory.wire_frame == pytest.approx(WIRE_FRAMES, abs=0.3)


def test_the_clock_starts_when_the_first_runner_ends_the_run_up():
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(3, 1180.0, run_up_m=20.0), synthetic_course.build_points(SPEEDS, LANES)
    )
    assert trajectory.finish_seconds == pytest.approx(1200 / np.array(SPEEDS) - 20 / 16.4, abs=0.02)


def test_scored_frames_end_before_the_winner_reaches_the_wire():
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(3), synthetic_course.build_points(SPEEDS, LANES)
    )
    assert trajectory.frame[trajectory.scored_frame_count - 1] == int(WIRE_FRAMES.min())
    assert np.bincount(trajectory.stage).tolist() == [98, 97, 98]


def _freeze_fixes(grid):
    grid[150:158, 0] = grid[149, 0]


def _add_spike(grid):
    grid[150, 0] += 200j


def _drop_fixes(grid):
    grid[150:160, 0] = np.nan


@pytest.mark.parametrize(
    ("fault", "corrupt"), [("frozen", _freeze_fixes), ("spike", _add_spike), ("gap", _drop_fixes)]
)
def test_a_fault_is_repaired_and_recorded(fault, corrupt):
    grid = synthetic_course.build_points(SPEEDS, LANES)
    corrupt(grid)
    trajectory = synthetic_course.build_race_trajectory(synthetic_course.build_race(3), grid)
    assert trajectory.faults == (fault, "", "")
    assert trajectory.repaired[150].tolist() == [True, False, False]
    assert trajectory.interpolated.metres_to_go[150, 0] == pytest.approx(1200 - 16 * 150 / 4, abs=1)
    assert np.nanmax(trajectory.interpolated.speed[:, 0]) < 16.5


def test_a_lost_signal_gets_no_wire_and_the_rest_are_ranked_among_themselves():
    grid = synthetic_course.build_points(SPEEDS, LANES)
    grid[150:, 1] = np.nan
    trajectory = synthetic_course.build_race_trajectory(synthetic_course.build_race(3), grid)
    assert trajectory.faults == ("", "signal lost", "")
    np.testing.assert_array_equal(rank_at_wire(trajectory), [1, np.nan, 2])


def test_a_recording_that_ends_early_is_flagged():
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(3), synthetic_course.build_points(SPEEDS, LANES)[:302]
    )
    assert trajectory.faults == ("", "", "recording ends early")
    assert np.isnan(trajectory.wire_frame).tolist() == [False, False, True]


def test_a_horse_that_walks_home_is_pulled_up_and_has_no_place():
    seconds = np.arange(0, 200, synthetic_course.FRAME_SECONDS)[:, None]
    progress_m = seconds * np.array(SPEEDS)
    progress_m[:, 1] = (
        np.interp(seconds[:, 0], [50, 60], [16.4, 2]).cumsum() * synthetic_course.FRAME_SECONDS - 4.1
    )
    trajectory = synthetic_course.build_race_trajectory(
        synthetic_course.build_race(3), synthetic_course.to_xy(1200 - progress_m, np.array(LANES))
    )
    assert trajectory.faults == ("", "pulled up", "")
    np.testing.assert_array_equal(rank_at_wire(trajectory), [1, np.nan, 2])


def test_a_race_whose_tracking_misses_the_start_is_rejected():
    grid = synthetic_course.build_points(SPEEDS, LANES)
    grid[:40] = np.nan
    assert list(
        synthetic_course.build_tracked_day(synthetic_course.build_race(3), grid).rejections.values()
    ) == ["its tracking does not show the start"]


def test_an_impossible_frame_duration_is_named_in_the_rejection():
    (reason,) = synthetic_course.build_tracked_day(
        synthetic_course.build_race(3, frame_seconds=0.1), synthetic_course.build_points(SPEEDS, LANES)
    ).rejections.values()
    assert reason == "its runners would be going at 40 m/s, so its frames cannot last 0.1 s"


def test_a_stored_course_gives_the_same_trajectory():
    race, grid = synthetic_course.build_race(3), synthetic_course.build_points(SPEEDS, LANES)
    first = synthetic_course.build_tracked_day(race, grid)
    stored = Course.from_columns(first.courses[race.race_id].to_columns())
    second = synthetic_course.build_tracked_day(race, grid, {race.race_id: stored})
    assert second.courses[race.race_id] is stored
    np.testing.assert_array_equal(second.trajectories[race.race_id].xy, first.trajectories[race.race_id].xy)


def test_a_course_is_stored_under_the_format_1_column_names():
    (course,) = synthetic_course.build_tracked_day(
        synthetic_course.build_race(3, hand=-1), synthetic_course.build_points(SPEEDS, LANES, hand=-1)
    ).courses.values()
    columns = course.to_columns()
    assert list(columns)[:6] == ["x", "y", "metres_to_go", "bend", "easting", "northing"]
    scalars = {name: values[0] for name, values in list(columns.items())[6:]}
    assert scalars.pop("wire") - scalars.pop("gate") == pytest.approx(1200, abs=6)
    expected = {"hand": -1, "skew": 0, "wire_known": True, "total_m": 1200, "fixes": 3 * 324}
    assert scalars == pytest.approx(expected, abs=0.01)


_CORRUPTIONS = st.tuples(
    st.sampled_from(["drop", "freeze", "shift", "scatter", "reverse"]),
    st.integers(0, 320),
    st.sampled_from([1, 3, 30, 400]),
    st.sampled_from([slice(0, 1), slice(1, 3), slice(None)]),
)


@given(st.lists(_CORRUPTIONS, min_size=1, max_size=3), st.booleans())
@pytest.mark.filterwarnings(
    "error", "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_any_corruption_gives_a_plausible_trajectory_or_a_rejection(corruptions, has_finish_line):
    grid = synthetic_course.build_points(SPEEDS, LANES)
    noise = np.random.default_rng(0).normal(0, 60, grid.shape)
    for kind, start, length, runners in corruptions:
        cells = slice(start, start + length), runners
        grid[cells] = {
            "drop": np.nan,
            "freeze": grid[start, runners],
            "shift": grid[cells] + 3000,
            "scatter": grid[cells] + noise[cells],
            "reverse": grid[cells][::-1],
        }[kind]
    if np.isnan(grid).all():
        return
    race = (
        synthetic_course.build_race(3)
        if has_finish_line
        else synthetic_course.build_race(3, finish_line=None)
    )
    day = synthetic_course.build_tracked_day(race, grid)
    assert len(day.trajectories) + len(day.rejections) == 1
    for trajectory in day.trajectories.values():
        assert not (trajectory.interpolated.speed > 23).any()
        assert not (trajectory.finish_seconds < 1200 / 23).any()
        sample = RaceSample(race, trajectory, np.zeros(3), np.zeros(3), np.ones(3, bool))
        assert not sample.is_scorable or not np.isinf(sample.inputs.values).any()
