import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from horace.core.errors import NotFoundError
from horace.core.queries.forecast_cards import load_forecast_races, load_forecast_runners
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets
from horace.dashboard.pages.forecast import build_layout
from horace.dashboard.panels.forecast import backtest_summary, price_table, race_forecast, race_picker
from horace.dashboard.routing.page_context import PageContext

CIRCUIT = "Simulated"


def test_the_next_card_is_repriced_by_typed_prices_and_scratchings(season, season_cache, open_page):
    runners = load_forecast_runners(
        SnapshotRepository(Cache(season_cache).load_latest()), CIRCUIT, season.cases["future"]
    )
    first, second, *others = runners["program_number"]
    page = open_page(season_cache, f"/forecast?prices={second}:")
    rows = page.locator("#forecast-field tbody tr")
    first_row = rows.filter(has=page.get_by_label(f"Scratch No. {first}", exact=True))
    first_price, second_price = (page.get_by_label(f"Price of No. {n}", exact=True) for n in (first, second))
    expect(rows).to_have_count(len(runners))
    expect(first_row).to_contain_text(f"{runners['win_probability'][0]:.1%}")
    expect(page.locator("#forecast-field")).not_to_contain_text("Finish")

    for number in others:
        page.get_by_label(f"Scratch No. {number}", exact=True).check()
    first_price.fill("5/2")
    second_price.fill("four")
    expect(page.locator("#forecast-status")).to_contain_text(f"Can't read the price of No. {second}")
    ratio = runners["win_probability"][0] / runners["win_probability"][1]
    expect(first_row).to_contain_text(f"{ratio / (1 + ratio):.1%}")
    second_price.fill("4-1")
    ratio = ratio ** runners["blend_model_weight"][0] * (5 / 3.5) ** runners["blend_market_weight"][0]
    expect(first_row).to_contain_text(f"{ratio / (1 + ratio):.1%}")
    expect(page).to_have_url(re.compile("4-1"))
    page.reload()
    expect(first_price).to_have_value("5/2")
    expect(first_row).to_contain_text(f"{ratio / (1 + ratio):.1%}")

    page.locator("#forecast-runner").click()
    page.get_by_role("option").last.click()
    expect(page).to_have_url(re.compile(f"runner={others[-1]}"))

    page.get_by_role("link", name="Earlier").click()
    expect(page.locator("#forecast-field")).to_contain_text("1st")
    page.get_by_label("Race day").click()
    page.locator(".mantine-DatePickerInput-day:enabled").last.click()
    expect(page.locator("#forecast-field")).not_to_contain_text("Finish")


def test_the_backtest_shows_returns_only_where_there_are_prices(season_cache, open_page):
    scores = datasets.FORECAST_RACES.read_table(Cache(season_cache).load_latest(), CIRCUIT).dropna(
        subset="log_loss/market"
    )
    page = open_page(season_cache, "/forecast")
    page.get_by_role("tab", name="Backtest").click()
    expect(page.locator(".stats")).to_contain_text(f"{scores['log_loss/strength'].mean():.3f}")
    expect(page.locator("#forecast-backtest")).to_contain_text("These odds are simulated")
    expect(page.locator("#forecast-backtest")).to_contain_text("Too few earlier races to learn from: ")
    expect(page.locator(".scatterlayer .trace")).to_have_count(4)
    page.locator("#forecast-bet").click()
    page.get_by_role("option", name="Place").click()
    expect(page.locator("#forecast-backtest")).to_contain_text("These races have no place dividends")


def test_the_query_selects_a_race_or_raises_not_found(season_cache):
    repository = SnapshotRepository(Cache(season_cache).load_latest())

    def build_context(**query):
        return PageContext(CIRCUIT, "imperial", {}, query, repository)

    races = load_forecast_races(repository, CIRCUIT)
    assert race_picker.select_race(build_context(race=races["race_id"][3]))["race_id"] == races["race_id"][3]
    assert race_picker.select_race(build_context(date="1900-01-01"))["race_id"] == races["race_id"][0]
    assert race_picker.select_race(build_context(date="2999-01-01"))["date"] == races["date"].max()
    assert "Widen the filters" in str(
        build_layout(build_context(view="backtest", since="2999-01-01", top="9"))
    )
    with pytest.raises(NotFoundError, match="Forecasts begin on"):
        build_layout(build_context(race="SIM-1900-01-01-1"))


def test_a_feature_value_is_formatted_with_its_direction_and_units():
    feature = "carried_weight"
    assert (
        race_forecast.format_feature_value(feature, -2, "imperial")
        == "Weight carried (lb): 4.41 below this field's average"
    )
    assert (
        race_forecast.format_feature_value("days_since_last_run", 21.0, "metric")
        == "Days since its last run: 21"
    )
    assert (
        race_forecast.format_feature_value(feature, np.nan, "metric") == "Weight carried (kg): none on record"
    )


@pytest.mark.parametrize(
    ("mean", "low", "expected"),
    [
        (0.85, 0.8, "does not beat the takeout"),
        (1.2, 0.9, "may be luck"),
        (1.2, np.nan, "may be luck"),
        (1.2, 1.05, "has beaten the takeout"),
        (np.nan, np.nan, "no odds"),
    ],
)
def test_beating_the_takeout_needs_a_lower_bound_above_one(mean, low, expected):
    score_names = [f"win_return/{picker}/1" for picker in ("strength", "profit", "value")]
    scores = pd.DataFrame({"mean": [mean - 0.1, mean, np.nan], "low": [0.7, low, np.nan]}, score_names)
    assert expected in backtest_summary.format_conclusion(scores.assign(high=2, races=500), simulated=False)


@pytest.mark.parametrize(
    ("text", "expected"), [("5/2", 2.5), ("4-1", 4), ("evens", 1), (" 5.2-1 ", 5.2), ("3", 3)]
)
def test_a_typed_price_is_odds_to_one(text, expected):
    assert price_table.parse_price(text) == expected


@pytest.mark.parametrize("text", ["0", "-3", "5/0", "soon", "10000", "nan"])
def test_an_impossible_price_is_rejected(text):
    with pytest.raises(ValueError, match=r"[Oo]dds"):
        price_table.parse_price(text)


@pytest.mark.parametrize(("low", "expected_count"), [(1.05, 1), (0.95, 0)])
def test_value_is_highlighted_only_if_the_backtest_supports_it(
    season, season_cache, monkeypatch, low, expected_count
):
    repository, race_id = SnapshotRepository(Cache(season_cache).load_latest()), season.cases["future"]
    runners = load_forecast_runners(repository, CIRCUIT, race_id).head(2)
    runners = runners.assign(
        entry=None, odds=0.9, win_probability=[0.8, 0.2], blend_model_weight=1.0, blend_market_weight=1.0
    )
    estimate = pd.Series({"mean": 1.2, "low": low, "high": 1.4, "count": 500})
    monkeypatch.setattr(price_table, "load_value_bet_estimate", lambda *_: estimate)
    table = price_table.build_price_table(
        PageContext(CIRCUIT, "metric", {}, {}, repository), runners, race_id
    )
    assert str(table).count("Value ") == expected_count
    assert ("No price is marked" in backtest_summary.format_value_bet_conclusion(estimate)) != expected_count
