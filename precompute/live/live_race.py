"""One live race: it turns the feed's points into frames, and describes its state for the store."""

import math
import time
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.domain.frame_series import interpolate_at_frames, rank_ascending
from horace.core.errors import RaceError
from horace.core.live.store import LiveUpdate
from horace.core.queries.repository import SnapshotRepository
from horace.core.replay.course_geometry import CourseGeometry
from horace.core.tracking.position_grid import select_zone
from horace.precompute.live import race_setup
from horace.precompute.live.messages import RaceDescription
from horace.precompute.live.race_feed import RaceFeed
from horace.precompute.live.window_scorer import FeedCourse, WindowScorer
from horace.precompute.parsing.resampling import FRAME_TOLERANCE, resample_race
from horace.precompute.pipeline.courses import load_zones

MIN_FRAME_COUNT = 3  # as for any race's grid
SETUP_SECONDS = 10.0  # of points after the off, from which the frame length and the gate are found
MAX_STRAGGLER_SECONDS = 120.0  # after the winner, the race is finished whoever is still on the course
RUN_OUT_SECONDS = 4.0  # of frames after the last finisher, which make its time final
LANE_WIDTH_M = 1.0  # on a schematic course, where only the distance to go is known

_WARNING_NOTICES = {4: "start_warning", 8: "number_warning", 16: "field_warning"}
_FRAME_SERIES = ("metres_to_go", "metres_off_rail", "speed", "repaired")


