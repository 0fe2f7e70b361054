"""The version of each stage's code. A circuit's index records the versions that derived its data.

Increment a stage's version when a change alters what it stores. The next job then refreshes that stage, and
what depends on it, even without new input. Every job imports this module, so it imports no model library.
"""

from horace.core.snapshot import Snapshot, datasets

STAGE_VERSIONS = {
    "courses": 2,  # refits every course, and rescores the tracked days
    "starter_model": 3,  # replaces it with the package's, and rescores the circuits that use it
    "trained_models": 1,  # retrains the in-race models, and rescores every day
    "scores": 3,  # rescores every day with the stored courses and models: features, frames, SHAP and trips
    "summaries": 7,  # `races` and `rides`
    "accuracy": 1,
    "explanations": 1,
    "ratings": 3,
    "form": 1,
    "forecasts": 1,  # retrains the forecast models; the forecasts of finished races stay frozen
}

# Format 1 stored no versions. A stage that is not listed here is stale in its data.
_FORMAT_1_VERSIONS = dict.fromkeys(
    [
        *("courses", "starter_model", "trained_models", "scores", "summaries"),
        *("accuracy", "explanations", "ratings", "form", "forecasts"),
    ],
    1,
)


def find_stale_stages(snapshot: Snapshot, circuit: str) -> set[str]:
    """Return the stages whose data for `circuit` was derived by another version, older or newer."""
    if (index := datasets.CIRCUIT_INDEX.read_json(snapshot, circuit)) is None:
        return set()
    stored_versions = index.get("versions", _FORMAT_1_VERSIONS)
    return {stage for stage, version in STAGE_VERSIONS.items() if stored_versions.get(stage) != version}


def has_stale_stages(snapshot: Snapshot) -> bool:
    return any(
        find_stale_stages(snapshot, circuit) for circuit in datasets.CIRCUIT_INDEX.list_values(snapshot)
    )
