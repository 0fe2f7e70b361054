import pytest

from horace.core.queries.locales import Locale
from horace.core.snapshot import Cache
from horace.dashboard.components import formatters, race_labels
from horace.dashboard.routing.active_locale import activate_locale
from horace.precompute.job import run_precompute
from tests.precompute.readers.test_rpscrape import RACE, build_racecard


@pytest.mark.parametrize(
    ("country", "units", "odds", "distances", "weight"),
    [
        ("Britain", "imperial", "11/4 Evens 4/9 100/30 3.4/1", ["1m½f", "1m70y", "1f130y"], "9st 7lb"),
        (
            "United States",
            "imperial",
            "2.8-1 1.0-1 0.44-1 3.3-1 3.4-1",
            ["1 1/16 miles", "1 mile 70 yards", "350 yards"],
            "133 lb",
        ),
        ("Hong Kong", "metric", "3.8 2.0 1.44 4.3 4.4", ["1,710 m", "1,673 m", "320 m"], "133 lb"),
        ("Japan", "metric", "3.8 2.0 1.44 4.3 4.4", ["1,710 m", "1,673 m", "320 m"], "60.3 kg"),
    ],
)
def test_values_are_written_as_the_country_writes_them(country, units, odds, distances, weight):
    with activate_locale(Locale(country)):
        assert " ".join(map(formatters.format_odds, (2.75, 1, 0.44, 10 / 3, 3.37))) == odds
        assert [formatters.format_distance(metres, units) for metres in (1709.9, 1673.4, 320.04)] == distances
        assert formatters.format_weight(60.33, units) == weight


def test_a_locale_lasts_only_while_it_is_active():
    race = {"track": "ST", "number": 3}
    with activate_locale(Locale("Hong Kong", {"ST": "Sha Tin"})):
        assert (race_labels.format_race_title(race), formatters.parse_typed_odds("4.5")) == (
            "Sha Tin race 3",
            3.5,
        )
    assert (race_labels.format_race_title(race), formatters.parse_typed_odds("4.5")) == ("ST race 3", 4.5)


def test_a_circuit_of_racecards_renders_in_its_locale(tmp_path, render_page_json):
    (tmp_path / "card.json").write_text(build_racecard())
    run_precompute(Cache(tmp_path / "cache"), [tmp_path / "card.json"])
    race_page = render_page_json(tmp_path / "cache", f"/race/{RACE}")
    assert "Carlisle 14:05" in race_page and "1m4f hurdle" in race_page
    assert "too few races to test the scores" in render_page_json(tmp_path / "cache", "/model")