class LiveRace:
    def __init__(
        self, description: RaceDescription, get_repository: Callable[[], SnapshotRepository]
    ) -> None:
        description = race_setup.resolve_track_code(get_repository(), description)
        self.description, self.race_id = description, description.race_row["race_id"]
        self.feed = RaceFeed(description.is_timed_from_off)
        self.received_at = time.time()
        self.is_finished = False  # no runner is still racing
        self.is_complete = False  # and no more frames are needed
        self.has_failed = False
        self.scorer: WindowScorer | None = None
        self._get_repository = get_repository
        self._scorer_key: tuple[Any, ...] | None = None
        self._is_course_rejected = self._lacks_course = False
        self._revision = ""
        self._card_snapshot: int | None = None
        self._refresh_card()

    @property
    def has_winner(self) -> bool:
        return self.scorer is not None and not np.isnan(self.scorer.wire_frames).all()

    def compute_update(self) -> LiveUpdate:
        """Score the frames that the points received so far allow."""
        if self.has_failed or self.is_complete:
            return LiveUpdate(self.build_state())
        layout = None
        key = (
            self.feed.off,
            frozenset(self.feed.program_numbers),
            self._is_course_rejected,
        )
        if key != self._scorer_key and not self.has_winner:
            self.scorer = None
            if self.feed.off is None or (layout := self._start_scorer()) is not None or self._lacks_course:
                self._scorer_key = key
        if (scorer := self.scorer) is None or self.feed.off is None:
            self._refresh_card()
            return LiveUpdate(self.build_state())
        first, stop = (
            scorer.final_count,
            min(self._count_frames(scorer.race.frame_seconds), scorer.max_frame_count),
        )
        stop = max(stop, scorer.frame_count)
        numbers, step = scorer.race.program_numbers, scorer.race.frame_seconds
        scorer.add_frames(*self.feed.sample_frames(numbers, step, first, stop))
        has_feed_distance = not math.isnan(self.feed.distance_m)
        if scorer.is_off_course and has_feed_distance and not (self._is_schematic or self.has_winner):
            self._is_course_rejected = True
            return self.compute_update()
        self._check_finish(scorer)
        series = self._build_series(scorer, slice(first, stop))
        self._series_names = list(series)
        return LiveUpdate(self.build_state(), layout, first, np.stack(list(series.values()), axis=1))

    def build_state(self) -> dict[str, Any]:
        scorer = None if self.has_failed else self.scorer
        state = {
            "race_id": self.race_id,
            "race": self._card.race_row,
            "status": "recalled"
            if self.feed.is_recalled
            else "waiting"
            if self.feed.off is None
            else "running",
            "received_at": self.received_at,
            "off": None if self.description.is_timed_from_off else self.feed.off,
            "revision": self._revision,
            "frame_count": 0,
            "notices": self._list_notices(),
        }
        if not math.isnan(self.feed.distance_m):
            state["race"] = self._card.race_row | {"distance_m": self.feed.distance_m}
        if scorer is None:
            return state | {"runners": self._card.list_runners(self.feed.program_numbers)}
        missed_seconds = float(np.nan_to_num(self.feed.missed_seconds or 0))
        clock_start_seconds = scorer.clock_start_seconds - missed_seconds
        latest = {"metres_to_go": np.maximum(scorer.series["metres_to_go"][scorer.frame_count - 1], 0)}
        latest["metres_to_go"][~np.isnan(scorer.wire_frames)] = 0
        latest |= {name: scorer.series[name][scorer.scored_count - 1] for name in scorer.estimate_names}
        latest |= {
            "position": self._rank_runners(scorer, slice(scorer.frame_count - 1, scorer.frame_count))[0],
            "finish": rank_ascending(scorer.wire_frames),
            "finish_seconds": scorer.wire_frames * scorer.race.frame_seconds - clock_start_seconds,
            "finish_frame": np.ceil(scorer.wire_frames),
            "behind_winner_m": _compute_margins(scorer),
            "is_stopped": scorer.is_stopped,
        }
        rows = zip(self._runners, *(values.tolist() for values in latest.values()), strict=True)
        return state | {
            "status": "finished" if self.is_finished else "running",
            "frame_count": scorer.frame_count,
            "final_count": scorer.frame_count if self.is_complete else scorer.final_count,
            "frame_seconds": scorer.race.frame_seconds,
            "clock_start_seconds": clock_start_seconds,
            "series": self._series_names,
            "runners": [runner | dict(zip(latest, values, strict=True)) for runner, *values in rows],
        }

    @property
    def _is_schematic(self) -> bool:
        return self.scorer is not None and isinstance(self.scorer.course, FeedCourse)

    def _refresh_card(self) -> None:
        """Reload the card after a new snapshot, such as one with the latest odds."""
        repository = self._get_repository()
        if repository.snapshot.number != self._card_snapshot:
            self._card_snapshot = repository.snapshot.number
            self._card = race_setup.load_race_card(repository, self.description)
            row = self._card.race_row
            self._models, self._is_starter = race_setup.load_models(repository, row["circuit"], row["date"])

    def _count_frames(self, frame_seconds: float) -> int:
        assert self.feed.off is not None
        return math.floor((self.feed.latest_seconds - self.feed.off) / frame_seconds + FRAME_TOLERANCE) + 1

    def _start_scorer(self) -> dict[str, Any] | None:
        """Score from frame 0 again. Return the layout, or None if there are too few points or no course."""
        points = self.feed.build_point_table().assign(race_id=self.race_id)
        points["seconds"] -= self.feed.off
        points = points[points["seconds"].between(-SETUP_SECONDS, SETUP_SECONDS)]
        try:
            positions, frame_seconds = resample_race(points)
        except RaceError:
            return None
        if (
            self._count_frames(frame_seconds) < MIN_FRAME_COUNT
            or positions["frame"].nunique() < MIN_FRAME_COUNT
        ):
            return None
        self._refresh_card()
        repository, row = self._get_repository(), self._card.race_row
        has_feed_distance = not math.isnan(self.feed.distance_m)
        columns = {"distance_m": self.feed.distance_m, "run_up_m": 0.0} if has_feed_distance else {}
        self._runners = self._card.list_runners(self.feed.program_numbers)
        race = self._card.build_race(self._runners, frame_seconds=frame_seconds, **columns)
        course = None
        if race.distance_m > 0 and not self._is_course_rejected and self.feed.missed_seconds is None:
            course = race_setup.load_course(
                repository, row["circuit"], race, positions.astype({"frame": int})
            )
        self._lacks_course = course is None and not has_feed_distance
        if self._lacks_course:
            return None
        if course is None:
            course = FeedCourse.from_distance(race.total_m)
            self._geometry = CourseGeometry.build_schematic(
                race.total_m, -1 if race.direction == "right" else 1
            )
        else:
            self._geometry = CourseGeometry.from_rows(pd.DataFrame(course.to_columns()))
        track_zone = load_zones(repository.snapshot, row["circuit"]).get(row["track"])
        zone = select_zone(points["latitude"].to_numpy(), points["longitude"].to_numpy(), track_zone)
        self.scorer = WindowScorer(race, course, zone, self._models)
        self._revision = uuid.uuid4().hex[:12]
        self._par = race_setup.load_par(repository, row, race.distance_m)
        return {
            "rail": np.c_[self._geometry.rail.real, self._geometry.rail.imag].tolist(),
            "metres_to_go": self._geometry.metres_to_go.tolist(),
            "hand": self._geometry.hand,
            "skew": self._geometry.skew,
            "par": self._par,
        }

    def _check_finish(self, scorer: WindowScorer) -> None:
        if not self.has_winner:
            return
        step, last_frame = scorer.race.frame_seconds, scorer.frame_count - 1
        is_racing = np.isnan(scorer.wire_frames) & ~np.isnan(scorer.series["metres_to_go"][last_frame])
        has_timed_out = (last_frame - scorer.scored_count) * step > MAX_STRAGGLER_SECONDS
        self.is_finished = has_timed_out or not is_racing.any()
        run_out_seconds = (last_frame - np.nanmax(scorer.wire_frames)) * step
        self.is_complete = self.is_finished and run_out_seconds >= RUN_OUT_SECONDS

    def _rank_runners(self, scorer: WindowScorer, rows: slice) -> FloatArray:
        """Return positions as (frames, runners). Finishers keep their order after the wire."""
        has_finished = np.arange(rows.start, rows.stop)[:, None] >= scorer.wire_frames
        finisher_key = scorer.wire_frames - scorer.max_frame_count
        return rank_ascending(np.where(has_finished, finisher_key, scorer.series["metres_to_go"][rows]))

    def _build_series(self, scorer: WindowScorer, rows: slice) -> dict[str, FloatArray]:
        series = {name: scorer.series[name][rows] for name in (*_FRAME_SERIES, *scorer.estimate_names)}
        to_go = series["metres_to_go"]
        off_rail_m = (
            LANE_WIDTH_M * (1 + np.arange(to_go.shape[1]))
            if self._is_schematic
            else series["metres_off_rail"]
        )
        points = self._geometry.to_xy(to_go, off_rail_m)
        series |= {
            "x": points.real,
            "y": points.imag,
            "position": self._rank_runners(scorer, rows),
            "gap_m": to_go - np.fmin.reduce(to_go, axis=1, keepdims=True),
        }
        if self._par:
            series["par_ratio"] = series["speed"] / _compute_par_speed(
                self._par, scorer.race.distance_m, to_go
            )
        return series

    def _list_notices(self) -> list[str]:
        warning_bits = self.feed.progress.warning_bits if self.feed.progress else 0
        conditions = {
            "failed": self.has_failed,
            **{notice: warning_bits & bit for bit, notice in _WARNING_NOTICES.items()},
            "no_course": self._lacks_course,
            "schematic": self._is_schematic,
            "joined_late": self.feed.missed_seconds is not None,
            "starter_model": self._is_starter,
            "no_card": not self._card.runners,
            "no_par": self.scorer is not None and not self._par,
        }
        return [notice for notice, applies in conditions.items() if applies]


def _compute_margins(scorer: WindowScorer) -> FloatArray:
    """Return each runner's metres from the wire when the winner reached it."""
    rows = np.full((1, len(scorer.wire_frames)), np.fmin.reduce(scorer.wire_frames))
    return np.maximum(interpolate_at_frames(scorer.series["metres_to_go"][: scorer.frame_count], rows)[0], 0)


def _compute_par_speed(par: dict[str, Any], distance_m: float, metres_to_go: FloatArray) -> FloatArray:
    """Return the par leader's mean speed over the section that contains each of `metres_to_go`."""
    marks = np.r_[distance_m, par["metres_to_go"]]
    speeds = -np.diff(marks) / np.diff(np.r_[0, par["seconds"]])
    return speeds[np.searchsorted(-marks[1:-1], -metres_to_go)]
