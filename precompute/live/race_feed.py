"""One race's messages: each runner's points in time order, and the off and false starts that they show."""

import bisect
import math
from collections.abc import Sequence
from operator import attrgetter
from statistics import median

import numpy as np
import pandas as pd

from horace.core.domain.array_types import FloatArray
from horace.core.errors import RaceError
from horace.core.tracking.race_grid import MAX_START_DELAY_SECONDS
from horace.precompute.live.messages import Message, Point, ProgressReport
from horace.precompute.parsing import limits
from horace.precompute.parsing.resampling import resample_fixes
from horace.precompute.readers import gmax

MAX_POINTS = 120_000  # of one race: 40 runners at 5 Hz for ten minutes
PRE_OFF_SECONDS = 30.0  # of points that are kept while the race has not started
OFF_M = 5.0  # without a start signal, the race is off when the field's P has fallen this far
STALLS_M = 2.0  # a horse in the stalls can show a P this far under the distance
MAX_TIME_JUMP_SECONDS = 10.0  # a point this far ahead of the race is dropped, unless the next one agrees
START_CHECK_SECONDS = 0.19  # of feed time between checks, so that a recording replays to the same state

_get_seconds = attrgetter("seconds")


class RaceFeed:
    def __init__(self, is_timed_from_off: bool) -> None:
        self.points: dict[str, list[Point]] = {}
        self.progress: ProgressReport | None = None
        self.off: float | None = None  # on the feed's clock
        self.distance_m = math.nan  # according to P
        self.is_recalled = False  # after a false start, until the next off
        self.missed_seconds: float | None = None  # if the points begin after the off: by how much, or NaN
        self._is_timed_from_off = is_timed_from_off
        self._max_to_go: dict[str, float] = {}
        self._last_before_wire: dict[str, Point] = {}
        self._signalled_off: float | None = None
        self._is_off_confirmed = self._has_left_start = False
        self._checked_seconds = self._jump_seconds = -math.inf
        self._point_count = 0

    @property
    def latest_seconds(self) -> float:
        """The second latest of the runners' last times, so that one wrong clock does not advance the race."""
        times = sorted(points[-1].seconds for points in self.points.values() if points)
        return times[-2:][0] if times else -math.inf

    @property
    def program_numbers(self) -> list[str]:
        """The runners with points, without those that the feed has withdrawn from its field."""
        field = self.progress.program_numbers if self.progress else ()
        return [number for number, points in self.points.items() if points and (not field or number in field)]

    def add_message(self, message: Message) -> str | None:
        """Return the reason if `message` is dropped."""
        return self._add_point(message) if isinstance(message, Point) else self._add_progress(message)

    def build_point_table(self) -> pd.DataFrame:
        points = [point for number in self.program_numbers for point in self.points[number]]
        return pd.DataFrame(points, columns=Point._fields).sort_values("seconds", kind="stable")

    def sample_frames(self, program_numbers: Sequence[str], step: float, start: int, stop: int) -> FloatArray:
        """Return latitude, longitude and P at frames `start` to `stop`, as (3, frames, runners)."""
        assert self.off is not None
        values = np.full((3, stop - start, len(program_numbers)), np.nan)
        for runner, number in enumerate(program_numbers):
            points = self.points.get(number, [])
            first, last = (
                bisect.bisect(points, self.off + frame * step, key=_get_seconds)
                for frame in (start - 2, stop + 1)
            )
            if first == last:
                continue
            seconds, *columns = np.array(
                [
                    (point.seconds - self.off, point.latitude, point.longitude, self._get_metres_to_go(point))
                    for point in points[first:last]
                ]
            ).T
            frames, resampled = resample_fixes(seconds, columns, step)
            is_requested = (frames >= start) & (frames < stop)
            values[:, frames[is_requested].astype(int) - start, runner] = np.array(resampled)[:, is_requested]
        return values

    def _get_metres_to_go(self, point: Point) -> float:
        """P holds at 0 after the wire, where the first zeros tie, so it is extrapolated by speed."""
        if point.metres_to_go != 0:
            return point.metres_to_go
        last = self._last_before_wire.get(point.program_number)
        if last is None or last.seconds > point.seconds:
            return math.nan
        return min(0.0, last.metres_to_go - last.speed * (point.seconds - last.seconds))

    def _add_point(self, point: Point) -> str | None:
        number, seconds = point.program_number, point.seconds
        if number not in self.points and len(self.points) >= limits.MAX_RUNNERS:
            return f"over {limits.MAX_RUNNERS} runners"
        if self._point_count >= MAX_POINTS:
            return f"over {MAX_POINTS:,} points in a race"
        if len(self.points) > 1 and seconds > self._checked_seconds + MAX_TIME_JUMP_SECONDS > -math.inf:
            previous_jump, self._jump_seconds = self._jump_seconds, seconds
            if abs(seconds - previous_jump) > MAX_TIME_JUMP_SECONDS:
                return "time far ahead of the race"
        points = self.points.setdefault(number, [])
        index = bisect.bisect(points, seconds, key=_get_seconds)
        if index and points[index - 1].seconds == seconds:
            return "duplicate"
        points.insert(index, point)
        self._point_count += 1
        if point.metres_to_go > 0:
            self._max_to_go[number] = max(self._max_to_go.get(number, 0), point.metres_to_go)
            self._last_before_wire[number] = max(
                self._last_before_wire.get(number, point), point, key=_get_seconds
            )
        if abs((latest_seconds := self.latest_seconds) - self._checked_seconds) >= START_CHECK_SECONDS:
            self._checked_seconds = latest_seconds
            self._check_start()
        return None

    def _add_progress(self, report: ProgressReport) -> str | None:
        if self.progress and 0 <= self.progress.seconds - report.seconds < PRE_OFF_SECONDS:
            return "duplicate"
        self.progress = report
        if report.running_seconds and self._signalled_off is None:
            self._signalled_off = report.seconds - report.running_seconds
        elif not report.running_seconds and self._signalled_off is not None and not self._has_finisher():
            self._recall_start(report.seconds)
        return None

    def _has_finisher(self) -> bool:
        return any(points[-1].metres_to_go == 0 for points in self.points.values() if points)

    def _check_start(self) -> None:
        if self._is_timed_from_off:
            self.off = 0.0 if self._checked_seconds > 0 else None
        elif numbers := [number for number in self.program_numbers if number in self._max_to_go]:
            if not self._is_off_confirmed:
                self.distance_m = median(self._max_to_go[number] for number in numbers)
            to_go = median(self._last_before_wire[number].metres_to_go for number in numbers)
            self._follow_field(self.distance_m - to_go, numbers)
        if self.off is None:
            self._discard_points(self._checked_seconds - PRE_OFF_SECONDS)

    def _follow_field(self, covered_m: float, program_numbers: list[str]) -> None:
        """Move between waiting, off and recalled, given the median runner's `covered_m`."""
        if self._signalled_off is None and self._has_left_start and covered_m <= STALLS_M:
            self._has_left_start = False
            if self.off is not None:
                self._recall_start(self._checked_seconds)
        if self.off is None:
            if self._signalled_off is not None:
                self.off = self._signalled_off
            elif covered_m >= OFF_M and not self._has_left_start:
                self.off = min(map(self._find_departure, program_numbers))
            else:
                return
            self.is_recalled = False
        self._has_left_start |= covered_m >= OFF_M
        if covered_m > gmax.UNDER_WAY_M and not self._is_off_confirmed:
            self._confirm_off()

    def _find_departure(self, program_number: str) -> float:
        points, start_m = self.points[program_number], self._max_to_go[program_number] - STALLS_M
        return next((point for point in reversed(points) if point.metres_to_go >= start_m), points[0]).seconds

    def _confirm_off(self) -> None:
        """Adopt the reader's off and distance, so that live frames are the frames that the job will store."""
        self._is_off_confirmed = True
        table = self.build_point_table().rename(columns={"metres_to_go": "p", "speed": "v"})
        first_seconds = float(table["seconds"].min())
        try:
            self.distance_m, self.off = map(float, gmax.find_off(table))
            if first_seconds - (self._signalled_off or math.inf) < MAX_START_DELAY_SECONDS:
                return
        except RaceError:
            pass
        self.missed_seconds = max(first_seconds - (self._signalled_off or math.nan), 0.0)
        self.off, self.distance_m = first_seconds, max(self._max_to_go.values())

    def _recall_start(self, seconds: float) -> None:
        self.off = self._signalled_off = self.missed_seconds = None
        self.is_recalled, self._is_off_confirmed = True, False
        self._discard_points(seconds)

    def _discard_points(self, before_seconds: float) -> None:
        for points in self.points.values():
            count = bisect.bisect_left(points, before_seconds, key=_get_seconds)
            del points[:count]
            self._point_count -= count
