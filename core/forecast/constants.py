"""Forecast constants that the job and the pages share."""

MIN_TRAINING_RACES = 60  # races with results; fewer cannot supply both a training and a validation set

# The pace map's columns of a stored forecast. A position is 0 in front and 1 last.
PACE_MAP_COLUMNS = ["expected_early_position", "expected_early_position_sd", "lead_probability"]

# The exponents of the model's and the market's probabilities in a stored forecast's blend.
BLEND_WEIGHT_COLUMNS = ["blend_model_weight", "blend_market_weight"]
MARKET_ONLY_WEIGHTS = (0.0, 1.0)

# Feature group id to label. For each group, a stored forecast has the summed SHAP value `effect_<group>`,
# the id of the feature that contributes most, `chief_<group>`, and that feature's value, `value_<group>`.
GROUP_LABELS = {
    "ability": "Ability",
    "recent": "Recent runs",
    "record": "Record",
    "pace": "Pace and trip",
    "today": "Class and weight",
    "draw": "Draw",
    "jockey": "Jockey",
    "trainer": "Trainer",
}
