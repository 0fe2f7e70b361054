"""The job's progress reporting interface. cli/progress.py implements it with bars or log lines."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Progress:
    """Reports nothing."""

    @contextmanager
    def track_step(self, label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
        """Yields a function to call after each of `total` work items."""
        yield lambda: None

    def set_detail(self, text: str) -> None:
        """Name the item that the current step is processing."""
