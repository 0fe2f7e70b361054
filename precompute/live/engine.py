"""The live loop: route a source's messages to races, score them, and write the results to the store."""

import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from horace.core.errors import HoraceError
from horace.core.live.store import EXPIRY_SECONDS, LiveUpdate, LiveWriter
from horace.core.queries.repository import SnapshotRepository
from horace.precompute.live import gmax_messages
from horace.precompute.live.live_race import LiveRace
from horace.precompute.live.messages import Message, Point, Source
from horace.precompute.live.recordings import Archiver, Recorder

MAX_RACES = 24  # held at once. Each of about eight courses has a race waiting, one running and one finished
UPDATE_SECONDS = 0.2
IDLE_SECONDS = 10.0  # without a message for this long, a race that has a winner is finished
REPORT_SECONDS = 60.0  # between reports of dropped messages

_logger = logging.getLogger(__name__)


@dataclass
class LiveEngine:
    source: Source
    writer: LiveWriter
    get_repository: Callable[[], SnapshotRepository]
    recorder: Recorder | None = None
    archiver: Archiver | None = None
    races: dict[str, LiveRace] = field(default_factory=dict)  # by the source's race key
    _closed_keys: set[str] = field(default_factory=set)  # of `races`, which accept no more messages
    _statuses: dict[str, str] = field(default_factory=dict)

    def run_loop(self) -> None:
        """Run until the source is exhausted, or forever."""
        self.recover_races()
        reported_at, reported_counts = -REPORT_SECONDS, Counter[str]()
        while not self.source.is_exhausted:
            started_at = time.monotonic()
            self.process_messages(self.source.read_messages())
            new_counts = Counter(dict(self.source.drop_counts)) - reported_counts
            del new_counts["duplicate"]
            if new_counts and started_at - reported_at >= REPORT_SECONDS:
                _logger.warning(
                    "Dropped: %s", "; ".join(f"{key}: {count:,}" for key, count in new_counts.items())
                )
                reported_at, reported_counts = started_at, reported_counts + new_counts
            time.sleep(max(UPDATE_SECONDS - (time.monotonic() - started_at), 0))
        for key in list(self.races):
            self._close_race(key)

    def recover_races(self) -> None:
        """Rebuild the races whose recordings an earlier process left open."""
        for path in self.recorder.list_open_recordings() if self.recorder else ():
            with path.open("rb") as file:
                messages = (
                    message for line in file for message in gmax_messages.parse_datagram(line, Counter())
                )
                for key in self._route_messages(messages):
                    self.races[key].received_at = path.stat().st_mtime
                    self._update_race(key)
            with path.open("a") as file:
                file.write("\n")  # the last line may be incomplete

    def process_messages(self, messages: Iterable[Message]) -> None:
        for key, lines in self._route_messages(messages).items():
            if self.recorder and key in self.races:
                self.recorder.append_lines(self.races[key].race_id, lines)
            if key in self.races:
                self._update_race(key)
        for key, race in list(self.races.items()):
            idle_seconds = time.time() - race.received_at
            if idle_seconds > EXPIRY_SECONDS:
                self._remove_race(key)
            elif race.is_complete or (race.is_finished and idle_seconds > IDLE_SECONDS):
                self._close_race(key)

    def _route_messages(self, messages: Iterable[Message]) -> dict[str, list[str]]:
        """Return the lines of the accepted messages, by race key."""
        accepted_lines, now = defaultdict(list), time.time()
        for message in messages:
            key = message.race_key
            if key in self._closed_keys:
                if message.seconds > (self.races[key].feed.off or 0):
                    continue
                self._remove_race(key)  # it is being sent again from its start
            if reason := (key not in self.races and self._admit_race(message)) or self.races[
                key
            ].feed.add_message(message):
                self.source.drop_counts[reason] += 1
            else:
                self.races[key].received_at = now
                accepted_lines[key].append(message.line)
        return accepted_lines

    def _admit_race(self, message: Message) -> str | None:
        """Start following the race of `message`, or return the reason not to."""
        if message.metres_to_go == 0 if isinstance(message, Point) else message.running_seconds:
            return "of a race that is over, or has no points"
        if len(self.races) >= MAX_RACES:
            key = min(self.races, key=lambda key: (key not in self._closed_keys, self.races[key].received_at))
            if key not in self._closed_keys and time.time() - self.races[key].received_at < IDLE_SECONDS:
                return f"over {MAX_RACES} races"
            self._remove_race(key)
        try:
            race = LiveRace(self.source.describe_race(message.race_key), self.get_repository)
        except HoraceError as error:
            return str(error)
        self.races[message.race_key] = race
        self.writer.delete_expired_races()
        return None

    def _update_race(self, key: str) -> None:
        race = self.races[key]
        try:
            update = race.compute_update()
        except Exception:  # the other races, and this one's recording, must continue
            _logger.exception("%s can't be scored", race.race_id)
            race.has_failed = True
            update = LiveUpdate(race.build_state())
        self._write_update(key, update)

    def _write_update(self, key: str, update: LiveUpdate) -> None:
        self.writer.write_update(update)
        if self._statuses.get(key) != update.state["status"]:
            self._statuses[key] = update.state["status"]
            _logger.info("%s: %s", update.state["race_id"], update.state["status"])

    def _close_race(self, key: str) -> None:
        """Archive the race if its points may show all of it, and release them."""
        if key in self._closed_keys:
            return
        race, feed = self.races[key], self.races[key].feed
        if race.has_winner:
            race.is_finished = race.is_complete = True
            self._write_update(key, LiveUpdate(race.build_state()))
        header = race.description.file_header
        is_whole = race.has_winner or (race.scorer is None and feed.off is not None)
        if self.archiver and header is not None and is_whole and feed.missed_seconds is None:
            lines = feed.build_point_table()["line"]
            self.archiver.submit_race(race.race_id, header + "".join(f"{line}\n" for line in lines))
        if self.recorder:
            self.recorder.close_recording(race.race_id)
        feed.points.clear()
        race.scorer = None
        self._closed_keys.add(key)

    def _remove_race(self, key: str) -> None:
        self._close_race(key)
        self._closed_keys.remove(key)
        self._statuses.pop(key, None)
        del self.races[key]
