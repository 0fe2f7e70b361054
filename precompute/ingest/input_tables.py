"""The input tables of a snapshot. Those about races are partitioned by year, so a new day rewrites little."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import pandas as pd
import pyarrow as pa

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest.feeds import FEED_JOINS, FEED_TABLES, UNDATED_TABLES

PRIMARY_KEYS = {
    "races": ["race_id"],
    "frame_timing": ["race_id"],  # logged separately, and stored as columns of `races`
    "starts": RIDE_KEY,
    "sections": [*RIDE_KEY, "call"],
    "details": RIDE_KEY,  # facts about starts, which never create a start
    **{name: table.key for name, table in FEED_TABLES.items()},
}
YEARLY_TABLES = [name for name in PRIMARY_KEYS if name not in ("frame_timing", *UNDATED_TABLES)]
UNPARTITIONED = "all"


def extract_dates(race_ids: pd.Series) -> pd.Series:
    return race_ids.astype("str").str.rstrip("0123456789").str[-11:-1]  # from TRACK-YYYY-MM-DD-NUMBER


def load_input_table(
    snapshot: Snapshot,
    table: str,
    year: str | None = None,
    first_year: str = "",
    columns: Sequence[str] | None = None,
) -> pd.DataFrame:
    """One `year` of `table`, or every year from `first_year`. A column with no known value is absent."""
    partitions = datasets.INPUT_TABLES.list_partitions(snapshot, table, *filter(None, [year]))
    parts = (
        datasets.INPUT_TABLES.read_table(snapshot, *key, columns=columns and [*PRIMARY_KEYS[table], *columns])
        for key in partitions
        if key[1] >= first_year  # UNPARTITIONED sorts after every year
    )
    return concat_rows(parts, PRIMARY_KEYS[table])


def concat_rows(parts: Iterable[pd.DataFrame], key: list[str]) -> pd.DataFrame:
    """Concatenate `parts` without their empty columns. With no rows, the result has the `key` columns."""
    filled = [rows.dropna(axis=1, how="all") for rows in parts if len(rows)]
    return pd.concat(filled, ignore_index=True) if filled else pd.DataFrame(columns=key, dtype="str")


def ensure_columns(rows: pd.DataFrame, text: Iterable[str] = (), numbers: Iterable[str] = ()) -> pd.DataFrame:
    """Add any of the `text` and `numbers` columns that `rows` lacks, and give each its dtype."""
    dtypes = dict.fromkeys(text, "str") | dict.fromkeys(numbers, "float64")
    columns = dict(rows.items())
    for name, dtype in dtypes.items():  # `DataFrame.astype` with a mapping costs 0.1 ms for every column
        if name not in columns:
            columns[name] = pd.Series(None, rows.index, dtype)
        elif columns[name].dtype != dtype:
            columns[name] = columns[name].astype(dtype)
    return pd.DataFrame({name: columns[name].array for name in dtypes | columns}, rows.index)


def convert_to_arrow(rows: pd.DataFrame) -> pa.Table:
    """Float and string columns in name order, so that the stored bytes depend on the values alone."""
    rows = rows.dropna(axis=1, how="all").infer_objects()
    columns: Mapping[str, pa.Array] = {
        name: pa.array(rows[name], pa.float64() if pd.api.types.is_numeric_dtype(rows[name]) else pa.string())
        for name in sorted(rows.columns)
    }
    return pa.table(columns).combine_chunks()


def store_input_table(builder: SnapshotBuilder, table: str, partition: str, rows: pd.DataFrame) -> None:
    if rows.empty:
        datasets.INPUT_TABLES.remove_partitions(builder, table, partition)
    else:
        sorted_rows = convert_to_arrow(rows.sort_values(PRIMARY_KEYS[table]))
        datasets.INPUT_TABLES.write_table(builder, table, partition, rows=sorted_rows)


def replace_races(
    builder: SnapshotBuilder, table: str, year: str, race_ids: Collection[str], rows: pd.DataFrame
) -> None:
    """Replace the stored rows of these `race_ids` in one `year` of `table`."""
    stored = load_input_table(builder, table, year)
    kept = stored[~is_in(stored["race_id"], race_ids)]
    if len(rows) or len(kept) < len(stored):
        store_input_table(builder, table, year, concat_rows([kept, rows], PRIMARY_KEYS[table]))


def hash_input_years(snapshot: Snapshot) -> dict[str, str]:
    """A digest of what the standard tables of each year read. The key "" is for what every year reads."""
    joined_tables = {table.name for join in FEED_JOINS for table in (join.parent, join.child)}
    digests: defaultdict[str, list[str]] = defaultdict(list)
    for table, year in datasets.INPUT_TABLES.list_partitions(snapshot):
        if table not in joined_tables:
            digest = datasets.INPUT_TABLES.get_digest(snapshot, table, year)
            digests["" if year == UNPARTITIONED else year].append(f"{table} {digest}")
    for date in datasets.INPUT_POSITIONS.list_values(snapshot):
        digests[date[:4]].append(f"{date} {datasets.INPUT_POSITIONS.get_digest(snapshot, date)}")
    return {year: hashlib.sha256(" ".join(parts).encode()).hexdigest() for year, parts in digests.items()}


def compute_subjects(table: str, rows: pd.DataFrame) -> pd.Series:
    """The subject of each row's record: its race id, unless `table` is a feed's own."""
    columns = FEED_TABLES[table].subject if table in FEED_TABLES else ["race_id"]
    first, *others = (rows[name].astype("str") for name in columns)
    return first.str.cat(others, sep=" ") if others else first


def replace_subjects(
    builder: SnapshotBuilder, table: str, subjects: Collection[str], rows: pd.DataFrame
) -> None:
    """Replace the stored rows of these `subjects` in a feed's own `table`."""
    stored = load_input_table(builder, table)
    kept = stored[~is_in(compute_subjects(table, stored), subjects)]
    store_input_table(builder, table, UNPARTITIONED, concat_rows([kept, rows], PRIMARY_KEYS[table]))
