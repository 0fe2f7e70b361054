"""Selection among a forecast's `effect_<group>` columns, which are SHAP sums in log probability."""

import pandas as pd

from horace.core.forecast.constants import GROUP_LABELS

MIN_NOTABLE_EFFECT = 0.1  # changes a win probability by about a tenth
MIN_VISIBLE_EFFECT = 0.005  # a smaller effect rounds to a multiplier of 1.00


def find_main_effects(runners: pd.DataFrame) -> pd.DataFrame:
    """Return each runner's `main_group`, which has the largest absolute effect, and that `main_effect`.

    Both are null unless the effect exceeds `MIN_NOTABLE_EFFECT`.
    """
    effects = _select_effects(runners)
    highest, lowest = effects.max(axis=1), effects.min(axis=1)
    is_positive = highest >= -lowest
    main_effects = pd.DataFrame(
        {
            "main_group": effects.idxmax(axis=1).where(is_positive, effects.idxmin(axis=1)),
            "main_effect": highest.where(is_positive, lowest),
        }
    )
    return main_effects.where(main_effects["main_effect"].abs() > MIN_NOTABLE_EFFECT)


def compute_visible_effect_sizes(runners: pd.DataFrame) -> pd.Series:
    """Return each group's largest absolute effect among `runners`, if it exceeds `MIN_VISIBLE_EFFECT`."""
    sizes = _select_effects(runners).abs().max()
    return sizes[sizes > MIN_VISIBLE_EFFECT]


def _select_effects(runners: pd.DataFrame) -> pd.DataFrame:
    return runners[[f"effect_{group}" for group in GROUP_LABELS]].set_axis(list(GROUP_LABELS), axis=1)
