"""Upserts by key: a blank keeps the stored value, and a changed value clears those that depended on it."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.precompute.ingest.input_tables import PRIMARY_KEYS
from horace.precompute.parsing.file_schema import WIRE_COLUMNS

RECORD_COLUMNS = ["hash", "source", "subject", "step"]

_DEPENDENT_COLUMNS: dict[str, dict[str, Sequence[str]]] = {
    "races": {
        "surface": ("course", "softness", *WIRE_COLUMNS),
        "course": WIRE_COLUMNS,
        "going": ("softness",),
    },
    "frame_timing": {"frame_seconds": ("decay_steps_per_frame",)},
    "details": {"horse_id": ("horse", "trainer", "official_finish")},
    "sections": {"seconds": ("position", "behind_m")},
}

type Step = Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame]


def fold_records(rows: pd.DataFrame, key: list[str], apply_step: Step) -> pd.DataFrame:
    """Apply each subject's records in order, every subject at once.

    `rows` comes from `Records.get_rows`. `apply_step(stored, incoming)` gets tables indexed by `key`.
    """
    has_updates = rows.groupby("subject")["step"].transform("max") > 0
    if not has_updates.any():
        return rows
    (_, state), *updates = rows[has_updates].set_index(key).groupby("step")
    for _, incoming in updates:
        state = apply_step(state, incoming)
    return pd.concat([rows[~has_updates], state.reset_index()], ignore_index=True)


def find_changes(previous: pd.DataFrame, incoming: pd.DataFrame, column: str) -> pd.Series:
    """The rows in which both tables know `column` and disagree."""
    return previous[column].notna() & incoming[column].notna() & (previous[column] != incoming[column])


def clear_columns(rows: pd.DataFrame, row_mask: pd.Series, columns: Sequence[str]) -> pd.DataFrame:
    return rows.assign(**{name: rows[name].mask(row_mask) for name in rows.columns.intersection(columns)})


def overwrite_rows(stored: pd.DataFrame, previous: pd.DataFrame, incoming: pd.DataFrame) -> pd.DataFrame:
    """`stored` with the rows of `incoming`, whose blanks are filled from the aligned table `previous`."""
    return pd.concat([stored[~stored.index.isin(incoming.index)], incoming.where(incoming.notna(), previous)])


def _upsert_rows(
    stored: pd.DataFrame, incoming: pd.DataFrame, dependent_columns: Mapping[str, Sequence[str]]
) -> pd.DataFrame:
    cleared = previous = stored.reindex(incoming.index)
    for column in incoming.columns.intersection(list(dependent_columns)):
        cleared = clear_columns(cleared, find_changes(previous, incoming, column), dependent_columns[column])
    return overwrite_rows(stored, cleared, incoming)


def merge_rows(table: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The state of a `table` that has no rule beyond upserts."""
    dependent_columns = _DEPENDENT_COLUMNS.get(table, {})
    state = fold_records(
        rows, PRIMARY_KEYS[table], lambda stored, incoming: _upsert_rows(stored, incoming, dependent_columns)
    )
    return state.drop(columns=RECORD_COLUMNS)


def merge_sections(rows: pd.DataFrame) -> pd.DataFrame:
    """Upsert by runner and distance to go, because a call's number depends on the other calls in its file."""
    if rows.empty:
        return rows.drop(columns=RECORD_COLUMNS)
    state = fold_records(rows, [*RIDE_KEY, "metres_to_go"], _apply_sections)
    calls = state.groupby("race_id")["metres_to_go"].rank(method="dense", ascending=False)
    is_updated = state.groupby("race_id")["step"].transform("max") > 0
    return state.assign(call=state["call"].mask(is_updated, calls)).drop(columns=RECORD_COLUMNS)


def _apply_sections(stored: pd.DataFrame, incoming: pd.DataFrame) -> pd.DataFrame:
    """A record that repeats one of a runner's calls, and has at least as many, replaces its set of calls."""
    is_repeated = pd.Series(stored.index.isin(incoming.index), stored.index)
    by_runner = is_repeated.groupby(RIDE_KEY)
    incoming_counts = incoming.groupby(RIDE_KEY).size().reindex(stored.index.droplevel("metres_to_go"))
    is_replaced = by_runner.transform("any") & (by_runner.transform("size") <= incoming_counts.to_numpy())
    return _upsert_rows(stored[is_repeated | ~is_replaced], incoming, _DEPENDENT_COLUMNS["sections"])
