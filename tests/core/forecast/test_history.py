import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from horace.core.forecast.history import History
from horace.core.forecast.past_performances import build_past_performances
from horace.core.forecast.run_keys import UNKNOWN_KEY, build_run_keys
from tests.core.forecast.synthetic_history import simulate_history

RUNS = build_past_performances(simulate_history(days=1))


def aggregate_values(history, window_days):
    window = history.group_by("horse", days=window_days)
    return window.compute_sum("value"), window.count_values("value"), window.get_latest("value", 2)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from([None, "A", "B"]), st.integers(0, 9), st.none() | st.integers(-5, 5)),
        min_size=1,
        max_size=40,
    ),
    st.none() | st.integers(1, 6),
    st.integers(0, 9),
)
def test_a_batch_after_stored_blocks_agrees_with_a_linear_search(rows, window_days, first_day):
    table = pd.DataFrame(sorted(rows, key=lambda row: row[1]), columns=["horse", "day", "value"])
    runs = RUNS.head(len(table)).assign(**table.astype({"value": float}))
    batch = runs[runs["day"] >= min(first_day, runs["day"].max())]
    complete = History(runs)
    aggregate_values(complete, window_days)
    columns, stored_count = complete.collect_stored_columns(), len(runs) - len(batch)
    blocks = [
        lambda names, start=start: {name: columns[name][:stored_count][start : start + 7] for name in names}
        for start in reversed(range(0, stored_count, 7))
    ]
    totals, counts, latest = aggregate_values(History(batch, blocks, complete.queries), window_days)
    for index, run in enumerate(batch.itertuples()):
        is_in_period = runs["day"].between(run.day - (window_days or 99), run.day - 1)
        expected = runs.loc[is_in_period & (runs["horse"] == run.horse), "value"]
        assert (totals[index], counts[index]) == (expected.sum(), expected.count())
        np.testing.assert_array_equal(latest[index], [*expected[::-1], np.nan, np.nan][:2])


def test_a_key_depends_on_its_own_row_only_and_is_unknown_if_a_column_is_null():
    runs = RUNS.head(4).assign(surface=["turf", "dirt", None, "turf"])
    first, second, unknown, repeated = build_run_keys(runs)["course"]
    assert first == repeated != second == build_run_keys(runs[1:2])["course"][0]
    assert unknown == UNKNOWN_KEY


def test_a_column_name_cannot_be_reused():
    history = History(RUNS)
    history.add_column("value", RUNS["draw"])
    with pytest.raises(ValueError, match="already has the column 'value'"):
        history.add_column("value", RUNS["finish"])
