"""Membership tests for large sets of ids."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def is_in(strings: pd.Series | pd.Index, values: Collection[str]) -> np.ndarray:
    """As pandas' `isin`, without its slow conversion of each of `values` in Python."""
    value_set = pa.array(values, pa.large_string())
    return pc.is_in(pa.array(strings, pa.large_string()), value_set).to_numpy(zero_copy_only=False)
