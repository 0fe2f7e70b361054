from urllib.parse import parse_qsl, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.dashboard.components import charts, formatters, race_labels, urls
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import PageDefinition, RouteTable

NAMES = st.text(st.characters(codec="utf-8") | st.sampled_from(",%/?#&+"), min_size=1).filter(
    lambda name: name == name.strip()
)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [
        (formatters.format_race_time(101.55), "1:41.55"),
        (formatters.format_race_time(59.999), "1:00.00"),
        (formatters.format_race_time(-0.001), "0.00"),
        (formatters.format_odds(5), "5.0-1"),
        (formatters.format_odds(0.05), "0.05-1"),
        (formatters.format_place(12), "12th"),
        (formatters.format_place(22), "22nd"),
        (formatters.format_signed(-0.01), "0.0"),
        (formatters.format_number(float("nan")), "–"),
        (formatters.format_distance(6.5 * 201.168, "imperial"), "6½f"),
        (formatters.format_distance(8.32 * 201.168, "imperial"), "1m 70y"),
        (formatters.format_distance(1200, "metric"), "1,200 m"),
        (race_labels.format_race_title({"track": "GB46", "number": 1305}), "GB46 13:05"),
    ],
)
def test_values_are_formatted_in_racing_conventions(actual, expected):
    assert actual == expected


@given(NAMES)
def test_any_name_round_trips_through_a_path(name):
    path = urlsplit(urls.build_horse_url(name, "Hong Kong")).path
    page = PageDefinition("/horse/<horse>", "Horse", list)
    assert RouteTable([page]).match_path(path) == (page, {"horse": name})


@given(st.lists(NAMES))
def test_any_list_round_trips_through_a_query(names):
    query = dict(parse_qsl(urlsplit(urls.build_url("/stars", horses=urls.encode_list(names))).query))
    assert PageContext("", "metric", {}, query, None).get_list("horses") == names


def test_figure_text_is_escaped():
    figure = charts.build_figure(
        [{"y": ["<b>A</b>"], "hovertemplate": "<b>%{y}</b>"}], title={"text": "A & B"}
    )
    assert figure["data"] == [{"y": ["&lt;b&gt;A&lt;/b&gt;"], "hovertemplate": "<b>%{y}</b>"}]
    assert figure["layout"]["title"]["text"] == "A &amp; B"
