"""`horace status`: a summary of each circuit in a cache."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from horace.cli.options import CacheOption, open_cache

if TYPE_CHECKING:
    from horace.core.queries.cache_status import CircuitStatus
    from horace.core.snapshot import Snapshot

_TIER_LABELS = {
    "tracking": "tracked",
    "sectionals": "with sectional times",
    "results": "without sections or tracking",
}

MAX_LISTED_PROBLEMS = 10  # for each circuit


def print_status(cache_directory: CacheOption) -> None:
    """Summarise the cache's races, and when its models will retrain."""
    cache = open_cache(cache_directory)
    snapshot = cache.load_latest()
    location = cache.store or cache_directory
    if not (lines := format_status_lines(snapshot)):
        print(f"{location} has no races yet. Load some with `horace precompute FILES`.")
        return
    print(f"Snapshot {snapshot.number} of {location}, made {snapshot.created:%Y-%m-%d %H:%M} UTC")
    print(*lines, sep="\n")


def format_status_lines(snapshot: Snapshot) -> list[str]:
    from horace.core.queries.cache_status import load_circuit_statuses

    return [line for status in load_circuit_statuses(snapshot) for line in _format_circuit(status)]


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _format_circuit(status: CircuitStatus) -> Iterator[str]:
    races = status.races
    label = " (invented races)" if races["simulated"].any() else ""
    yield (
        f"{status.circuit}{label}: {format_count(len(races), 'race')} and "
        f"{format_count(races['runners'].sum(), 'ride')}, {races['date'].min()} to {races['date'].max()}"
    )
    counts = races["tier"].value_counts()
    yield "  " + ", ".join(
        f"{counts[tier]:,} {text}" for tier, text in _TIER_LABELS.items() if tier in counts
    )
    for tier in status.models:
        yield f"  {_format_model(status, tier)}"
    from horace.core.domain.results import is_running_rejected

    masks = {
        "no result yet": races["result_source"].isna(),
        "no official result, so the order at the wire stands in": races["result_source"] == "tracking",
    }
    for description, mask in masks.items():
        if mask.any():
            yield f"  {format_count(mask.sum(), 'race')}: {description}"
    disagreeing_ids = races[races["order_agrees"].eq(False).fillna(False)].sort_values("date")["race_id"]
    if len(disagreeing_ids):
        yield (
            f"  {format_count(len(disagreeing_ids), 'race')}: the tracked or timed order differs from the "
            f"official one, most recently in {disagreeing_ids.iloc[-1]}"
        )
    is_rejected = is_running_rejected(races)
    for race in races[is_rejected].itertuples():
        yield f"  {race.race_id} is set aside: {race.problem}"
    implausible = races[races["problem"].notna() & ~is_rejected].sort_values(
        "date", ascending=False, kind="stable"
    )
    for race in implausible.head(MAX_LISTED_PROBLEMS).itertuples():
        yield f"  {race.race_id}: {race.problem}"
    if (omitted_count := len(implausible) - MAX_LISTED_PROBLEMS) > 0:
        yield f"  {format_count(omitted_count, 'earlier race')} with implausible values: see the data page"


def _format_model(status: CircuitStatus, tier: str) -> str:
    from horace.core.models.specs import MIN_TRAINING_RACES

    metadata = status.models[tier]
    if metadata["kind"] == "starter":
        return (
            f"EFP from {tier} uses the starter model, fitted to simulated races. It trains its own at "
            f"{MIN_TRAINING_RACES} races with results, over several days, and has "
            f"{len(status.select_trainable_races(tier))}."
        )
    race_count = status.count_races_until_due(tier)
    due = f"after {format_count(race_count, 'more race')}" if race_count > 0 else "at the next load of races"
    return (
        f"EFP from {tier} was trained on {metadata['races']:,} races to {metadata['last_date']}. "
        f"It retrains by itself {due}."
    )
