"""The files of `horace live`: recordings of received messages, and finished races on their way to the job."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import quote

from horace.core.errors import InputError

MAX_RECORDING_BYTES = 100_000_000  # of one race: an hour of 40 runners at 5 Hz

_logger = logging.getLogger(__name__)


class Recorder:
    """Appends each race's messages to `open/<race id>.jsonl`, which moves to `closed/` when the race ends."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        for name in ("open", "closed"):
            (directory / name).mkdir(parents=True, exist_ok=True)

    @contextmanager
    def acquire_lock(self) -> Iterator[None]:
        """Exclude other recording processes. SQLite's lock is portable, and ends with its process."""
        with closing(sqlite3.connect(self._directory / "lock", timeout=0)) as connection:
            try:
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise InputError("Another `horace live --udp` is using this cache. Stop it first.") from None
            yield

    def list_open_recordings(self) -> list[Path]:
        return sorted((self._directory / "open").glob("*.jsonl"), key=lambda path: path.stat().st_mtime)

    def append_lines(self, race_id: str, lines: list[str]) -> None:
        with self._get_path(race_id).open("a", encoding="utf-8") as file:
            if file.tell() < MAX_RECORDING_BYTES:
                file.writelines(f"{line}\n" for line in lines)

    def close_recording(self, race_id: str) -> None:
        if (path := self._get_path(race_id)).exists():
            path.replace(self._directory / "closed" / f"{path.stem}.{datetime.now(UTC):%Y%m%dT%H%M%S}.jsonl")

    def _get_path(self, race_id: str) -> Path:
        return self._directory / "open" / f"{quote(race_id, safe='')}.jsonl"


class Archiver:
    """Passes finished races to `run_job`, one at a time. A file is deleted once its job succeeds."""

    def __init__(self, directory: Path, run_job: Callable[[Path], bool]) -> None:
        self._directory, self._run_job = directory, run_job
        self._paths = SimpleQueue[Path]()
        directory.mkdir(parents=True, exist_ok=True)
        for path in sorted(directory.glob("*.txt")):
            self._paths.put(path)
        threading.Thread(target=self._run_jobs, name="archive", daemon=True).start()

    def submit_race(self, race_id: str, text: str) -> None:
        partial_path = self._directory / f"{quote(race_id, safe='')}.partial"
        partial_path.write_text(text, encoding="utf-8")
        self._paths.put(partial_path.replace(partial_path.with_suffix(".txt")))

    def _run_jobs(self) -> None:
        while True:
            if not (path := self._paths.get()).exists():
                continue
            if self._run_job(path):
                path.unlink(missing_ok=True)
            else:
                _logger.warning("%s was not archived. The next start of `horace live` retries it.", path)
