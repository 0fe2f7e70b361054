"""The standard tables of a snapshot, joined with the other tables that describe their runners."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.user_columns import list_user_columns
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest.feeds import FEED_JOINS, FEEDS
from horace.precompute.ingest.input_tables import ensure_columns, load_input_table
from horace.precompute.ingest.name_uses import NameUses, resolve_names
from horace.precompute.ingest.plausibility import check_races
from horace.precompute.parsing.names import canonicalize_names


@dataclass(frozen=True)
class StandardTables:
    races: pd.DataFrame
    starts: pd.DataFrame
    sections: pd.DataFrame
    first_year: str  # the tables hold this year and every later one
    circuits: set[str]  # of every year
    name_uses: NameUses


def load_standard_tables(snapshot: Snapshot, first_year: str = "") -> StandardTables:
    """The validated races from `first_year` on whose distance is known. The rest wait in the snapshot for it.

    Earlier years are included if the names in later ones change theirs, as when a horse is renamed.
    """
    from horace.core.domain.schemas import RACES, SECTIONS, STARTS  # pandera is slow to import

    load_table = partial(load_input_table, snapshot, first_year=first_year)
    circuit_spellings = _find_circuit_spellings(snapshot)
    races = _add_schema_columns(load_table("races"), RACES).dropna(subset="distance_m", ignore_index=True)
    races = _fill_race_defaults(ensure_columns(races, text=["usual_circuit"]), circuit_spellings)
    races_by_id = races.set_index("race_id")

    starts = _add_schema_columns(load_table("starts"), STARTS)
    starts = _join_details(
        starts.merge(races[["race_id", "circuit", "simulated", "track", "date"]]), load_table("details")
    )
    has_no_wire_order = starts.groupby("race_id")["finish"].transform("count") == 0
    starts["finish"] = starts["finish"].mask(has_no_wire_order, starts["official_finish"])
    for feed in FEEDS:
        starts = feed.enrich_starts(starts, load_table)
    starts, name_uses = resolve_names(snapshot, starts, first_year)
    if name_uses.first_changed_year < first_year:
        return load_standard_tables(snapshot, name_uses.first_changed_year)
    starts["finished"] = starts["finished"].astype("boolean")

    sections = _add_schema_columns(load_table("sections"), SECTIONS)
    for feed in FEEDS:
        sections = feed.enrich_sections(sections, starts)
    distance_m = sections["race_id"].map(races_by_id["distance_m"])
    is_call = distance_m.notna() & (sections["metres_to_go"] != distance_m)  # the start is not a call
    races, starts, sections = check_races(
        races, ensure_columns(starts, numbers=["stated_field_size"]), sections[is_call].reset_index(drop=True)
    )
    return StandardTables(
        RACES.validate(races),
        STARTS.validate(starts).join(starts[list_user_columns(starts)]),
        SECTIONS.validate(_drop_empty_calls(sections)),
        first_year,
        set(circuit_spellings.values()),
        name_uses,
    )


def _drop_empty_calls(sections: pd.DataFrame) -> pd.DataFrame:
    """Remove the calls before the wire at which nothing is known of any runner, and renumber the rest."""
    has_value = sections[["seconds", "position", "behind_m"]].notna().any(axis=1)
    is_empty = ~has_value.groupby([sections["race_id"], sections["call"]]).transform("any")
    is_empty &= sections["metres_to_go"] > 0
    is_renumbered = is_empty.groupby(sections["race_id"]).transform("any")
    calls = sections["call"].mask(is_empty).groupby(sections["race_id"]).rank(method="dense")
    return sections.assign(call=sections["call"].mask(is_renumbered, calls))[~is_empty].reset_index(drop=True)


def load_race_ids(snapshot: Snapshot) -> set[str]:
    """Every stored race, including those that are waiting for their distance."""
    return set(datasets.INPUT_TABLES.read_table(snapshot, "races", columns=["race_id"])["race_id"].tolist())


def load_waiting_races(snapshot: Snapshot) -> dict[str, str]:
    """What each race that is stored but cannot be shown yet needs, by its id."""
    return datasets.WAITING_RACES.read_json(snapshot, default={})


def store_waiting_races(builder: SnapshotBuilder) -> None:
    races = ensure_columns(load_input_table(builder, "races", columns=["distance_m"]), numbers=["distance_m"])
    needs = dict.fromkeys(
        races["race_id"][races["distance_m"].isna()], "its distance, from a race table or a results file"
    )
    for join in FEED_JOINS:
        needs |= dict.fromkeys(load_input_table(builder, join.child.name)["race_id"], join.parent_description)
    if needs:
        datasets.WAITING_RACES.write_json(builder, document=needs)
    else:
        datasets.WAITING_RACES.remove_partitions(builder)


def _join_details(starts: pd.DataFrame, details: pd.DataFrame) -> pd.DataFrame:
    if details.empty:
        return starts
    details = ensure_columns(details, ["horse_id", "horse", "trainer"], ["official_finish"])
    details = starts[RIDE_KEY].merge(details, how="left", on=RIDE_KEY)
    return starts.assign(
        horse_id=starts["horse_id"].fillna(details["horse_id"]),
        horse=starts["horse"].fillna(details["horse"]),
        trainer=details["trainer"].fillna(starts["trainer"]),
        official_finish=starts["official_finish"].fillna(details["official_finish"]),
    )


def _add_schema_columns(rows: pd.DataFrame, schema: Any) -> pd.DataFrame:
    text_columns = [name for name, column in schema.columns.items() if str(column.dtype).startswith("str")]
    rows = ensure_columns(rows, text_columns, [name for name in schema.columns if name not in text_columns])
    return rows[list(schema.columns | dict.fromkeys(rows))]


def _get_given_circuits(races: pd.DataFrame) -> pd.Series:
    """A race that names no circuit is in the one that it was given when it was first loaded."""
    return races["circuit"].fillna(races["usual_circuit"])


def _find_circuit_spellings(snapshot: Snapshot) -> dict[str, str]:
    """Map each spelling of a circuit, in any year, to its canonical one."""
    columns = ["circuit", "usual_circuit"]
    races = load_input_table(snapshot, "races", columns=[*columns, "distance_m"])
    races = ensure_columns(races, columns, ["distance_m"]).dropna(subset="distance_m")
    counts = _get_given_circuits(races).value_counts().reset_index()
    names = canonicalize_names(counts["circuit"], pd.Series("", counts.index), counts["count"])
    return dict(zip(counts["circuit"], names, strict=True))


def _fill_race_defaults(races: pd.DataFrame, circuit_spellings: dict[str, str]) -> pd.DataFrame:
    return races.assign(
        circuit=_get_given_circuits(races).map(circuit_spellings).astype("str"),
        simulated=races["simulated"] == 1,
        **races[["is_jumps", "has_stalls", "distance_inferred", "date_obscured"]].astype("boolean"),
        course=races["course"].fillna(races["surface"]),
    )
