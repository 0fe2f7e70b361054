"""The columns that a user's own files add to their starts."""

from collections.abc import Iterable, Mapping

import pandas as pd

USER_PREFIX = "user_"


def list_user_columns(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if name.startswith(USER_PREFIX))


def convert_user_columns(starts: pd.DataFrame, other_dtypes: Mapping[str, str]) -> pd.DataFrame:
    """Drop the user columns that are empty in `starts`, and convert those that hold only numbers.

    `other_dtypes` has the user columns of the circuit's other starts. They are kept, and text stays text.
    """
    starts = starts.assign(**{name: pd.Series(dtype="str") for name in other_dtypes if name not in starts})
    for name in list_user_columns(starts):
        if other_dtypes.get(name) == "str":
            continue
        numbers = pd.to_numeric(starts[name], errors="coerce").astype(float)
        has_padded_codes = starts[name].str.match(r"0\d|\d{16}").any()  # ids that a float would alter
        if starts[name].isna().all() and name not in other_dtypes:
            starts = starts.drop(columns=name)
        elif numbers.count() == starts[name].count() and not has_padded_codes:
            starts = starts.assign(**{name: numbers})
    return starts


def align_user_columns(rides: pd.DataFrame, dtypes: Mapping[str, str]) -> pd.DataFrame:
    """`rides` ending in exactly the user columns of `dtypes`, so that circuits can be concatenated."""
    if not dtypes:
        return rides
    columns = rides.reindex(columns=list(dtypes))
    for name, dtype in dtypes.items():
        if dtype == "str" and columns[name].dtype == float:
            columns[name] = columns[name].map("{:.15g}".format, na_action="ignore")
    return rides.drop(columns=list_user_columns(rides)).join(columns.astype(dtypes))
