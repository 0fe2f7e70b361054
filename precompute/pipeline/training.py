"""Trains a circuit's own models once it has enough races, and stores the starter model until then."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial

from horace.core.models.fold_models import MODEL_PARTS, train_fold_models
from horace.core.models.folds import FOLD_COUNT, assign_fold
from horace.core.models.model_store import store_models
from horace.core.models.specs import MIN_TRAINING_RACES, TIERS
from horace.core.models.training_data import RaceTrainingRows, TrainingSet, summarize_training_rows
from horace.core.queries.cache_status import load_circuit_status
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.pipeline import starter_model
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.memory import release_unused_memory
from horace.precompute.pipeline.race_samples import build_race_samples
from horace.precompute.pipeline.sample_spool import SampleSpool
from horace.precompute.pipeline.worker_pool import WorkerPool
from horace.precompute.progress import Progress

# In runner-frames. They bound the time and the memory, and for tracking allow more than a New York season.
MAX_TRAINING_ROWS = {"tracking": 170_000, "sectionals": 400_000}
MAX_NIGHTLY_TRAINING_ROWS = 200_000  # for an automatic retraining, which must fit a 1 GB dyno
METRES_PER_TRAINING_ROW = {"tracking": 140, "sectionals": 500}  # approximate, to estimate the row count
DEFAULT_FIELD_SIZE = 8  # for a race without starts
MIN_FOLD_RACES = MIN_TRAINING_RACES // 3  # in the training set of each fold

_STAGES_BY_KIND = {"starter": "starter_model", "trained": "trained_models"}


def remove_stale_models(builder: SnapshotBuilder, circuit: str, stale_stages: Collection[str]) -> set[str]:
    """Remove the models of `stale_stages`, and return their kinds."""
    removed_kinds = set()
    for tier in TIERS:
        kind = _load_model_kind(builder, circuit, tier)
        if kind and _STAGES_BY_KIND[kind] in stale_stages:
            datasets.ALL_MODELS.remove_partitions(builder, circuit, tier)
            removed_kinds.add(kind)
    return removed_kinds


def add_starters(builder: SnapshotBuilder, circuit: CircuitInputs) -> None:
    """Store the starter model for each tier that `circuit` may have, unless the tier has a model."""
    for tier in TIERS:
        if circuit.list_days(tier) and not _load_model_kind(builder, circuit.name, tier):
            _store_starter(builder, circuit.name, tier)


def remove_unused_starters(builder: SnapshotBuilder, circuit: str) -> None:
    if tiers := [tier for tier in TIERS if _load_model_kind(builder, circuit, tier) == "starter"]:
        races = datasets.RACES.read_table(builder, circuit, columns=["tier", "model"]).dropna()
        for tier in set(tiers).difference(races["tier"].unique()):
            datasets.ALL_MODELS.remove_partitions(builder, circuit, tier)


def select_tiers(snapshot: Snapshot, stale_inputs: CircuitInputs, retrain: bool) -> list[str]:
    """Return the tiers to train: all if `retrain`, or else the untrained that may now have enough races."""
    tiers = []
    for tier in TIERS:
        race_ids = stale_inputs.list_races(tier)
        if retrain and stale_inputs.list_days(tier):
            tiers.append(tier)
        elif race_ids and _load_model_kind(snapshot, stale_inputs.name, tier) != "trained":
            race_ids.update(
                load_circuit_status(snapshot, stale_inputs.name).select_trainable_races(tier)["race_id"]
            )
            if len(race_ids) >= MIN_TRAINING_RACES:
                tiers.append(tier)
    return tiers


def train_models(
    builder: SnapshotBuilder,
    circuit: CircuitInputs,
    tiers: Sequence[str],
    is_nightly: bool,
    pool: WorkerPool,
    progress: Progress,
) -> bool:
    """Train `tiers` on `circuit`, which has every day. Return whether a model has changed."""
    previous_blobs = datasets.ALL_MODELS.select_blobs(builder, circuit.name)
    for tier in tiers:
        _train_tier(builder, circuit, tier, is_nightly, pool, progress)
        release_unused_memory()
    return previous_blobs != datasets.ALL_MODELS.select_blobs(builder, circuit.name)


def _store_starter(builder: SnapshotBuilder, circuit: str, tier: str) -> None:
    starter = starter_model.load_starter_model(tier)
    store_models(builder, circuit, tier, [starter.parts] * FOLD_COUNT, starter.metadata)


def _load_model_kind(snapshot: Snapshot, circuit: str, tier: str) -> str | None:
    return datasets.MODEL_METADATA.read_json(snapshot, circuit, tier, default={}).get("kind")


def _train_tier(
    builder: SnapshotBuilder,
    circuit: CircuitInputs,
    tier: str,
    is_nightly: bool,
    pool: WorkerPool,
    progress: Progress,
) -> None:
    """Store trained models if there are enough races, or else the starter model."""
    days = _select_training_days(circuit, tier, is_nightly)
    batches = list(circuit.iter_batches(days))
    release_unused_memory()
    races: list[RaceTrainingRows] = []
    with progress.track_step(f"{circuit.name}: following the runners", len(batches)) as advance:
        for batch_races in pool.map_batches(
            partial(_build_training_rows, tier, pool.sample_spool), builder, circuit, batches
        ):
            races += filter(None, batch_races)
            advance()
    races.sort(key=lambda race: race.date)  # so that no model depends on how the days were batched
    largest_fold_size = max(Counter(assign_fold(race.date) for race in races).values(), default=0)
    if len(races) >= MIN_TRAINING_RACES and len(races) - largest_fold_size >= MIN_FOLD_RACES:
        uses_all_days = len(days) == len(circuit.list_days(tier))
        metadata = {"kind": "trained", "took_all": uses_all_days, **summarize_training_rows(races)}
        training_set = TrainingSet.from_races(races)
        races.clear()
        release_unused_memory()
        with progress.track_step(f"{circuit.name}: training", FOLD_COUNT * len(MODEL_PARTS)) as advance:
            folds = train_fold_models(training_set, range(FOLD_COUNT), advance, 1 if is_nightly else 2)
        store_models(builder, circuit.name, tier, folds, metadata)
    elif _load_model_kind(builder, circuit.name, tier) != "starter":
        _store_starter(builder, circuit.name, tier)


def _select_training_days(circuit: CircuitInputs, tier: str, is_nightly: bool) -> list[str]:
    """Return as many days as the row limit allows, newest first."""
    races = circuit.select_days(circuit.list_days(tier)).races
    field_sizes = races["race_id"].map(circuit.starts["race_id"].value_counts()).fillna(DEFAULT_FIELD_SIZE)
    race_row_counts = field_sizes * races["distance_m"] / METRES_PER_TRAINING_ROW[tier]
    row_counts = race_row_counts.groupby(races["date"]).sum().iloc[::-1]
    row_limit = MAX_TRAINING_ROWS[tier]
    if is_nightly:
        row_limit = min(row_limit, MAX_NIGHTLY_TRAINING_ROWS)
    return row_counts.index[row_counts.cumsum() - row_counts < row_limit].tolist()


def _build_training_rows(
    tier: str, spool: SampleSpool, builder: SnapshotBuilder, circuit: CircuitInputs
) -> list[RaceTrainingRows | None]:
    """Return an item for each scorable race of `tier`, which is None if the race has no result."""
    batch = build_race_samples(builder, circuit)
    rows = [
        RaceTrainingRows.from_sample(sample)
        for sample in batch.samples
        if sample.trajectory.tier == tier and sample.is_scorable
    ]
    spool.write_batch(circuit, batch)
    return rows
