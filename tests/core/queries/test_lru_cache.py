import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from horace.core.queries.lru_cache import LruCache


def list_computed_keys(keys, value_bytes):
    cache, computed_keys = LruCache(25_000), []
    for key in keys:
        cache.get_or_compute(
            key, lambda key=key: computed_keys.append(key) or np.zeros(value_bytes, np.uint8)
        )
    return "".join(computed_keys)


def test_the_least_recently_used_value_is_evicted_first():
    assert list_computed_keys("abacab", 10_000) == "abcb"


def test_one_value_larger_than_the_limit_is_kept():
    assert list_computed_keys("aaba", 30_000) == "aba"


def test_concurrent_callers_share_one_computation():
    cache, barrier = LruCache(25_000), threading.Barrier(4)

    def get_value(_):
        barrier.wait()
        return cache.get_or_compute("key", lambda: np.sort(np.arange(300_000)[::-1])[:10].copy())

    with ThreadPoolExecutor(4) as pool:
        values = list(pool.map(get_value, range(4)))
    assert len(set(map(id, values))) == 1
