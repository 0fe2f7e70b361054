"""Selection of the forecast page's race from the URL, and navigation to the other races."""

from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from horace.core.errors import NotFoundError
from horace.core.queries.forecast_cards import find_default_race_id, load_forecast_races, load_race_row
from horace.dashboard.components.formatters import format_date
from horace.dashboard.components.urls import build_url
from horace.dashboard.routing.page_context import PageContext


def select_race(context: PageContext) -> dict[str, Any]:
    """Return the row of the race in the `race` query parameter, or of the default race for `date`.

    Raises `NotFoundError` if the race has no forecast.
    """
    repository, circuit = context.repository, context.circuit
    races = load_forecast_races(repository, circuit)
    race_id = context.get_text("race") or find_default_race_id(races, context.get_date("date"))
    if not (races["race_id"] == race_id).any():
        raise NotFoundError(
            f"{circuit} has no forecast for {race_id}. Forecasts begin on "
            f"{format_date(races['date'].iloc[0])}, once there are earlier races to learn from."
        )
    return load_race_row(repository, circuit, race_id)


def build_race_picker(context: PageContext, race: dict[str, Any]) -> html.Div:
    races = load_forecast_races(context.repository, context.circuit)
    dates = races["date"]

    def build_date_link(label: str, date: Any) -> html.A | None:
        return (
            None if pd.isna(date) else html.A(label, href=build_url("/forecast", context.circuit, date=date))
        )

    def build_race_link(row: Any) -> html.A:
        attributes: dict[str, Any] = {"aria-current": "true"} if row.race_id == race["race_id"] else {}
        url = build_url("/forecast", context.circuit, race=row.race_id)
        return html.A(f"{row.track} {row.number}", href=url, **attributes)

    date_picker = dmc.DatePickerInput(
        id="forecast-date",
        value=race["date"],
        minDate=dates.iloc[0],
        maxDate=dates.iloc[-1],
        valueFormat="D MMM YYYY",
        **{"aria-label": f"Race day: {format_date(race['date'])}"},
    )
    date_controls = [
        build_date_link("‹ Earlier", dates[dates < race["date"]].max()),
        date_picker,
        build_date_link("Later ›", dates[dates > race["date"]].min()),
    ]
    race_links = [build_race_link(row) for row in races[dates == race["date"]].itertuples()]
    return html.Div(
        [html.Div(date_controls), html.Nav(race_links, className="forecast-choices")],
        className="forecast-picker",
    )
