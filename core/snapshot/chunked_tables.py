"""Yearly tables whose latest months are stored apart, so that a new day rewrites only its month.

A year is the blob `rides/{circuit}/{year}`, followed by any chunks `rides/{circuit}/{year}/{month}`. The blob
holds only rows before the first chunk, and either part may be absent. Readers see one table, in that order.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from horace.core.snapshot.dataset_types import Partition, TableDataset
from horace.core.snapshot.snapshot import BlobName, Snapshot, SnapshotBuilder

LAST_MONTH = "9999-12"
MONTHLY, TEN_DAILY, DAILY = 7, 9, 10  # the characters of an ISO date that label a chunk


@dataclass(frozen=True)
class ChunkedTableDataset(TableDataset):
    """Its rows are dated by the first column of `key`, which is `race_id` or `date`.

    `since` and `before` are ISO years, months or dates, and are rounded down to the start of a chunk.
    """

    label_length: int = field(default=MONTHLY, kw_only=True)  # a large table has shorter chunks

    def parse_name(self, name: BlobName) -> Partition | None:
        return super().parse_name(name) or super().parse_name(name[:-1])

    def list_blob_names(self, snapshot: Snapshot, *partition: str) -> list[BlobName]:
        year_name = self.build_name(*partition)
        if self.label_length > MONTHLY:
            chunk_names = snapshot.list_names(*year_name)
        else:  # cheaper than a scan of every name
            chunk_names = [(*year_name, f"{partition[1]}-{month:02}") for month in range(1, 13)]
        return [name for name in (year_name, *chunk_names) if name in snapshot]

    def read_months(
        self,
        snapshot: Snapshot,
        circuit: str,
        *suffix: str,
        since: str = "",
        before: str = LAST_MONTH,
        columns: Sequence[str] | None = None,
    ) -> pd.DataFrame:
        """The rows from `since` up to `before`. `suffix` has the partition values after the year."""
        table = self.read_arrow_months(
            snapshot, circuit, *suffix, since=since, before=before, columns=columns
        )
        if table is None:
            return self._build_empty_table(columns)
        rows = table.to_pandas(use_threads=False)
        return rows if columns is None else rows.reindex(columns=columns)

    def read_arrow_months(
        self,
        snapshot: Snapshot,
        circuit: str,
        *suffix: str,
        since: str = "",
        before: str = LAST_MONTH,
        columns: Sequence[str] | None = None,
    ) -> pa.Table | None:
        """As `read_months`, but None without a row, and with the first column of `key` in any case."""
        since, before, tables = self._round_down(since), self._round_down(before), []
        selected = None if columns is None else list(dict.fromkeys([*columns, self.key[0]]))
        for year in self.list_values(snapshot, circuit):
            first_label, end_label = self._round_down(year), self._round_down(str(int(year) + 1))
            if end_label <= since or before <= first_label:
                continue
            year_name = self.build_name(circuit, year, *suffix)
            names = self.list_blob_names(snapshot, circuit, year, *suffix)
            first_chunk = next((name[-1] for name in names if name != year_name), end_label)
            for name in names:
                if since < first_chunk if name == year_name else since <= name[-1] < before:
                    table = self._read_blob(snapshot, name, selected)
                    if name == year_name and (first_label < since or before < first_chunk):
                        labels = self._extract_labels(table)
                        table = table.filter(
                            pc.and_(pc.greater_equal(labels, since), pc.less(labels, before))
                        )
                    tables.append(table)
        return pa.concat_tables(tables, promote_options="permissive") if any(map(len, tables)) else None

    def find_last_month(self, snapshot: Snapshot, circuit: str) -> str:
        """The month of the circuit's latest row, or LAST_MONTH without one."""
        last_year = max(self.list_values(snapshot, circuit), default="")
        rows = self.read_arrow_months(snapshot, circuit, since=last_year, columns=[])
        return LAST_MONTH if rows is None else pc.max(self._extract_labels(rows)).as_py()[:7]

    def replace_months(
        self,
        builder: SnapshotBuilder,
        circuit: str,
        *,
        rows: pd.DataFrame | pa.Table,
        since: str = "",
        last_month: str | None = None,
    ) -> None:
        """Make `rows` the only rows from `since` on, and ignore any earlier ones. See `replace_year`."""
        rows = _convert_to_arrow(rows)
        labels = self._extract_labels(rows)
        years = pc.utf8_slice_codeunits(labels, 0, 4)
        last_month = last_month or pc.max(labels).as_py() or LAST_MONTH
        is_replacing = pc.greater_equal(labels, self._round_down(since))
        for year in {*self.list_values(builder, circuit), *pc.unique(years).to_pylist()}:
            if year >= since[:4]:
                year_rows = rows.filter(pc.and_(pc.equal(years, year), is_replacing))
                self.replace_year(builder, circuit, year, rows=year_rows, since=since, last_month=last_month)

    def remove_months(self, builder: SnapshotBuilder, circuit: str, *, since: str) -> None:
        self.replace_months(
            builder, circuit, rows=pa.table({self.key[0]: pa.array([], pa.string())}), since=since
        )

    def replace_year(
        self,
        builder: SnapshotBuilder,
        *partition: str,
        rows: pd.DataFrame | pa.Table | None,
        since: str,
        last_month: str,
    ) -> None:
        """Make `rows` the partition's only rows from `since` on.

        `last_month` is the circuit's latest. It and the month before are chunks, because they often change.
        """
        year_name, since = self.build_name(*partition), self._round_down(since)
        parts = [] if rows is None else [_convert_to_arrow(rows)]
        chunk_names = [name for name in self.list_blob_names(builder, *partition) if name != year_name]
        for name in chunk_names:
            if name[-1] >= since:
                builder.remove_blob(name)
        has_year_blob, first_chunk = year_name in builder, chunk_names[0][-1] if chunk_names else LAST_MONTH
        is_appended = first_chunk < since or (first_chunk == since and has_year_blob)
        if has_year_blob and not is_appended:
            if since > self._round_down(partition[1]):
                is_kept = pc.less(self._extract_labels(builder.read_arrow(year_name, self.key[:1])), since)
                if not (is_appended := bool(pc.all(is_kept).as_py())):
                    parts.insert(0, builder.read_arrow(year_name).filter(is_kept))
            if not is_appended:
                builder.remove_blob(year_name)
        if parts := [part for part in parts if len(part)]:
            previous_month = f"{date.fromisoformat(f'{last_month[:7]}-01') - timedelta(days=1):%Y-%m}"
            table = pa.concat_tables(parts, promote_options="permissive")
            self._write_chunks(builder, year_name, table, "" if is_appended else previous_month)

    def _write_chunks(
        self, builder: SnapshotBuilder, year_name: BlobName, rows: pa.Table, first_chunk: str
    ) -> None:
        """The rows before `first_chunk` go in the year's own blob, in the order that chunks would give."""
        labels = self._extract_labels(rows)
        order = pc.sort_indices(labels)  # stable
        if (merged_count := pc.sum(pc.less(labels, first_chunk)).as_py()) > 0:
            builder.write_table(year_name, rows.take(order[:merged_count]))
        for label in pc.unique(labels).to_pylist():
            if label >= first_chunk:
                builder.write_table((*year_name, label), rows.filter(pc.equal(labels, label)))

    def _select_blob_names(self, names: list[BlobName], race_id: str | None) -> list[BlobName]:
        if race_id is None:
            return names
        label = self._round_down(race_id.rstrip("0123456789")[-11:-1])
        return [name for name in names if name[-1] == label] or names[:1]

    def _round_down(self, iso_prefix: str) -> str:
        """The label of the chunk in which `iso_prefix` starts."""
        return iso_prefix and (iso_prefix + "-01-01")[: self.label_length]

    def _extract_labels(self, rows: pa.Table) -> pa.ChunkedArray:
        dates = rows[self.key[0]].cast(pa.string())
        if self.key[0] == "race_id":  # TRACK-YYYY-MM-DD-NUMBER
            dates = pc.utf8_slice_codeunits(pc.utf8_rtrim(dates, "0123456789"), -11, -1)
        return pc.utf8_slice_codeunits(dates, 0, self.label_length)


def _convert_to_arrow(rows: pd.DataFrame | pa.Table) -> pa.Table:
    return pa.Table.from_pandas(rows, preserve_index=False) if isinstance(rows, pd.DataFrame) else rows
