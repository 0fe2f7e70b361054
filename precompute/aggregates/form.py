"""A circuit's standard times, speed figures, pars and records."""

from functools import partial

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.form import best_times, pace, speed_figures
from horace.core.form.best_times import RECORD_KEY
from horace.core.form.standard_times import COURSE_KEY, fit_standard_times
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import LAST_MONTH, ChunkedTableDataset
from horace.precompute.aggregates.scope import Period, RefreshScope, split_periods

_RACE_COLUMNS = ["race_id", "date", *COURSE_KEY, "distance_m", "going", "race_class", "race_type"]
_RIDE_COLUMNS = [*RIDE_KEY, "horse", "finish", "finished", "finish_seconds", "target", "early_position"]
_CALL_COLUMNS = ["race_id", "metres_to_go", "seconds"]
_RECORD_COLUMNS = [*RECORD_KEY, *RIDE_KEY, "horse", "finish_seconds", "timed_runs"]


def refresh_form(builder: SnapshotBuilder, circuit: str, scope: RefreshScope) -> None:
    """Fit each period of `scope` with its context. Rows before `scope.since` keep their earlier fit."""
    if scope.is_refit:
        datasets.ALL_FORM.remove_partitions(builder, circuit)
    if not datasets.RIDES.has_partition(builder, circuit):
        return
    dates = datasets.RACES.read_table(builder, circuit, columns=["date"])["date"]
    for dataset in (datasets.FORM_RACES, datasets.FORM_RIDES, datasets.FORM_PARS):
        dataset.remove_months(builder, circuit, since=scope.since)
    periods = split_periods(dates, scope.since)
    for period in periods:
        rides = _refresh_period(builder, circuit, period, dates.max())
        if scope.is_refit and period is periods[-1]:
            _fit_distances(builder, circuit, rides)
    if scope.is_refit:
        spans = ((period.since, min(period.before, scope.checkpoint)) for period in periods)
        records = _merge_records([_find_records(builder, circuit, *span) for span in spans])
        datasets.FORM_EARLIER_RECORDS.write_table(builder, circuit, rows=records)
    earlier_records = datasets.FORM_EARLIER_RECORDS.read_table(builder, circuit)
    records = _merge_records([earlier_records, _find_records(builder, circuit, scope.checkpoint, LAST_MONTH)])
    datasets.FORM_RECORDS.write_table(builder, circuit, rows=records)


def _refresh_period(builder: SnapshotBuilder, circuit: str, period: Period, last_date: str) -> pd.DataFrame:
    """Store the rows of `period`, and return its rides and those of its context, with figures."""

    def read_rows(dataset: ChunkedTableDataset, columns: list[str]) -> pd.DataFrame:
        return dataset.read_months(
            builder, circuit, since=period.context_year, before=period.before, columns=columns
        )

    def store_rows(dataset: ChunkedTableDataset, rows: pd.DataFrame) -> None:
        dataset.replace_months(builder, circuit, rows=rows, since=period.since, last_month=last_date)

    races, rides = read_rows(datasets.RACES, _RACE_COLUMNS), read_rows(datasets.RIDES, _RIDE_COLUMNS)
    rides = rides.astype({"finish": float, "finish_seconds": float, "early_position": float})
    races = races.merge(fit_standard_times(races, rides), on="race_id", how="left")
    rides = rides.merge(races[["race_id", "date", *RECORD_KEY, "standard_seconds", "day_pct"]], on="race_id")
    has_new_run = is_in(rides["horse"], rides["horse"][rides["date"] >= period.since].dropna().unique())
    rides["figure"] = speed_figures.compute_speed_figure(rides)
    rides["usual_early_position"] = speed_figures.compute_prior_early_position(rides[has_new_run])
    store_rows(datasets.FORM_RACES, races[["race_id", "standard_seconds", "course_pct", "day_pct"]])
    store_rows(datasets.FORM_RIDES, rides[[*RIDE_KEY, "figure", "usual_early_position"]])
    if len(calls := read_rows(datasets.SPLITS, _CALL_COLUMNS)):
        store_rows(datasets.FORM_PARS, pace.compute_par_times(pace.compute_leader_times(calls), races))
    return rides


def _fit_distances(builder: SnapshotBuilder, circuit: str, rides: pd.DataFrame) -> None:
    rides, measure = speed_figures.select_performance_measure(rides)
    correlations = best_times.compute_distance_correlations(rides, measure)
    exponent, horse_count = best_times.fit_riegel_exponent(rides)
    fit = {"measure": measure, "exponent": exponent, "horses": horse_count}
    datasets.FORM_DISTANCES.write_table(builder, circuit, rows=correlations)
    datasets.FORM_FIT.write_json(builder, circuit, document=fit)


def _find_records(snapshot: Snapshot, circuit: str, since: str, before: str) -> pd.DataFrame:
    read_rows = partial(
        ChunkedTableDataset.read_months, snapshot=snapshot, circuit=circuit, since=since, before=before
    )
    rides = read_rows(datasets.RIDES, columns=[*RIDE_KEY, "date", "horse", "finished", "finish_seconds"])
    rides = rides.merge(read_rows(datasets.RACES, columns=["race_id", *RECORD_KEY]))
    return best_times.find_best_times(rides, RECORD_KEY)[_RECORD_COLUMNS]


def _merge_records(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The best of `tables`, which are in date order, so that the first to run a time keeps the record."""
    records = pd.concat(list(filter(len, tables)) or tables[:1], ignore_index=True)
    records["timed_runs"] = records.groupby(RECORD_KEY, dropna=False)["timed_runs"].transform("sum")
    best = records.sort_values("finish_seconds", kind="stable").drop_duplicates(RECORD_KEY)
    return best.sort_values(RECORD_KEY)
