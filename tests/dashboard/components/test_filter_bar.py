import pytest

from horace.dashboard.components.filter_bar import FilterBar
from horace.dashboard.routing.page_context import PageContext
from tests.core.queries.multi_year_circuit import CIRCUIT, DATES, build_repository


@pytest.mark.parametrize(
    ("query", "expected_dates"),
    [
        ({}, DATES[2:]),
        ({"season": "all"}, DATES),
        ({"season": "2002"}, DATES[1:3]),
        ({"until": "2001-12-31"}, DATES[:1]),
        ({"season": "2002", "until": "2030-01-01"}, DATES[1:3]),
        ({"season": "1999", "track": "SAR", "since": "soon"}, DATES[2:]),
    ],
)
def test_the_filter_defaults_to_the_last_twelve_months(tmp_path, query, expected_dates):
    repository = build_repository(tmp_path)
    race_filter = FilterBar("test").parse_filter(PageContext(CIRCUIT, "metric", {}, query, repository))
    assert race_filter.select_races(repository, CIRCUIT)["date"].tolist() == expected_dates
