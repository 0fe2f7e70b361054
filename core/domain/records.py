"""A table's rows as dicts."""

from typing import Any

import pandas as pd


def list_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """As `table.to_dict("records")`, which is several times slower for a wide table of a few rows."""
    names = table.columns.tolist()
    rows = table.to_numpy(object).tolist()
    return [
        {name: None if value is pd.NA else value for name, value in zip(names, row, strict=True)}
        for row in rows
    ]
