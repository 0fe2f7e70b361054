"""The job: change a snapshot's inputs, derive what follows from them, and commit."""

import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from horace.core.snapshot import Cache, Snapshot, SnapshotBuilder, datasets
from horace.precompute import ingest
from horace.precompute.ingest.stored_photos import remove_photos
from horace.precompute.mapping.column_mapping import ColumnMapping
from horace.precompute.pipeline.versions import has_stale_stages
from horace.precompute.progress import Progress


@dataclass(frozen=True)
class JobResult:
    snapshot: Snapshot
    changed: bool


def run_precompute(
    cache: Cache,
    inputs: Sequence[str | Path],
    options: ingest.ReadOptions | None = None,
    retrain: bool = False,
    progress: Progress | None = None,
    tune: bool = False,
    reapply: bool = False,
    mapping: ColumnMapping | None = None,
) -> tuple[ingest.IngestResult, JobResult]:
    """Ingest `inputs` (files, directories, zips or s3:// URIs) into `cache`, and derive and commit."""
    progress = progress or Progress()
    with tempfile.TemporaryDirectory(prefix="horace-") as spool_directory:
        with progress.track_step("Reading files"):
            ingest_result = ingest.read_inputs(
                inputs,
                options or ingest.ReadOptions(),
                Path(spool_directory),
                cache.load_latest(),
                progress.set_detail,
                reapply,
                mapping,
            )

        def merge_inputs(builder: SnapshotBuilder) -> None:
            with progress.track_step("Storing the tables"):
                ingest.merge_files(builder, ingest_result)

        return ingest_result, update_snapshot(cache, merge_inputs, retrain or tune, progress, tune)


def update_snapshot(
    cache: Cache,
    modify_inputs: Callable[[SnapshotBuilder], None],
    retrain: bool = False,
    progress: Progress | None = None,
    tune: bool = False,
    retracts: bool = False,
) -> JobResult:
    """Call `modify_inputs` on a builder, update the derived datasets, and commit.

    `modify_inputs` is called again on a new builder if another writer commits first.
    `retracts` says that it removes races.
    """
    while True:
        base = cache.load_latest()
        builder = SnapshotBuilder.from_snapshot(base)
        modify_inputs(builder)
        if retrain or not datasets.ALL_INPUTS.is_equal(builder, base) or has_stale_stages(base):
            # Slow to import, and most nightly runs have no new input.
            from horace.precompute.pipeline.orchestration import derive_datasets

            ingest.migrate_inputs(builder)
            derive_datasets(builder, retrain, tune, progress or Progress())
        if builder.blobs == base.blobs:
            return JobResult(base, changed=False)
        if (snapshot := cache.commit_snapshot(builder, retracts=retracts)) is not None:
            return JobResult(snapshot, changed=True)


def forget_races(cache: Cache, race_ids: Collection[str]) -> JobResult:
    def remove_races(builder: SnapshotBuilder) -> None:
        ingest.forget_races(builder, race_ids)
        remove_photos(builder, race_ids)

    return update_snapshot(cache, remove_races, retracts=True)
