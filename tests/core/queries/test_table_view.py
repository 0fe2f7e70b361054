import pandas as pd
import pytest

from horace.core.queries.table_view import search_rows, sort_rows

ROWS = pd.DataFrame(
    {
        "jockey": ["Jockey 13", "Jockey 2", "José Ortiz", "Jockey 130", None],
        "day": ["1 May", "13 May", "2 June", "4 June", "5 June"],
    }
)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("Jockey 13", [0]),
        ("JOSE", [2]),
        ("ort jun", [2]),
        ("13", [0, 1]),
        ("rtiz", []),
        (" (", [0, 1, 2, 3, 4]),
    ],
)
def test_search_prefers_a_whole_phrase_and_ignores_case_and_accents(query, expected):
    assert search_rows(ROWS, query, dict.fromkeys(ROWS, str)).index.tolist() == expected


def test_text_sorts_in_natural_order_with_nulls_last_in_both_directions():
    assert sort_rows(ROWS, "jockey", descending=False).index.tolist() == [1, 0, 3, 2, 4]
    assert sort_rows(ROWS, "jockey", descending=True).index.tolist() == [2, 3, 0, 1, 4]
