"""A runner's draw relative to its field."""

import numpy as np
import pandas as pd

DRAW_THIRDS = ("Inside", "Middle", "Outside")


def assign_draw_third(rides: pd.DataFrame) -> pd.Series:
    """The third of the field that each draw is in, which is comparable across field sizes."""
    draws = rides.groupby("race_id")["draw"]
    is_complete = draws.transform("count") == draws.transform("size")
    relative_draw = ((draws.rank() - 0.5) / draws.transform("size")).where(is_complete)
    # Rounding to the nearest keeps the inside and the outside the same size.
    return pd.Series(
        pd.Categorical.from_codes((np.rint(3 * relative_draw - 1.5) + 1).fillna(-1).astype(int), DRAW_THIRDS),
        rides.index,
    )
