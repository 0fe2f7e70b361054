"""The inputs that each EFP model is trained on. A stored model keeps the inputs that it had at training."""

from dataclasses import dataclass

from horace.core.features import FEATURES
from horace.core.features.rivals import ENERGY_FEATURES, RIVAL_LABELS

TIERS = ("tracking", "sectionals")  # each has its own models: one trained on calls never scores frames
MIN_TRAINING_RACES = 100  # with fewer, a circuit is scored by the starter model
MARKET_INPUTS = ["market_place", "market_log_probability"]
# These extrapolate three seconds' speed, so they amplify sensor noise, and as reasons they only restate the
# estimate. They stay features because format 1's models read them.
_RETIRED_FEATURES = ("projected_gap", "projected_position")
_RUNNING_INPUTS = [name for name in FEATURES if name not in _RETIRED_FEATURES]


@dataclass(frozen=True)
class ModelSpec:
    label: str
    description: str
    input_names: list[str]


MODEL_SPECS = {
    "efp": ModelSpec("EFP", "The expected finish from the running alone.", _RUNNING_INPUTS),
    "efp_market": ModelSpec(
        "EFP with the odds",
        "The expected finish from the running and the odds, or the pre-race forecast without them.",
        [*(name for name in _RUNNING_INPUTS if not FEATURES[name].in_notebook), "runners", *MARKET_INPUTS],
    ),
    "efp_energy": ModelSpec(
        "Energy EFP",
        "The expected finish from speeds and accelerations alone, the horse's and its three nearest rivals'.",
        [
            *ENERGY_FEATURES,
            *(f"rival{rival + 1}_{name}" for rival in range(len(RIVAL_LABELS)) for name in ENERGY_FEATURES),
        ],
    ),
    "notebook": ModelSpec(
        "The notebook's model",
        "The original notebook's features and settings, trained on the same days.",
        [name for name, feature in FEATURES.items() if feature.in_notebook],
    ),
}
SERVED_MODELS = ("efp", "efp_market", "efp_energy")  # `notebook` is only a baseline
PROBABILITY_COLUMNS = ("win_probability", "win_probability_running", "place_probability")
EXPLAINED_MODELS = ("efp", "efp_energy")
