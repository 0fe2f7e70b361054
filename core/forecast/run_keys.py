"""The keys that features group runs by. Each is a hash of a card's columns, so every job gets the same."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.util import hash_array

UNKNOWN_KEY = 0
DISTANCE_BANDS_M = [1100, 1300, 1500, 1750, 2100]
SOFT_GOING_THRESHOLD = 0.4  # of `softness`
_HASH_MULTIPLIER = 0x5851F42D4C957F2D  # odd, so that multiplying by it modulo 2**64 loses no bit
_KEY_MASK = 2**53 - 1  # float64 represents such a key exactly


def build_run_keys(runs: pd.DataFrame) -> dict[str, np.ndarray]:
    """Each key's int64 value for every run: UNKNOWN_KEY where one of its columns is null."""
    track, surface, distance = runs["track"], runs["surface"], runs["distance_m"]
    columns_by_key: dict[str, list[ArrayLike]] = {
        "race": [runs["race_id"]],
        "horse": [runs["horse"]],
        "jockey": [runs["jockey"]],
        "trainer": [runs["trainer"]],
        "course": [track, surface],
        "course_distance": [track, surface, distance],
        "track_distance": [track, distance],
        "timed_course": [track, runs["course"].fillna(""), distance.round()],
        "rail": [track, surface, runs["rail_position"].astype("str").fillna("")],
        "distance_band": [np.searchsorted(DISTANCE_BANDS_M, distance)],
        "going": [surface, runs["softness"] > SOFT_GOING_THRESHOLD],
    }
    return {key: _hash_columns(columns) for key, columns in columns_by_key.items()}


def combine_keys(keys: Iterable[np.ndarray], row_count: int) -> np.ndarray:
    """One int64 hash for each combination of the int64 `keys`."""
    combined = np.zeros(row_count, dtype=np.int64)
    for key in keys:
        combined = combined * _HASH_MULTIPLIER + key
    return combined


def _hash_columns(columns: list[ArrayLike]) -> np.ndarray:
    hashes, is_known = [], np.True_
    for column in columns:
        codes, uniques = pd.factorize(pd.Series(column), use_na_sentinel=False)
        is_known = is_known & uniques.notna()[codes]
        labels = np.array([str(value) for value in uniques], dtype=object)
        hashes.append(hash_array(labels, categorize=False).view(np.int64)[codes])
    return np.where(is_known, combine_keys(hashes, len(codes)) & _KEY_MASK, UNKNOWN_KEY)
