"""Each circuit's races and model metadata, and when its models are due to be retrained."""

import math
from dataclasses import dataclass
from typing import Any

import pandas as pd

from horace.core.models.specs import TIERS
from horace.core.snapshot import Snapshot, datasets

RETRAIN_GROWTH = 0.5  # of the races trained on: fewer new ones would barely change the models

_RACE_COLUMNS = [
    *("race_id", "date", "runners", "simulated", "tier", "model"),
    *("result_source", "order_agrees", "problem", "implausibility"),
]


@dataclass(frozen=True)
class CircuitStatus:
    circuit: str
    races: pd.DataFrame
    models: dict[str, dict[str, Any]]  # the training metadata, by tier

    def get_due_tiers(self) -> list[str]:
        """The tiers whose trained EFP models the job must retrain."""
        trained_tiers = (tier for tier, metadata in self.models.items() if metadata["kind"] == "trained")
        return [tier for tier in trained_tiers if self.count_races_until_due(tier) <= 0]

    def select_trainable_races(self, tier: str) -> pd.DataFrame:
        races = self.races
        return races[(races["tier"] == tier) & races["model"].notna() & races["result_source"].notna()]

    def count_races_until_due(self, tier: str) -> int:
        metadata, races = self.models[tier], self.select_trainable_races(tier)
        if not metadata["took_all"]:  # the training set was full, so older races would not be used
            races = races[races["date"] >= metadata["first_date"]]
        return math.ceil((1 + RETRAIN_GROWTH) * metadata["races"]) - len(races)


def load_circuit_status(snapshot: Snapshot, circuit: str) -> CircuitStatus:
    metadata_by_tier = {tier: datasets.MODEL_METADATA.read_json(snapshot, circuit, tier) for tier in TIERS}
    models = {tier: metadata for tier, metadata in metadata_by_tier.items() if metadata}
    return CircuitStatus(circuit, datasets.RACES.read_table(snapshot, circuit, columns=_RACE_COLUMNS), models)


def load_circuit_statuses(snapshot: Snapshot) -> list[CircuitStatus]:
    return [load_circuit_status(snapshot, circuit) for circuit in datasets.RACES.list_values(snapshot)]


def count_races(snapshot: Snapshot) -> int:
    return len(datasets.RACES.read_table(snapshot, columns=["race_id"]))
