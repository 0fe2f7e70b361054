"""The baseline that predicts a mid-field finish for every runner."""

import pandas as pd

from horace.core.evaluation.accuracy import Accuracy

MIDFIELD_TARGET = 0.5


def add_midfield_baseline(accuracy: Accuracy) -> Accuracy:
    """Add the model `midfield`, on the frames of `efp`. A constant's sums follow from those of the target."""

    def append_baseline(sums: pd.DataFrame) -> pd.DataFrame:
        rows = sums[sums.index.isin(["efp"], level="model")].rename(index={"efp": "midfield"}, level="model")
        rows = rows.assign(
            x=MIDFIELD_TARGET * rows["n"],
            xx=MIDFIELD_TARGET**2 * rows["n"],
            xy=MIDFIELD_TARGET * rows["y"],
            moved=0.0,
        )
        return pd.concat([sums, rows]).sort_index()

    return Accuracy(append_baseline(accuracy.by_bin), append_baseline(accuracy.by_day))
