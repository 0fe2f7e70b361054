"""Running style, classified by `early_position`: 0 is in front and 1 is last."""

import numpy as np
import pandas as pd

RUNNING_STYLES = ("Early", "Early presser", "Presser", "Closer")
# In a field of eight: the first two, the third, the next two and the last three.
STYLE_THRESHOLDS = (0.2, 0.4, 0.65)


def compute_front_indicator(early_position: pd.Series) -> pd.Series:
    """1 for a ride in the first style, else 0. A jockey rides every style, so is described by its mean."""
    return (early_position <= STYLE_THRESHOLDS[0]).astype(float).where(early_position.notna())


def classify_running_style(early_position: pd.Series) -> pd.Series:
    """The style of one ride's early position, or of a mean over many rides. Null stays null."""
    return pd.cut(
        early_position.astype(float), [-np.inf, *STYLE_THRESHOLDS, np.inf], labels=RUNNING_STYLES
    ).astype("str")
