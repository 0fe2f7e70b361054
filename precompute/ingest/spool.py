"""A file of any length in bounded memory.

Only the frame and coordinates vary between a runner's rows in a tracking file. They are spooled by race
day, and only the distinct values of the other columns, about one row a start, stay in memory.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from horace.core.errors import InputError
from horace.precompute.ingest.input_tables import extract_dates
from horace.precompute.ingest.table_reader import ROW_NUMBER
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.column_parsers import parse_streamed_column
from horace.precompute.parsing.file_schema import FileSchema, ParseResult

_CELL_SEPARATOR = "\x1f"


class Spool:
    def __init__(self, schema: FileSchema, directory: Path) -> None:
        self.row_count = 0
        self._directory = directory
        self._streamed_columns = {
            name: column for name, column in schema.columns.items() if column.is_streamed
        }
        self._date_column = next(
            (name for name, column in schema.columns.items() if column.parse is date_parsers.parse_date), ""
        )
        self._record_dtype = np.dtype(
            [(ROW_NUMBER, np.int64), *((name, np.float64) for name in self._streamed_columns)]
        )
        self._first_rows: dict[str, int] = {}  # where each distinct remainder first appears
        self._duplicate_counts: Counter[int] = Counter()  # by that first row
        self._distinct_batches: list[pa.RecordBatch] = []
        self._files: dict[str, Path] = {}  # by the date as it is spelled
        self._date_spellings = pd.Series(dtype="str")
        directory.mkdir()

    def add_batch(self, batch: pa.RecordBatch) -> None:
        self.row_count += len(batch)
        unstreamed = batch.drop_columns(list(self._streamed_columns))
        joined = pc.binary_join_element_wise(
            *unstreamed.drop_columns(ROW_NUMBER).columns, _CELL_SEPARATOR
        ).dictionary_encode()
        codes, row_numbers = joined.indices.to_numpy(), batch[ROW_NUMBER].to_numpy()
        first_indices = np.unique(codes, return_index=True)[1]
        first_row_numbers = np.array(
            list(
                map(
                    self._first_rows.setdefault,
                    joined.dictionary.to_pylist(),
                    row_numbers[first_indices].tolist(),
                    strict=True,
                )
            ),
            np.int64,
        )
        self._distinct_batches.append(
            unstreamed.take(first_indices[first_row_numbers == row_numbers[first_indices]])
        )
        if len(self._first_rows) > limits.MAX_DISTINCT_ROWS:
            raise InputError(
                f"it has over the limit of {limits.MAX_DISTINCT_ROWS:,} "
                f"rows, not counting positions. Split it."
            )
        if self._streamed_columns:
            self._write_fixes(batch, first_row_numbers[codes])
        else:
            self._duplicate_counts.update(
                first_row_numbers[codes][first_row_numbers[codes] != row_numbers].tolist()
            )

    def _write_fixes(self, batch: pa.RecordBatch, first_rows: np.ndarray) -> None:
        # A header may be repeated where files were pasted together.
        is_data = pc.invert(pc.starts_with(batch["latitude"], "lat", ignore_case=True))
        if is_data.false_count:
            batch, first_rows = batch.filter(is_data), first_rows[is_data.to_numpy(zero_copy_only=False)]
        records = np.empty(len(batch), self._record_dtype)
        records[ROW_NUMBER] = first_rows
        for name, column in self._streamed_columns.items():
            records[name] = parse_streamed_column(batch[name], batch[ROW_NUMBER].to_numpy(), name, column)
        days = batch[self._date_column].dictionary_encode()
        day = days.indices.to_numpy()
        parts = np.split(records[day.argsort(kind="stable")], np.bincount(day).cumsum()[:-1])
        for spelling, part in zip(days.dictionary.to_pylist(), parts, strict=False):
            with self._files.setdefault(spelling, self._directory / str(len(self._files))).open("ab") as file:
                part.tofile(file)

    def get_distinct_rows(self, result: ParseResult) -> pd.DataFrame:
        """The text that is not streamed, indexed by row, without empty rows and repeated headers."""
        if not self._first_rows:
            raise InputError("it has a header and no rows. Save or download it again.")
        rows = pa.Table.from_batches(self._distinct_batches).to_pandas().set_index(ROW_NUMBER)
        is_noise = pd.Series(True, rows.index)
        for name in rows:
            spellings = rows[name][is_noise].unique()
            is_noise &= rows[name].isin(
                [
                    cell
                    for cell in spellings
                    if not cell_parsers.normalize_cell(cell)
                    or cell_parsers.normalize_column_name(cell) == cell_parsers.normalize_column_name(name)
                ]
            )
        if is_noise.all():
            raise InputError("it has a header and no rows. Save or download it again.")
        if not self._streamed_columns:
            result.add_warning(
                "skipped",
                sum(
                    self._duplicate_counts[row]
                    for row in self._duplicate_counts.keys() - set(rows.index[is_noise])
                ),
                "Duplicate rows",
            )
        else:
            self._date_spellings = rows[self._date_column][~is_noise]
        return rows[~is_noise]

    def iterate_days(self, result: ParseResult) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each race day's fixes, with their runners."""
        if result.positions is not None:
            yield from result.positions.groupby(extract_dates(result.positions["race_id"]))
        if result.runners is None:
            return
        for date, runners in result.runners.groupby(extract_dates(result.runners["race_id"])):
            files = [self._files[spelling] for spelling in self._date_spellings[runners.index].unique()]
            records = np.concatenate([np.fromfile(file, self._record_dtype) for file in files])
            runner = runners.index.get_indexer(records[ROW_NUMBER])
            if (runner < 0).any():  # rows that were set aside
                records, runner = records[runner >= 0], runner[runner >= 0]
            names = {name: pd.Categorical(runners[name]).take(runner) for name in runners}
            fixes = {name.replace("trakus_index", "frame"): records[name] for name in self._streamed_columns}
            yield date, pd.DataFrame(names | fixes)
            for file in files:
                file.unlink()
