"""The SQLite database in a cache's `live` directory. It is separate from snapshots, and is disposable."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from horace.core.domain.array_types import FloatArray
from horace.core.errors import CacheError

LIVE_DIRECTORY = "live"
STALE_FEED_SECONDS = 3.0  # without a message for this long, the feed has stopped
EXPIRY_SECONDS = 600.0  # without a message for this long, a race is removed

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS races (race_id TEXT PRIMARY KEY, received_at REAL, state TEXT);
CREATE TABLE IF NOT EXISTS layouts (race_id TEXT PRIMARY KEY, layout TEXT);
CREATE TABLE IF NOT EXISTS frames (race_id TEXT, frame INTEGER, data BLOB, PRIMARY KEY (race_id, frame));
"""


@dataclass(frozen=True)
class LiveUpdate:
    """A race's `state`, and its frames from `first_frame` on.

    `state["revision"]` changes whenever the frames start again from 0, and `layout` is sent only then.
    Frames from `state["final_count"]` on are provisional, and a later update replaces them.
    """

    state: dict[str, Any]
    layout: dict[str, Any] | None = None  # the course's geometry and par
    first_frame: int = 0
    frames: FloatArray | None = None  # (frames, state["series"], runners)


@dataclass(frozen=True)
class LiveStore:
    cache_directory: Path

    @property
    def path(self) -> Path:
        return self.cache_directory / LIVE_DIRECTORY / "races-1.sqlite3"

    @contextmanager
    def open_writer(self) -> Iterator[LiveWriter]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._open_connection() as connection:
            connection.executescript(_SCHEMA + "PRAGMA synchronous = NORMAL;")
            yield LiveWriter(connection)

    def list_states(self) -> list[dict[str, Any]]:
        """Return the state of every race that has not expired, by `race_id`."""
        if not self.path.exists():
            return []
        with self._open_connection() as connection:
            query = "SELECT state FROM races WHERE received_at > ? ORDER BY race_id"
            return [json.loads(row[0]) for row in connection.execute(query, [time.time() - EXPIRY_SECONDS])]

    def read_update(self, race_id: str, revision: str, first_frame: int) -> LiveUpdate | None:
        """Return what a reader of `revision` with `first_frame` final frames lacks, or None for no race."""
        if not self.path.exists():
            return None
        with self._open_connection() as connection:
            connection.execute("BEGIN")
            query = "SELECT state FROM races WHERE race_id = ? AND received_at > ?"
            if not (row := connection.execute(query, [race_id, time.time() - EXPIRY_SECONDS]).fetchone()):
                return None
            state, layout = json.loads(row[0]), None
            if not state["frame_count"]:
                return LiveUpdate(state)
            if state["revision"] != revision:
                query = "SELECT layout FROM layouts WHERE race_id = ?"
                layout, first_frame = json.loads(connection.execute(query, [race_id]).fetchone()[0]), 0
            first_frame = min(max(first_frame, 0), state["frame_count"] - 1)
            query = "SELECT data FROM frames WHERE race_id = ? AND frame >= ? ORDER BY frame"
            data = b"".join(row[0] for row in connection.execute(query, [race_id, first_frame]))
        shape = -1, len(state["series"]), len(state["runners"])
        return LiveUpdate(state, layout, first_frame, np.frombuffer(data, "<f4").reshape(shape).astype(float))

    @contextmanager
    def _open_connection(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise CacheError(f"{self.path} can't be used: {error}. It is safe to delete.") from error


class LiveWriter:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def write_update(self, update: LiveUpdate) -> None:
        """Store `update` in one transaction, so that a reader's state and frames always agree."""
        race_id = update.state["race_id"]
        with self._connection as connection:
            row = race_id, update.state["received_at"], json.dumps(update.state)
            connection.execute("REPLACE INTO races VALUES (?, ?, ?)", row)
            if update.layout is not None:
                connection.execute("REPLACE INTO layouts VALUES (?, ?)", (race_id, json.dumps(update.layout)))
            if update.frames is not None:
                connection.execute(
                    "DELETE FROM frames WHERE race_id = ? AND frame >= ?", (race_id, update.first_frame)
                )
                frames = enumerate(update.frames.astype("<f4"), update.first_frame)
                rows = ((race_id, index, frame.tobytes()) for index, frame in frames)
                connection.executemany("INSERT INTO frames VALUES (?, ?, ?)", rows)

    def delete_expired_races(self) -> None:
        with self._connection as connection:
            query = "DELETE FROM races WHERE received_at <= ? RETURNING race_id"
            race_ids = connection.execute(query, [time.time() - EXPIRY_SECONDS]).fetchall()
            connection.executemany("DELETE FROM layouts WHERE race_id = ?", race_ids)
            connection.executemany("DELETE FROM frames WHERE race_id = ?", race_ids)
