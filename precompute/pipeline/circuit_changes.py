"""What has changed in a circuit since its datasets were derived, by the fingerprints in its stored index."""

from dataclasses import dataclass
from typing import Any, Self

from horace.core.snapshot import Snapshot, datasets
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.versions import STAGE_VERSIONS, find_stale_stages


@dataclass(frozen=True)
class CircuitChanges:
    index: dict[str, Any]
    previous_index: dict[str, Any]
    stale_stages: set[str]
    all_days: set[str]  # with those that no longer have a race
    changed_days: set[str]  # whose inputs to scoring have changed
    stale_days: set[str]  # to be scored again
    first_date: str | None  # of any change; "" if every day is affected, and None if none is

    @classmethod
    def from_inputs(cls, snapshot: Snapshot, circuit: CircuitInputs, first_year: str, retrain: bool) -> Self:
        """`circuit` has every race from `first_year` on."""
        previous_index = {"days": {}, "start_days": {}} | datasets.CIRCUIT_INDEX.read_json(
            snapshot, circuit.name, default={}
        )
        index, differing_days = circuit.build_index() | {"versions": STAGE_VERSIONS}, {}
        for name in ("days", "start_days"):
            index[name] |= {day: value for day, value in previous_index[name].items() if day < first_year}
            differing_days[name] = {day for day, _ in index[name].items() ^ previous_index[name].items()}
        all_days, changed_days = set(index["days"] | previous_index["days"]), differing_days["days"]
        stale_stages = find_stale_stages(snapshot, circuit.name)
        stale_days = set(changed_days)
        if retrain or "scores" in stale_stages:
            stale_days = all_days
        elif "courses" in stale_stages:
            stale_days |= circuit.list_days("tracking")
        first_date = min(changed_days | differing_days["start_days"], default=None)
        if retrain or stale_stages or index["user_columns"] != previous_index.get("user_columns"):
            first_date = ""
        return cls(index, previous_index, stale_stages, all_days, changed_days, stale_days, first_date)
