import pandas as pd
import pytest

from horace.core.queries.data_quality import compare_orders


def test_order_comparison_lists_both_orders_and_the_largest_time_inversion():
    rides = pd.DataFrame(
        [
            ("A", "4", 1, 2, 70.30),
            ("A", "1", 2, 3, 70.35),
            ("A", "7", 3, 1, 70.10),
            ("A", "2", None, 4, 75.0),
        ],
        columns=["race_id", "program_number", "finish", "position", "seconds"],
    )
    assert compare_orders(rides).loc["A"].tolist() == ["4, 1, 7", "7, 4, 1", pytest.approx(0.25)]
