"""A day's stored positions, from its logged records in order."""

import pandas as pd
import pyarrow as pa

from horace.core.domain.keys import RIDE_KEY
from horace.core.snapshot import SnapshotBuilder, datasets
from horace.precompute.ingest.positions import sort_positions


def rebuild_day_positions(builder: SnapshotBuilder, date: str, index: pd.DataFrame) -> None:
    """Store the positions of `date`, given the log's `index` of that day's position records."""
    if index.empty:
        return datasets.INPUT_POSITIONS.remove_partitions(builder, date)
    first_chunk, *other_chunks = chunks = index["chunk"].unique()
    race_ids = datasets.LOG_POSITIONS.read_arrow(builder, date, first_chunk, columns=["race_id"])["race_id"]
    if not other_chunks and set(race_ids.unique().to_pylist()) == set(index["subject"]):
        return builder.link_blob(
            datasets.INPUT_POSITIONS.build_name(date), datasets.LOG_POSITIONS.build_name(date, first_chunk)
        )
    tables = {
        chunk: _convert_chunk(datasets.LOG_POSITIONS.read_arrow(builder, date, chunk)) for chunk in chunks
    }
    races: dict[str, pd.DataFrame] = {}
    for record in index.itertuples():
        rows = tables[record.chunk][lambda table, race_id=record.subject: table["race_id"] == race_id]
        races[record.subject] = (
            _upsert_runners(races[record.subject], rows) if record.subject in races else rows
        )
    return datasets.INPUT_POSITIONS.write_table(builder, date, rows=sort_positions(pd.concat(races.values())))


def _convert_chunk(table: pa.Table) -> pd.DataFrame:
    return table.to_pandas().astype(dict.fromkeys(RIDE_KEY, "str"))


def _upsert_runners(stored: pd.DataFrame, incoming: pd.DataFrame) -> pd.DataFrame:
    """Rows that repeat a runner's first frame replace its recording. Other rows add or patch frames."""
    first_frames = stored.groupby("program_number", as_index=False)["frame"].min()
    replaced = first_frames.merge(incoming)["program_number"]
    return pd.concat([stored[~stored["program_number"].isin(replaced)], incoming])
