"""Column-by-column access to a wide Parquet table, of which a page needs only a few columns."""

import weakref
from typing import BinaryIO

import pandas as pd
import pyarrow.parquet as pq


class LazyParquetColumns(dict[str, pd.Series]):
    """Columns by name, each read on first access. `blob` is closed when this is garbage-collected."""

    def __init__(self, blob: BinaryIO) -> None:
        weakref.finalize(self, blob.close)
        self._file = pq.ParquetFile(blob, pre_buffer=False)

    def __missing__(self, name: str) -> pd.Series:
        return self.setdefault(name, self._file.read([name], use_threads=False)[name].to_pandas())
