"""Assignment of race days to cross-validation folds."""

import zlib

FOLD_COUNT = 3


def assign_fold(date: str) -> int:
    """Return the fold of an ISO `date`. Stored models depend on this mapping, so it must never change."""
    return zlib.crc32(date.encode()) % FOLD_COUNT
