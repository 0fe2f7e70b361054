"""The tables that users export, read from a snapshot in chunks so that none has to fit in memory."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import pandas as pd
from pyarrow import parquet, types

from horace.core.domain.aefp import STORED_SCALE, EfpSequences
from horace.core.domain.keys import FRAME_KEY, RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.domain.statuses import get_status
from horace.core.domain.user_columns import align_user_columns, list_user_columns
from horace.core.errors import CacheError, InputError
from horace.core.features import FEATURES
from horace.core.queries import accuracy, jockeys
from horace.core.queries.export_options import ExportOptions
from horace.core.queries.forecasts import export_forecasts
from horace.core.queries.leaderboard import LeaderboardQuery, export_leaderboard
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Snapshot, datasets
from horace.core.snapshot.dataset_types import TableDataset

_SHAP_COLUMNS = [f"shap_{name}" for name in FEATURES]
PROVENANCE_COLUMNS = ["model", "simulated"]  # which model scored a race, and whether it is simulated


@dataclass(frozen=True)
class ExportScope:
    """Some races of one circuit."""

    repository: SnapshotRepository
    circuit: str
    races: pd.DataFrame
    options: ExportOptions

    @property
    def snapshot(self) -> Snapshot:
        return self.repository.snapshot

    def load_rows(
        self, dataset: TableDataset, partition: str, columns: list[str] | None = None
    ) -> pd.DataFrame:
        """These races' rows in one year or date of `dataset`."""
        rows = dataset.read_table(self.snapshot, self.circuit, partition, columns=columns)
        return rows[is_in(rows["race_id"], self.races["race_id"])]

    def split_by(self, partitions: pd.Series) -> Iterator[tuple[str, Self]]:
        """One scope for each value of `partitions`, so that its cost is independent of the others."""
        return ((str(value), replace(self, races=races)) for value, races in self.races.groupby(partitions))

    def split_by_date(self, dataset: TableDataset) -> Iterator[tuple[str, Self]]:
        """The dates that `dataset` has. With none, any one date, so that the export still has a header."""
        dates = self.races["date"]
        stored_dates = dates[dates.isin(dataset.list_values(self.snapshot, self.circuit))]
        return self.split_by(stored_dates if len(stored_dates) else dates.head(1))

    def add_race_provenance(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.merge(self.races[["race_id", *PROVENANCE_COLUMNS]], on="race_id")

    def add_circuit_provenance(self, rows: pd.DataFrame) -> pd.DataFrame:
        uses_starter_model = (self.races["model"] == "starter").any()
        return rows.assign(starter_model=uses_starter_model, simulated=self.races["simulated"].any())


def _iter_races(scope: ExportScope) -> Iterator[pd.DataFrame]:
    leading_columns = [
        "race_id",
        "circuit",
        "track",
        "date",
        "number",
        "distance_m",
        "runners",
        "tier",
        "frame_seconds",
    ]
    yield _move_columns_first(scope.races.filter(regex="^(?!wire_l|decay_)"), leading_columns)


def _iter_rides(scope: ExportScope) -> Iterator[pd.DataFrame]:
    leading_columns = [
        *RIDE_KEY,
        "horse",
        "jockey",
        "odds",
        "finish",
        "official_finish",
        "wire_frame",
        "finish_seconds",
    ]
    leading_columns += ["metres_run", "metres_off_rail", "aefp", "daefp", "daefp_scaled", "faults"]
    leading_columns += ["comment", "early_position", "pace_upgrade_m", "slowdown_score"]
    leading_columns += ["status", "horse_id", "claim_kg"]
    leading_columns += ["par_finishing_speed_pct", "stride_frequency", "stride_length_m", "vet_finding"]
    for year, partition_scope in scope.split_by(scope.races["date"].str[:4]):
        rides = partition_scope.load_rows(datasets.RIDES, year)
        for column, name in scope.options.names.items():
            rides = rides[rides[column] == name]
        if datasets.EFP_CURVES.has_partition(scope.snapshot, scope.circuit, year):
            curves = datasets.EFP_CURVES.read_arrow(
                scope.snapshot, scope.circuit, year, columns=[*RIDE_KEY, "decay_steps", "efp"]
            )
            scores = EfpSequences(curves).compute_scores(scope.options.decay)
            rides = rides.drop(columns="aefp").merge(scores, how="left", on=RIDE_KEY)
        rides = _move_columns_first(rides.assign(status=get_status(rides)), leading_columns)
        yield partition_scope.add_race_provenance(rides.astype({"horse_id": "str"}))


def _iter_frames(scope: ExportScope) -> Iterator[pd.DataFrame]:
    leading_columns = [
        *FRAME_KEY,
        "seconds",
        "scored",
        "metres_to_go",
        "position",
        "speed",
        "efp",
        "efp_rank",
    ]
    leading_columns += ["efp_market", "efp_energy", "win_probability"]
    leading_columns += ["gap_m", "metres_off_rail", "x", "y", "repaired"]
    leading_columns += ["place_probability", "win_probability_running"]
    for date, partition_scope in scope.split_by_date(datasets.FRAMES):
        rows = partition_scope.load_rows(datasets.FRAMES, date, [*leading_columns, "past_wire"])
        yield partition_scope.add_race_provenance(rows.loc[~rows["past_wire"], leading_columns])


def _iter_features(scope: ExportScope) -> Iterator[pd.DataFrame]:
    return (
        partition_scope.load_rows(datasets.EXPLAINED_FRAMES, date, [*FRAME_KEY, *FEATURES])
        for date, partition_scope in scope.split_by_date(datasets.EXPLAINED_FRAMES)
    )


def _iter_shap(scope: ExportScope) -> Iterator[pd.DataFrame]:
    leading_columns = [*FRAME_KEY, "stage", "base", "prediction"]
    for date, partition_scope in scope.split_by_date(datasets.EXPLAINED_FRAMES):
        rows = partition_scope.load_rows(datasets.EXPLAINED_FRAMES, date, [*leading_columns, *_SHAP_COLUMNS])
        values = pd.DataFrame(
            rows[_SHAP_COLUMNS].to_numpy("float32") / STORED_SCALE, rows.index, _SHAP_COLUMNS
        )
        yield partition_scope.add_race_provenance(pd.concat([rows[leading_columns], values], axis=1))


def _iter_leaderboard(subject: str, scope: ExportScope) -> Iterator[pd.DataFrame]:
    options = scope.options
    if options.selects_leaderboard(subject):
        score = options.rank or ("rating" if subject == "jockeys" else "rivals_beaten")
        query = LeaderboardQuery(
            subject,
            options.race_filter,
            options.estimate or "efp",
            score,
            options.min_rides or 0,
            options.decay,
        )
        rows = export_leaderboard(scope.repository, scope.circuit, query)
    else:
        rows = jockeys.export_jockeys(scope.snapshot, scope.circuit, options.decay)
    yield scope.add_circuit_provenance(rows)


def _iter_forecasts(scope: ExportScope) -> Iterator[pd.DataFrame]:
    rows = export_forecasts(scope.snapshot, scope.circuit)
    yield scope.add_race_provenance(rows).drop(columns="model")


def _iter_metrics(scope: ExportScope) -> Iterator[pd.DataFrame]:
    yield scope.add_circuit_provenance(accuracy.build_metrics_export(scope.repository, scope.circuit))


_SCORING_REQUIREMENT = "tracking or sectional times for at least half of a field"

# Each table's chunk generator, and the data without which it has no rows.
EXPORT_TABLES: dict[str, tuple[Callable[[ExportScope], Iterator[pd.DataFrame]], str]] = {
    "races": (_iter_races, "races"),
    "rides": (_iter_rides, "starts"),
    "frames": (_iter_frames, "tracking or sectional times"),
    "features": (_iter_features, _SCORING_REQUIREMENT),
    "shap": (_iter_shap, _SCORING_REQUIREMENT),
    "jockeys": (partial(_iter_leaderboard, "jockeys"), "results that name the jockeys"),
    "horses": (partial(_iter_leaderboard, "horses"), "results that name the horses and jockeys"),
    "pairs": (partial(_iter_leaderboard, "pairs"), "results that name the horses and jockeys"),
    "forecasts": (_iter_forecasts, "enough earlier results to learn from"),
    "metrics": (_iter_metrics, _SCORING_REQUIREMENT),
}


@dataclass(frozen=True)
class Export:
    table: str
    scopes: list[ExportScope]
    is_header_only: bool = False  # no race matches the filter, and `scopes` only supplies the columns

    @classmethod
    def from_options(cls, repository: SnapshotRepository, table: str, values: Mapping[str, Any]) -> Self:
        """`values` holds the options of `horace export` by name. Raise `InputError` for an invalid one."""
        if table not in EXPORT_TABLES:
            raise InputError(f"There is no table {table!r}. Choose one of: {', '.join(EXPORT_TABLES)}.")
        options = ExportOptions.from_mapping(table, values)
        races = repository.load_table(datasets.RACES)
        if races.empty:
            raise CacheError("The cache has no races. Load some with `horace precompute FILES`.")
        races = _filter_races(_filter_races(races, "circuit", options.circuit), "race_id", options.race)
        options.validate_filter(races)
        scopes = [
            ExportScope(
                repository, str(name), options.race_filter.select_rows(repository, str(name), rows), options
            )
            for name, rows in races.groupby("circuit")
        ]
        if matching_scopes := [scope for scope in scopes if len(scope.races)]:
            return cls(table, matching_scopes)
        header_scope = replace(scopes[0], races=races[races["circuit"] == scopes[0].circuit].head(1))
        return cls(table, [header_scope], is_header_only=True)

    def iter_chunks(self) -> Iterator[pd.DataFrame]:
        """At least one chunk, all with the same columns. A table with no rows is one empty chunk."""
        has_rows = False
        user_dtypes = self._find_user_dtypes() if self.table == "rides" else {}
        for chunk in (chunk for scope in self.scopes for chunk in EXPORT_TABLES[self.table][0](scope)):
            chunk = align_user_columns(chunk.head(0) if self.is_header_only else chunk, user_dtypes)
            if len(chunk):
                has_rows = True
                yield chunk
        if not has_rows:
            yield chunk

    def _find_user_dtypes(self) -> dict[str, str]:
        """The user columns of every circuit. One that is text in any circuit is text in all."""
        dtypes: dict[str, str] = {}
        for scope in self.scopes:
            year = scope.races["date"].iloc[0][:4]
            with datasets.RIDES.open_blob(scope.snapshot, scope.circuit, year) as blob:
                schema = parquet.read_schema(blob)
            for name in list_user_columns(schema.names):
                is_number = types.is_floating(schema.field(name).type) and dtypes.get(name) != "str"
                dtypes[name] = "float64" if is_number else "str"
        return dict(sorted(dtypes.items()))

    def iter_notices(self, row_count: int) -> Iterator[str]:
        options = self.scopes[0].options
        if not row_count and (options.race_filter or options.names or options.min_rides):
            yield f"No row of the {self.table} table matches these options."
        elif not row_count:
            yield f"The {self.table} table has no rows here. It needs {EXPORT_TABLES[self.table][1]}."
        for scope in self.scopes:
            if scope.races["simulated"].any():
                yield f"{scope.circuit}: these races are simulated."
            if self.table not in ("features", "forecasts") and (scope.races["model"] == "starter").any():
                yield f"{scope.circuit}: EFP comes from the starter model, fitted to simulated races."


def _filter_races(races: pd.DataFrame, column: str, value: str | None) -> pd.DataFrame:
    matches = races if value is None else races[races[column].str.casefold() == value.casefold()]
    if matches.empty:
        raise InputError(
            f"The cache has no {column.removesuffix('_id')} {value!r}. "
            f"`horace export races` lists those that it has, such as {races[column].iloc[-1]!r}."
        )
    return matches


def _move_columns_first(rows: pd.DataFrame, leading_columns: list[str]) -> pd.DataFrame:
    return rows.reindex(columns=[*leading_columns, *rows.columns.drop(leading_columns, errors="ignore")])
