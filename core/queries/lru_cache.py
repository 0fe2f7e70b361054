"""A thread-safe LRU cache with a limit in bytes."""

import pickle
import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import is_dataclass
from typing import Any

import cachetools
import pandas as pd

ENTRY_OVERHEAD_BYTES = 1_000  # for the key and the bookkeeping, so that the count of tiny values is bounded


def estimate_size(value: Any) -> int:
    """The approximate number of bytes that `value` keeps allocated."""
    if isinstance(value, pd.DataFrame):
        buffers: list[pickle.PickleBuffer] = []  # several times faster than `memory_usage`, with no copy
        size = len(pickle.dumps(value, buffer_callback=buffers.append))
        return size + sum(buffer.raw().nbytes for buffer in buffers)
    if hasattr(value, "nbytes"):
        return int(value.nbytes)
    if isinstance(value, dict):
        return sys.getsizeof(value) + sum(map(estimate_size, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return sys.getsizeof(value) + sum(map(estimate_size, value))
    if is_dataclass(value) or hasattr(value, "to_plotly_json"):
        return estimate_size(vars(value))
    return sys.getsizeof(value)


class LruCache:
    """A value larger than `max_bytes` evicts all others and is kept, since it is the costliest to compute."""

    def __init__(self, max_bytes: int) -> None:
        entries = cachetools.LRUCache[Hashable, Any](
            max_bytes, getsizeof=lambda value: min(estimate_size(value) + ENTRY_OVERHEAD_BYTES, max_bytes)
        )
        decorator = cachetools.cached(entries, key=lambda key, compute: key, condition=threading.Condition())
        self._get_or_compute = decorator(lambda key, compute: compute())

    def get_or_compute[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Concurrent callers with the same `key` wait for a single call of `compute`."""
        return self._get_or_compute(key, compute)
