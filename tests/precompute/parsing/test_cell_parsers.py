from datetime import date

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.core.domain import notation
from horace.precompute.parsing import cell_parsers, date_parsers
from horace.precompute.parsing.column_parsers import parse_streamed_column
from horace.precompute.parsing.file_schema import LATITUDE


@pytest.mark.parametrize(
    ("parse", "cell", "value"),
    [
        (cell_parsers.parse_number, "40,671", 40.671),
        (cell_parsers.parse_number, "−73.5", -73.5),
        (cell_parsers.parse_grouped_number, "$1,250,000.50", 1250000.5),
        (cell_parsers.parse_grouped_number, "1.609,3", 1609.3),
        (cell_parsers.parse_grouped_number, "1609.344", 1609.344),
        (cell_parsers.parse_integer, "1.200", 1200),
        (cell_parsers.parse_integer, "7,0", 7),
        (cell_parsers.parse_program_number, "05", "5"),
        (cell_parsers.parse_program_number, "1 a", "1A"),
        (cell_parsers.parse_place, "3rd", 3),
        (cell_parsers.parse_place, "=1", 1),
        (cell_parsers.parse_place, "p/u", cell_parsers.DID_NOT_FINISH),
        (cell_parsers.parse_place, "Scratched", cell_parsers.SCRATCHED),
        (notation.parse_seconds, "1:41,5", 101.5),
        (notation.parse_odds, "5/2", 2.5),
        (notation.parse_odds, "Evens", 1),
        (notation.parse_time_of_day, "1:20 pm", "13:20"),
        (notation.parse_time_of_day, "00420", "04:20"),
        (cell_parsers.parse_track, "Happy Valley/../", "HAPPY_VALLEY"),
    ],
)
def test_a_cell_is_read_as_people_write_it(parse, cell, value):
    assert parse(cell) == value


@pytest.mark.parametrize(
    ("parse", "cell"),
    [
        (cell_parsers.parse_number, "inf"),
        (cell_parsers.parse_number, "40.669.386"),
        (cell_parsers.parse_integer, "2.5"),
        (cell_parsers.parse_place, "won"),
        (notation.parse_time_of_day, "25:00"),
    ],
)
def test_anything_else_is_refused(parse, cell):
    with pytest.raises(ValueError):
        parse(cell)


@given(st.integers(0, 10**9), st.sampled_from([",", ".", " ", "'", ""]))
def test_thousands_may_be_grouped_by_any_mark(value, mark):
    assert cell_parsers.parse_integer(f"{value:,}".replace(",", mark)) == value


@given(
    st.lists(st.floats(-80, 84), min_size=1),
    st.sampled_from(["{}", " {} ", "\u00a0{}"]),
    st.sampled_from(".,"),
)
def test_streamed_numbers_are_exact_however_they_are_written(values, padding, mark):
    values = [round(value, 8) for value in values]
    text = pa.array([padding.format(f"{value:.8f}".replace(".", mark)) for value in values])
    assert parse_streamed_column(text, np.arange(len(values)), "latitude", LATITUDE).tolist() == values


@given(
    st.dates(date(1970, 1, 1), date(2060, 1, 1)),
    st.sampled_from(
        ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%Y-%m-%dT00:00:00Z", "%d %b %Y", "%B %d, %Y", "%d-%b-%Y"]
    ),
)
def test_a_date_that_can_mean_one_day_needs_no_option(day, spelling):
    assert date_parsers.parse_date(day.strftime(spelling)) == day.isoformat()


def test_one_date_in_a_column_settles_the_order_of_the_rest():
    assert date_parsers.build_date_parser(["6/8/2019", "19/4/2019"], None)("6/8/2019") == "2019-08-06"
    assert date_parsers.build_date_parser(["6/8/19", "4/19/19"], "day-first")("6/8/19") == "2019-06-08"


def test_a_spreadsheets_day_number_is_a_date():
    assert date_parsers.parse_date("43624") == "2019-06-08"


@pytest.mark.parametrize("cell", ["June 2019", "2019-02-30", "8", "0001-01-01"])
def test_part_of_a_date_is_never_completed(cell):
    with pytest.raises(ValueError, match="a date such as"):
        date_parsers.parse_date(cell)
