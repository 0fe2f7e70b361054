"""Build plain results files from one list of values for each column."""

import pandas as pd

RACE = "OAK-2024-05-18-1"


def build_results(**columns):
    """One race, with places in row order, unless `columns` says otherwise. None omits a column."""
    row_count = max(len(values) for values in columns.values() if isinstance(values, list))
    numbers = list(range(1, row_count + 1))
    defaults = {"track": "OAK", "date": "2024-05-18", "race_number": 1, "distance_m": 1200}
    columns = defaults | {"program_number": numbers, "finish": numbers} | columns
    return pd.DataFrame({name: values for name, values in columns.items() if values is not None}).to_csv(
        index=False
    )


def list_values(rows, column):
    return rows[column].astype(object).where(rows[column].notna(), None).tolist()


def load_starts(harness, **columns):
    harness.load_files(results=build_results(**columns))
    return harness.standard_tables.starts
