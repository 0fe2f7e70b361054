"""Derives every dataset from a snapshot's inputs, for first loads, nightly runs and retraining alike.

Only the years whose inputs changed are read, and only the months from the first changed day are rewritten.
"""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial

from horace.core.queries.cache_status import load_circuit_status
from horace.core.snapshot import SnapshotBuilder, datasets
from horace.precompute import ingest
from horace.precompute.aggregates.accuracy import refresh_accuracy_totals
from horace.precompute.aggregates.explanations import refresh_shap_summaries
from horace.precompute.aggregates.forecasts import refresh_forecasts
from horace.precompute.aggregates.form import refresh_form
from horace.precompute.aggregates.ratings import refresh_ratings
from horace.precompute.aggregates.scope import RefreshScope
from horace.precompute.pipeline import courses, forecast_priors, training
from horace.precompute.pipeline.circuit_changes import CircuitChanges
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.reference_courses import refresh_reference_courses
from horace.precompute.pipeline.scoring import score_stale_days
from horace.precompute.pipeline.summary_tables import write_summary_tables
from horace.precompute.pipeline.versions import has_stale_stages
from horace.precompute.pipeline.worker_pool import WorkerPool
from horace.precompute.progress import Progress


def derive_datasets(builder: SnapshotBuilder, retrain: bool, tune: bool, progress: Progress) -> None:
    """Refresh whatever has changed inputs or a stale version. `tune` tunes the forecast models."""
    digests, stored_digests = (
        ingest.hash_input_years(builder),
        datasets.DERIVED_INPUTS.read_json(builder, default={}),
    )
    first_year = min((year for year, _ in digests.items() ^ stored_digests.items()), default=None)
    if retrain or has_stale_stages(builder):
        first_year = ""
    if first_year is None:
        return
    load_tables = cache(partial(ingest.load_standard_tables, builder))
    tables, stored_circuits = load_tables(first_year), set(datasets.CIRCUIT_INDEX.list_values(builder))
    if tables.circuits != stored_circuits:  # perhaps respelled, in every year
        tables = load_tables("")
    tables.name_uses.store_years(builder, tables.first_year)
    for removed_name in stored_circuits - tables.circuits:
        datasets.remove_circuit(builder, removed_name)
    for name in sorted(tables.circuits):
        with _use_worker_temporary_directory():
            _CircuitJob(builder, name, load_tables, retrain, tune, progress).derive_datasets(tables)
    datasets.DERIVED_INPUTS.remove_partitions(builder)
    if tables.circuits:
        datasets.DERIVED_INPUTS.write_json(builder, document=digests)


@contextmanager
def _use_worker_temporary_directory() -> Iterator[None]:
    """Set TMPDIR for spawned workers, so that the files of a terminated worker are removed too."""
    with tempfile.TemporaryDirectory(prefix="horace-") as directory:
        previous_directory = os.environ.get("TMPDIR")
        os.environ["TMPDIR"] = directory
        try:
            yield
        finally:
            del os.environ["TMPDIR"]
            if previous_directory is not None:
                os.environ["TMPDIR"] = previous_directory


