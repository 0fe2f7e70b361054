"""The stored values of a runner's `status`. A runner with a place, or with no result yet, has none."""

import pandas as pd

SCRATCHED = "scratched"
DID_NOT_FINISH = "did not finish"
DISQUALIFIED = "disqualified"
VOID = "void"


def get_status(rides: pd.DataFrame) -> pd.Series:
    """Return `status`, which format 1 lacks, filled in for known non-finishers."""
    status = rides.reindex(columns=["status"])["status"].astype("str")
    return status.mask(status.isna() & ~rides["finished"].astype("boolean").fillna(True), DID_NOT_FINISH)
