"""A circuit's accuracy sums, totalled over all its years."""

import pandas as pd

from horace.core.evaluation.accuracy import Accuracy
from horace.core.queries.accuracy import compute_accuracy, list_model_tiers, load_accuracy
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import SnapshotBuilder, datasets
from horace.precompute.aggregates.scope import RefreshScope


def refresh_accuracy_totals(builder: SnapshotBuilder, circuit: str, scope: RefreshScope) -> None:
    datasets.ALL_ACCURACY_TOTALS.remove_partitions(builder, circuit)
    repository = SnapshotRepository(builder)
    for tier in list_model_tiers(repository, circuit):
        accuracy = compute_accuracy(repository, circuit, tier, scope.since)
        if scope.previous:
            accuracy = _add_earlier_days(
                accuracy, SnapshotRepository(scope.previous), circuit, tier, scope.since
            )
        if accuracy:
            datasets.ACCURACY_BY_BIN.write_table(builder, circuit, tier, rows=accuracy.by_bin.reset_index())
            datasets.ACCURACY_BY_DAY.write_table(builder, circuit, tier, rows=accuracy.by_day.reset_index())


def _add_earlier_days(
    recent: Accuracy | None, previous: SnapshotRepository, circuit: str, tier: str, since: str
) -> Accuracy | None:
    """Add the totals of `previous` before the date `since` to `recent`."""
    if (stored := load_accuracy(previous, circuit, tier)) is None:
        return recent
    by_bin, by_day = stored.by_bin, stored.by_day[stored.by_day.index.get_level_values("date") < since]
    if replaced := compute_accuracy(previous, circuit, tier, since):
        by_bin = by_bin.sub(replaced.by_bin, fill_value=0).query("n > 0")
    if recent:
        by_bin, by_day = by_bin.add(recent.by_bin, fill_value=0), pd.concat([by_day, recent.by_day])
    return Accuracy(by_bin.astype(stored.by_bin.dtypes), by_day.sort_index()) if len(by_day) else None