@dataclass(frozen=True)
class _CircuitJob:
    builder: SnapshotBuilder
    name: str
    load_tables: Callable[[str], ingest.StandardTables]  # from the first year
    retrain: bool
    tune: bool
    progress: Progress

    def derive_datasets(self, tables: ingest.StandardTables) -> None:
        builder, name = self.builder, self.name
        previous = SnapshotBuilder.from_snapshot(builder)
        circuit = CircuitInputs.from_tables(builder, name, tables)
        changes = CircuitChanges.from_inputs(builder, circuit, tables.first_year, self.retrain)
        if changes.first_date is None:
            return
        stale_models = training.remove_stale_models(builder, name, changes.stale_stages)
        stale_days = changes.all_days if stale_models else changes.stale_days
        tiers = training.select_tiers(builder, circuit.select_days(stale_days), self.retrain)
        first_date = "" if tiers else changes.first_date
        if tables.first_year and not first_date:
            self.derive_datasets(self.load_tables(""))
            return

        circuit.store_leader_times(builder, first_date[:4])
        circuit = circuit.select_days(circuit.dates[circuit.dates >= first_date[:7]].unique())
        self._refresh_courses(circuit, changes)
        is_nightly = "trained" in stale_models and not self.retrain
        train_models = partial(training.train_models, builder, circuit, tiers, is_nightly)
        self._score_and_forecast(circuit, changes, stale_days, first_date, train_models)
        training.remove_unused_starters(builder, name)
        # Only scoring shows which of the new races can be trained on.
        if due_tiers := load_circuit_status(builder, name).get_due_tiers():
            circuit, first_date = CircuitInputs.from_tables(builder, name, self.load_tables("")), ""
            with WorkerPool() as pool:
                training.train_models(builder, circuit, due_tiers, True, pool, self.progress)
                score_stale_days(builder, circuit, changes.all_days, pool, self.progress)
            write_summary_tables(builder, circuit)

        with self.progress.track_step(f"{name}: rating jockeys and horses"):
            scope = RefreshScope.from_changes(builder, previous, name, first_date)
            for refresh_aggregate in (
                refresh_accuracy_totals,
                refresh_shap_summaries,
                refresh_ratings,
                refresh_form,
            ):
                refresh_aggregate(builder, name, scope)
        datasets.CIRCUIT_INDEX.write_json(builder, name, document=changes.index)

    def _refresh_courses(self, circuit: CircuitInputs, changes: CircuitChanges) -> None:
        days = changes.changed_days
        if self.retrain or "courses" in changes.stale_stages:  # rescoring alone refits no course
            datasets.COURSES.remove_partitions(self.builder, self.name)
            days = days | circuit.list_days("tracking")
        changed_inputs = circuit.select_days(days)
        courses.remove_stale_courses(self.builder, changed_inputs, changes.previous_index)
        courses.assign_zones(self.builder, changed_inputs)
        refresh_reference_courses(self.builder, circuit, days)

    def _score_and_forecast(
        self,
        circuit: CircuitInputs,
        changes: CircuitChanges,
        stale_days: set[str],
        first_date: str,
        train_models: Callable[[WorkerPool, Progress], bool],
    ) -> None:
        """Score `stale_days`, or every day if a model is new, and refresh the summaries and the forecasts."""
        builder, progress = self.builder, self.progress

        def train_and_score(days: set[str], days_for_new_models: set[str]) -> None:
            with WorkerPool() as pool:
                days = days_for_new_models if train_models(pool, progress) else days
                score_stale_days(builder, circuit, days, pool, progress)

        def score_days(days: set[str], with_estimates: bool = True) -> None:
            with WorkerPool() as pool:
                score_stale_days(builder, circuit, days, pool, progress, with_estimates)

        training.add_starters(builder, circuit)
        # A race without odds starts from its forecast, and forecasts read earlier days' trips. So such days
        # get their trips first, and their estimates after the forecasts.
        deferred_days = forecast_priors.select_deferred_days(builder, circuit, stale_days, first_date)
        is_training_deferred = bool(deferred_days) and deferred_days == stale_days
        if not is_training_deferred:
            train_and_score(stale_days - deferred_days, changes.all_days - deferred_days)
        score_days(deferred_days, with_estimates=False)
        write_summary_tables(builder, circuit, first_date)
        previous_priors = forecast_priors.hash_priors(builder, circuit)
        with progress.track_step(f"{circuit.name}: forecasting"):
            refits_forecasts = self.retrain or "forecasts" in changes.stale_stages
            refresh_forecasts(builder, circuit.name, refits_forecasts, self.tune, first_date)
        deferred_days = deferred_days | {
            day
            for day, _ in previous_priors ^ forecast_priors.hash_priors(builder, circuit)
            if day >= first_date
        }
        if deferred_days:
            if is_training_deferred:
                train_and_score(deferred_days, changes.all_days)
            else:
                score_days(deferred_days)
            write_summary_tables(builder, circuit, first_date if is_training_deferred else min(deferred_days))
