"""The job's cleaning, features and models on a sliding window, so that a frame's cost is constant.

Each stage reads enough earlier frames for its trailing windows, and carries its running totals forward.
"""

import math
import warnings
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from horace.core.domain.array_types import BoolArray, FloatArray
from horace.core.domain.frame_series import find_crossing_frames, find_last_valid_frames, take_at_frames
from horace.core.domain.race import Race
from horace.core.domain.trajectory import Kinematics
from horace.core.features.registry import MAX_LOOK_BACK_SECONDS, FeatureContext
from horace.core.models.fold_models import FoldModels
from horace.core.models.inference import SMOOTHING_SECONDS, predict_races
from horace.core.models.model_inputs import RaceInputs
from horace.core.tracking import causal_pass
from horace.core.tracking.course import Course
from horace.core.tracking.gap_filling import MAX_GAP_SECONDS
from horace.core.tracking.polyline import SPACING_M, Polyline
from horace.core.tracking.position_grid import PositionGrid, UtmZone
from horace.precompute.parsing import limits

REORDER_SECONDS = 0.5  # a point that is later than this may miss its frame
CLEANING_SECONDS = causal_pass.RAIL_WINDOW_SECONDS + MAX_GAP_SECONDS + 2  # the longest look-back in cleaning

_KINEMATICS = [item.name for item in fields(Kinematics)]


@dataclass(frozen=True)
class WindowGrid(PositionGrid):
    """The last rows of a race's grid."""

    feed_to_go: FloatArray  # the feed's own metres to go
    earlier_metres_run: FloatArray  # `metres_run` of the rows that are final, from the window's first

    @cached_property
    def metres_run(self) -> FloatArray:
        window_m = PositionGrid.metres_run.func(self)  # type: ignore[attr-defined]
        return _continue_totals(window_m, self.earlier_metres_run, self.valid_mask)


class FeedCourse(Course):
    """A straight course on which the feed's metres to go locate the runners, if the real one is unknown."""

    @classmethod
    def from_distance(cls, total_m: float) -> FeedCourse:
        rail = Polyline(np.arange(0, total_m + 2 * SPACING_M, SPACING_M) + 0j)
        return cls(rail, 1, 0.0, total_m, 0.0, True, total_m, 0)

    def locate_positions(self, grid: PositionGrid) -> tuple[FloatArray, FloatArray]:
        assert isinstance(grid, WindowGrid)
        return self.total_m - grid.feed_to_go, grid.feed_to_go * 0


@dataclass
class WindowFeatureContext(FeatureContext):
    """Its first `warm_up_count` rows serve only as look-back, and `carried_totals` stand for them."""

    warm_up_count: int = 0
    carried_totals: list[FloatArray] = field(default_factory=list)  # one row each, in the order of the calls
    totals: list[FloatArray] = field(default_factory=list)

    def accumulate_frames(self, operation: np.ufunc, values: FloatArray) -> FloatArray:
        if self.warm_up_count:
            values = values.copy()
            values[: self.warm_up_count] = np.nan if operation.identity is None else operation.identity
            values[self.warm_up_count - 1] = self.carried_totals[len(self.totals)]
        self.totals.append(super().accumulate_frames(operation, values))
        return self.totals[-1]


