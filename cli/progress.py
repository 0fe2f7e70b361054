"""The job's progress on standard error: bars at a terminal, and plain lines under cron."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as rich
from rich.console import Console

from horace.precompute.progress import Progress


class LogProgress(Progress):
    @contextmanager
    def track_step(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        start_time = time.monotonic()
        yield lambda: None
        if total != 0:
            print(f"{label} ({time.monotonic() - start_time:.1f} s)", file=sys.stderr, flush=True)


class TerminalProgress(LogProgress):
    """Shows a bar while a step runs, and replaces it with the step's log line."""

    def __init__(self) -> None:
        self._bars = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TimeElapsedColumn(),
            rich.TextColumn("{task.fields[detail]}", markup=False, style="dim"),
            console=Console(stderr=True),
            transient=True,
        )

    @contextmanager
    def track_step(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        task = self._bars.add_task(label, total=total, detail="")
        with super().track_step(label, total), self._bars:
            yield lambda: self._bars.advance(task)
        self._bars.remove_task(task)

    def set_detail(self, text: str) -> None:
        for task in self._bars.task_ids:
            self._bars.update(task, detail=text)


def create_progress_reporter() -> Progress:
    return TerminalProgress() if sys.stderr.isatty() else LogProgress()
