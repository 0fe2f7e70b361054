"""The `races` and `rides` datasets: the standard tables, joined to the results of scoring."""

import numpy as np
import pandas as pd

from horace.core.domain import results, statuses
from horace.core.domain.keys import RIDE_KEY
from horace.core.models.specs import TIERS
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import ChunkedTableDataset
from horace.core.trip.analysis import TRIP_COLUMN_TYPES
from horace.core.trip.pace_upgrade import PAR_KEY
from horace.core.trip.summary import SPLIT_COLUMNS, summarize_trips
from horace.core.welfare.slowdown import add_slowdown_scores
from horace.precompute.aggregates.scope import Period, split_periods
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.rows.rides import RACE_COLUMNS, RIDE_COLUMNS
from horace.precompute.pipeline.rows.strides import STRIDE_COLUMN_TYPES

_EARLIER_RIDE_COLUMNS = [
    *("race_id", "date", "horse", "closing_deficit_pct"),
    *("finish", "target", "finishing_speed_pct", "last_section_m"),
]


def write_summary_tables(builder: SnapshotBuilder, circuit: CircuitInputs, since: str = "") -> None:
    """Rewrite the months from that of `since` on, all of whose races `circuit` has."""
    earlier_dates = datasets.RACES.read_months(builder, circuit.name, before=since, columns=["date"])["date"]
    dates = pd.concat([earlier_dates.astype("str"), circuit.dates[circuit.dates >= since[:7]]])
    for dataset in (datasets.RIDES, datasets.RACES):
        dataset.remove_months(builder, circuit.name, since=since)
    for period in split_periods(dates, since):
        inputs = circuit.select_days(dates[(dates >= period.since) & (dates < period.before)].unique())
        if len(inputs.races):
            _write_period(builder, inputs, period, dates.max())


def _write_period(builder: SnapshotBuilder, circuit: CircuitInputs, period: Period, last_date: str) -> None:
    rides = _build_rides_table(builder, circuit, period)
    races = _build_races_table(builder, circuit, period, rides)
    splits = datasets.SPLITS.read_months(
        builder, circuit.name, since=period.since, before=period.before, columns=SPLIT_COLUMNS
    )
    earlier_runs = _load_earlier_runs(builder, circuit.name, period) if len(splits) else None
    rides = summarize_trips(add_slowdown_scores(rides, splits, earlier_runs), races, splits, earlier_runs)
    for dataset, rows in ((datasets.RIDES, rides), (datasets.RACES, races)):
        dataset.replace_months(builder, circuit.name, rows=rows, since=period.since, last_month=last_date)
    for year in circuit.dates.str[:4].unique():
        if not datasets.RIDES.has_partition(builder, circuit.name, year):  # readers need its column types
            datasets.RIDES.write_table(builder, circuit.name, year, rows=rides.head(0))


def _load_earlier_runs(snapshot: Snapshot, circuit: str, period: Period) -> pd.DataFrame | None:
    rides, races = (
        dataset.read_months(
            snapshot, circuit, since=period.context_year, before=period.since, columns=columns
        )
        for dataset, columns in (
            (datasets.RIDES, _EARLIER_RIDE_COLUMNS),
            (datasets.RACES, ["race_id", *PAR_KEY[:-1]]),
        )
    )
    return rides.merge(races) if len(rides) else None


def _load_typed_table(
    snapshot: Snapshot,
    dataset: ChunkedTableDataset,
    circuit: str,
    period: Period,
    column_types: dict[str, str],
) -> pd.DataFrame:
    """Return the key and `column_types` in `period`, with nulls for the columns that are not stored."""
    types = dict.fromkeys(dataset.key, "str") | column_types
    rows = dataset.read_months(snapshot, circuit, since=period.since, before=period.before)
    return rows.reindex(columns=list(types)).astype(types)


def _build_rides_table(snapshot: Snapshot, circuit: CircuitInputs, period: Period) -> pd.DataFrame:
    trips = _load_typed_table(
        snapshot, datasets.TRIPS, circuit.name, period, RIDE_COLUMNS | TRIP_COLUMN_TYPES | STRIDE_COLUMN_TYPES
    )
    rides = circuit.starts.merge(trips, how="outer", on=RIDE_KEY, suffixes=("", "_observed"))
    rides = results.add_targets(rides.assign(pulled_up=rides["pulled_up"].fillna(False).astype(bool)))
    rides["draw_inferred"] = rides["draw"].isna() & rides["draw_observed"].notna()
    for name in trips.columns.intersection(circuit.starts.columns).difference(RIDE_KEY):
        rides[name] = rides[name].fillna(rides.pop(f"{name}_observed"))
    rides = rides.assign(
        date=rides["race_id"].map(circuit.dates).astype("str"),
        runners=rides.groupby("race_id")["race_id"].transform("size"),
        faults=rides["faults"].fillna(""),
        status=statuses.get_status(rides),
    )
    cloth_number = pd.to_numeric(rides["program_number"].str.extract(r"(\d+)", expand=False))
    order = np.lexsort([cloth_number, circuit.dates.index.get_indexer(rides["race_id"])])
    return rides.iloc[order].drop(columns=["wire_place", "pulled_up"])


def _build_races_table(
    snapshot: Snapshot, circuit: CircuitInputs, period: Period, rides: pd.DataFrame
) -> pd.DataFrame:
    reviews = _load_typed_table(snapshot, datasets.RACE_REVIEWS, circuit.name, period, RACE_COLUMNS)
    races = circuit.races.merge(reviews, how="left")
    model_kinds = {
        tier: datasets.MODEL_METADATA.read_json(snapshot, circuit.name, tier, default={}).get("kind")
        for tier in TIERS
    }
    has_official_result, has_any_result = (
        races["race_id"].isin(table.dropna(subset="finish")["race_id"]) for table in (circuit.starts, rides)
    )
    may_finish = circuit.starts["finished"].fillna(True) & (circuit.starts["status"] != statuses.VOID)
    has_no_finisher = ~may_finish.groupby(circuit.starts["race_id"]).any()
    is_void = races["race_id"].isin(has_no_finisher.index[has_no_finisher])
    return races.assign(
        runners=races["race_id"].map(rides["race_id"].value_counts()).fillna(0).astype(int),
        tracked=races["tracked"].fillna(0).astype(int),
        tier=races["tier"].fillna("results"),
        model=races["tier"].map(model_kinds).astype("str").where(races["scored"].fillna(False)),
        result_source=pd.Series("official", races.index)
        .where(has_official_result | is_void, "tracking")
        .where(has_any_result | is_void),
        problem=(races["problem"] + "; " + races["implausibility"])
        .fillna(races["problem"])
        .fillna(races["implausibility"]),
        order_agrees=races["order_agrees"].where(has_official_result),
    ).drop(columns="scored")