class WindowScorer:
    """Scores one race. `series` holds (frames, runners) arrays, valid up to `frame_count`."""

    def __init__(self, race: Race, course: Course, zone: UtmZone, models: FoldModels) -> None:
        self.race, self.course, self.models = race, course, models
        self.frame_count = self.final_count = 0
        self.max_frame_count = min(self._count_frames(limits.MAX_RACE_SECONDS), limits.MAX_RACE_FRAMES)
        self.series: dict[str, FloatArray] = {}
        self.estimate_names: list[str] = []
        self.wire_frames = np.full(len(race.program_numbers), np.nan)  # fractional, from 0
        self.is_stopped = np.zeros(len(race.program_numbers), bool)
        self.is_off_course = False  # whether most recent fixes do not fit `course`
        self.clock_start_seconds = 0.0
        self._zone, self._draw = zone, race.draw
        self._totals_start, self._totals = 0, list[FloatArray]()

    @property
    def scored_count(self) -> int:
        """The number of frames before the first runner reaches the wire."""
        return math.ceil(np.fmin.reduce(self.wire_frames, initial=self.frame_count))

    def add_frames(self, latitude: FloatArray, longitude: FloatArray, feed_to_go: FloatArray) -> None:
        """Score the frames from `final_count` on. The arrays are (frames, runners), with NaN for no fix."""
        first, self.frame_count = self.final_count, self.final_count + len(latitude)
        delay_count = self._count_frames(causal_pass.LOOK_AHEAD_SECONDS + REORDER_SECONDS)
        self.final_count = max(first, self.frame_count - delay_count)
        points, is_fixed = np.full(latitude.shape, np.nan, complex), ~np.isnan(latitude)
        if is_fixed.any():
            grid = PositionGrid(np.arange(2), self.race.frame_seconds, points, self._zone)
            points[is_fixed] = grid.project_coordinates(latitude[is_fixed], longitude[is_fixed])
        self._store_rows(first, points=points, feed_to_go=feed_to_go)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # rows without any fix
            self._clean_window(first)
            self._predict_window(first)

    def _count_frames(self, seconds: float) -> int:
        return math.ceil(seconds / self.race.frame_seconds)

    def _store_rows(self, first: int, **rows_by_name: FloatArray) -> None:
        for name, rows in rows_by_name.items():
            if name not in self.series:  # untouched pages of an empty array use no memory
                self.series[name] = np.empty((self.max_frame_count, rows.shape[1]), rows.dtype)
            self.series[name][first : first + len(rows)] = rows

    def _get_final_rows(self, name: str, start: int, stop: int) -> FloatArray:
        return self.series[name][start:stop] if stop else np.empty((0, len(self.race.program_numbers)))

    def _clean_window(self, first: int) -> None:
        start, stop = max(first - self._count_frames(CLEANING_SECONDS), 0), self.frame_count
        grid = WindowGrid(
            np.arange(start, stop) + 1,
            self.race.frame_seconds,
            self.series["points"][start:stop].astype(complex, copy=False),
            self._zone,
            self.series["feed_to_go"][start:stop],
            self._get_final_rows("grid_metres_run", start, first),
        )
        fixes = causal_pass.project_onto_course(grid, self.course)
        fixes = fixes.exclude_cells(np.broadcast_to(self.is_stopped, fixes.valid_mask.shape))
        trajectory = causal_pass.run_causal_pass(fixes, self.race)
        causal, new = trajectory.causal, slice(first - start, None)
        is_observed = ~np.isnan(causal.metres_to_go)
        metres_run = _continue_totals(
            causal.metres_run, self._get_final_rows("metres_run", start, first), is_observed
        )
        causal = replace(causal, metres_run=metres_run)
        if isinstance(self.course, FeedCourse):
            causal = replace(causal, metres_off_rail=causal.metres_off_rail * np.nan)
        elif not start:
            self._draw = trajectory.draw
        if not start:
            is_in_run_up = self.race.run_up_m and not (causal.metres_to_go <= self.race.distance_m).any()
            self.clock_start_seconds = (
                stop * self.race.frame_seconds if is_in_run_up else trajectory.clock_start_seconds
            )
        self._store_rows(
            first,
            **{name: getattr(causal, name)[new] for name in _KINEMATICS},
            grid_metres_run=grid.metres_run[new],
            repaired=(is_observed & ~fixes.valid_mask)[new].astype(float),
        )
        is_racing = ~(self.wire_frames < first)
        is_expected = (grid.valid_mask & is_racing & ~self.is_stopped)[-self._count_frames(MAX_GAP_SECONDS) :]
        self.is_off_course = bool(
            2 * (is_expected & fixes.valid_mask[-len(is_expected) :]).sum() < is_expected.sum()
        )
        self.is_stopped |= (fixes.valid_mask & ~is_observed)[: self.final_count - start].any(
            axis=0
        ) & is_racing
        self._find_wire_frames(causal.metres_to_go, start, is_racing)

    def _find_wire_frames(self, metres_to_go: FloatArray, start: int, is_racing: BoolArray) -> None:
        """A gap at the wire, even one too long to fill, is bridged between the frames on either side."""
        rows, bridged = np.arange(len(metres_to_go)), metres_to_go.copy()
        for runner in np.flatnonzero(is_racing & (metres_to_go <= 0).any(axis=0)):
            is_known = ~np.isnan(metres_to_go[:, runner])
            bridged[:, runner] = np.interp(rows, rows[is_known], metres_to_go[is_known, runner])
        (crossings,) = find_crossing_frames(bridged, np.zeros(1))
        self.wire_frames = np.where(is_racing, start + crossings, self.wire_frames)

    def _predict_window(self, first: int) -> None:
        stop = self.scored_count
        if stop > max(first, 1):
            predicted_start = max(first - self._count_frames(SMOOTHING_SECONDS), 0)
            start = max(predicted_start - self._count_frames(MAX_LOOK_BACK_SECONDS), 0)
            context = WindowFeatureContext(
                self.race,
                Kinematics(*(self.series[name][start:stop] for name in _KINEMATICS)),
                np.arange(start, stop)[:, None] * self.race.frame_seconds,
                self._draw,
            )
            if start:
                context.warm_up_count = predicted_start - start
                context.carried_totals = [
                    rows[predicted_start - 1 - self._totals_start] for rows in self._totals
                ]
            inputs, rows = RaceInputs.from_context(context), slice(predicted_start - start, None)
            self._totals_start, self._totals = start, context.totals
            inputs = replace(
                inputs,
                values=inputs.values[:, rows],
                elapsed_seconds=inputs.elapsed_seconds[rows],
                observed_mask=inputs.observed_mask[rows],
            )
            estimates = predict_races([inputs], self.models)[0].estimates
            self.estimate_names = list(estimates)
            self._store_rows(
                first, **{name: rows[first - predicted_start :] for name, rows in estimates.items()}
            )
        for name in self.estimate_names:
            self.series[name][max(stop, first) : self.frame_count] = np.nan


def _continue_totals(window_m: FloatArray, earlier_m: FloatArray, valid_mask: BoolArray) -> FloatArray:
    """Offset `window_m`, which accumulates from the window's first row, to agree with `earlier_m`.

    Each runner is matched at its last valid row of `earlier_m`. One without any gets the median offset.
    """
    if not len(earlier_m):
        return window_m
    anchor_rows = find_last_valid_frames(valid_mask[: len(earlier_m)] & ~np.isnan(earlier_m))[-1:]
    offset_m = take_at_frames(earlier_m, anchor_rows) - take_at_frames(window_m, anchor_rows)
    return window_m + np.where(np.isnan(offset_m), np.nan_to_num(np.nanmedian(offset_m)), offset_m)
