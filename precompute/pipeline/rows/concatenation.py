"""Concatenation of many races' rows into one Arrow table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

# Columns of equal length, by name. A value is an array or a list of arrays. A key may also be a tuple of
# names, whose value is a matrix with one row for each name.
type Columns = dict[Any, Any]


def concatenate_rows(parts: Sequence[Columns]) -> pa.Table:
    """Return the rows of all `parts`, which must have the same keys."""
    columns: Columns = {}
    for name, first_chunk in parts[0].items():
        chunks = [part[name] for part in parts]
        if isinstance(name, tuple):
            columns |= dict(zip(name, np.concatenate(chunks, axis=1), strict=True))
        elif isinstance(first_chunk, list):
            columns[name] = pa.array([row for chunk in chunks for row in chunk])
        else:
            values = np.concatenate(chunks)
            columns[name] = pa.array(values, pa.string()) if values.dtype == object else values
    return pa.table(columns)
