"""Move logged records from a track's alias to the track, whether they or the alias arrived first."""

from collections.abc import Mapping
from functools import partial

import pandas as pd
import pyarrow as pa

from horace.core.domain.tracks import BRITAIN, TRACKS_BY_CODE, Track
from horace.core.snapshot import Snapshot, SnapshotBuilder
from horace.precompute.ingest.circuits import OTHER_CIRCUIT
from horace.precompute.ingest.ingest_log import load_records, store_records
from horace.precompute.ingest.input_tables import ensure_columns, load_input_table
from horace.precompute.ingest.name_aliases import load_aliases, resolve_chains
from horace.precompute.ingest.positions import sort_positions
from horace.precompute.ingest.records import POSITIONS_TABLE, ChunkLoader, Records, compute_hash
from horace.precompute.ingest.replay import list_months, rebuild_input_tables
from horace.precompute.ingest.start_merging import MergeNotice
from horace.precompute.parsing.cell_parsers import parse_track


def find_second_codes(snapshot: Snapshot, new_race_ids: pd.Series) -> dict[str, str]:
    """Map each British track's code in `new_race_ids` to its other code, if that one came first.

    Results name a course and Gmax numbers it, as SEDGEFIELD and GB46. A stored code never changes.
    """
    new_codes = new_race_ids.str.rsplit("-", n=4).str[0].unique().tolist()
    stored_codes = set(
        load_input_table(snapshot, "races", columns=["track"]).get("track", pd.Series()).unique()
    )
    first_codes: dict[Track, str] = {}
    replacements = {}
    for code in (*sorted(stored_codes), *new_codes):
        if (track := TRACKS_BY_CODE.get(code)) is None or track.country != BRITAIN:
            continue
        if first_codes.setdefault(track, code) != code and code not in stored_codes:
            replacements[code] = first_codes[track]
    return replacements


def apply_track_aliases(builder: SnapshotBuilder, second_codes: Mapping[str, str]) -> list[MergeNotice]:
    """Apply the user's aliases, and the `second_codes` of the tracks that those do not mention.

    Records keep their hashes and order, so that their receipts still stop a file from being reapplied.
    """
    aliases = load_aliases(builder)
    final_names = resolve_chains(aliases[aliases["kind"] == "track"], parse_track)
    tracks = {alias: parse_track(name) for alias, name in final_names.items() if alias != parse_track(name)}
    aliased = {*tracks, *tracks.values()}
    tracks |= {old: new for old, new in second_codes.items() if aliased.isdisjoint((old, new))}
    if not tracks:
        return []
    columns = ["track", "circuit", "usual_circuit"]
    races = ensure_columns(load_input_table(builder, "races", columns=columns), columns)
    moved = races[races["track"].isin(tracks)]
    new_ids = {
        race.race_id: tracks[race.track] + race.race_id[len(race.track) :] for race in moved.itertuples()
    }
    if not new_ids:
        return []
    partitions = list_months(new_ids)
    logged = load_records(builder, partitions)
    is_moved = logged.index["subject"].isin(new_ids)
    index = logged.index.assign(subject=_replace_values(logged.index["subject"], new_ids))

    circuits = races["circuit"].fillna(races["usual_circuit"])
    usual_circuits = (
        circuits[circuits != OTHER_CIRCUIT].groupby(races["track"]).agg(lambda names: names.mode()[0])
    )
    default_circuits = moved.set_index("race_id")["track"].map(tracks).map(usual_circuits).dropna().to_dict()
    is_defaulted = index["default_circuit"] == OTHER_CIRCUIT
    index["default_circuit"] = (
        logged.index["subject"][is_defaulted].map(default_circuits).reindex(index.index).astype("str")
    ).fillna(index["default_circuit"])

    chunks = dict(logged.chunks)
    for record in logged.index[is_moved & (index["table"] == POSITIONS_TABLE)].itertuples():
        race_id = new_ids[record.subject]
        chunk = compute_hash(record.hash.encode(), race_id.encode())
        chunks[chunk] = partial(_load_renamed_race, logged.chunks[record.chunk], record.subject, race_id)
        index.loc[record.Index, "chunk"] = chunk
    rows = {
        table: table_rows.assign(
            **{
                column: _replace_values(table_rows[column], replacements)
                for column, replacements in (("race_id", new_ids), ("track", tracks))
                if column in table_rows
            }
        )
        for table, table_rows in logged.rows.items()
    }
    store_records(builder, Records(index, rows, chunks), partitions)
    return rebuild_input_tables(
        builder, pd.concat([logged.index[is_moved], index[is_moved]], ignore_index=True)
    )


def _replace_values(values: pd.Series, replacements: dict[str, str]) -> pd.Series:
    return values.map(replacements).astype("str").fillna(values)


def _load_renamed_race(load_chunk: ChunkLoader, old_race_id: str, race_id: str) -> pa.Table:
    positions = load_chunk().to_pandas().astype({"race_id": "str", "program_number": "str"})
    return sort_positions(positions[positions["race_id"] == old_race_id].assign(race_id=race_id))
