"""The controls for a `RaceFilter`: track, surface, distance, going, season and dates."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import Input, Output, dcc, html

from horace.core.queries.race_filter import (
    FILTER_KEYS,
    RaceFilter,
    compute_distance_keys,
    get_recent_start_date,
)
from horace.core.queries.repository import SnapshotRepository, cached_query, list_years
from horace.dashboard.components import formatters
from horace.dashboard.components.elements import build_control_row
from horace.dashboard.components.race_labels import format_track
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext

_DISTANCE_PRESETS = {"sprint": "Sprints (under a mile)", "route": "Routes (a mile or more)"}
_DATE_LABELS = {"since": "From", "until": "To"}


def build_distance_options(races: pd.DataFrame, units: str) -> dict[str, str]:
    """Return the label of each distance in `races` by its filter value, shortest first."""
    keys = compute_distance_keys(races.drop_duplicates("distance_m").sort_values("distance_m"))
    return {metres: formatters.format_distance(int(metres), units) for metres in keys}


@cached_query
def _load_filter_options(
    repository: SnapshotRepository, circuit: str, units: str
) -> dict[str, dict[str, str]]:
    """Return each drop-down's labels by value. `season` has none until the circuit spans over a year."""
    races = repository.load_races(circuit)
    goings = races.sort_values(["softness", "going"])["going"].dropna().unique()
    surfaces = sorted(races["surface"].dropna().unique())
    years = {year: year for year in reversed(list_years(races))}
    has_history = races["date"].min() < get_recent_start_date(repository, circuit)
    return {
        "season": {"recent": "Last 12 months", "all": "All", **years} if has_history else {},
        "track": {track: format_track(track) for track in sorted(races["track"].unique())},
        "surface": {surface: formatters.capitalize_first(surface) for surface in surfaces},
        "distance": _DISTANCE_PRESETS | build_distance_options(races, units),
        "going": {going: formatters.capitalize_first(going) for going in goings},
    }


def describe_filter(context: PageContext, race_filter: RaceFilter) -> str:
    """Return the races that a result covers, as "all races" or "turf routes at BEL in 2019"."""
    distance = race_filter.distance
    noun = f"{distance}s" if distance in _DISTANCE_PRESETS else "races"
    phrases = [
        race_filter.surface,
        noun,
        distance.isdecimal() and f"over {formatters.format_distance(int(distance), context.units)}",
        race_filter.track and f"at {format_track(race_filter.track)}",
        race_filter.going and f"on {race_filter.going} going",
        race_filter.season and f"in {race_filter.season.replace('recent', 'the last 12 months')}",
        race_filter.since and f"from {formatters.format_date(race_filter.since)}",
        race_filter.until and f"to {formatters.format_date(race_filter.until)}",
    ]
    return " ".join(phrase for phrase in phrases if phrase) if race_filter else "all races"


class FilterBar:
    """One page's filter controls. The value of `input` is the argument for `RaceFilter.from_mapping`."""

    def __init__(self, id_prefix: str, keys: Sequence[str] = FILTER_KEYS, season: str = "recent") -> None:
        """`keys` are the `RaceFilter` fields that get a control. `season` is the default: recent or all."""
        self._default_season = season
        self._control_ids = {key: f"{id_prefix}-{key}" for key in keys}
        self._store_id = f"{id_prefix}-filter"
        self.input = Input(self._store_id, "data")

    def register_callbacks(self, registry: CallbackRegistry) -> None:
        """Copy the controls' values to `input` and to the URL's query parameters."""
        registry.add_clientside_callback(
            f"(...values) => horace.storeFilters({json.dumps(self._control_ids)}, values)",
            Output(self._store_id, "data"),
            *(Input(element_id, "value") for element_id in self._control_ids.values()),
            prevent_initial_call=True,
        )

    def parse_filter(self, context: PageContext) -> RaceFilter:
        """Parse the query parameters. A value that the circuit lacks is ignored, with a notice."""
        options = _load_filter_options(context.repository, context.circuit, context.units)
        values = {
            key: context.get_date(key) if key in _DATE_LABELS else context.get_choice(key, options[key])
            for key in self._control_ids
            if key != "season"
        }
        if "season" in self._control_ids:
            has_dates = any(values.get(key) for key in _DATE_LABELS)
            default_season = "all" if has_dates else self._default_season
            season = context.get_choice("season", options["season"] or ("all", "recent"), default_season)
            values["season"] = season if options["season"] else ""
        return RaceFilter.from_mapping(values)

    def build_controls(self, context: PageContext, *after: Any, before: Sequence[Any] = ()) -> html.Div:
        """Return a row of the filter controls, between the page's own controls `before` and `after`."""
        values = asdict(self.parse_filter(context))
        keys = sorted(self._control_ids, key=lambda key: key != "season")  # it has a default, so it leads
        controls = [self._build_control(context, key, values[key] or None) for key in keys]
        return build_control_row(dcc.Store(id=self._store_id, data=values), *before, *controls, *after)

    def _build_control(self, context: PageContext, key: str, value: str | None) -> Any:
        properties: dict[str, Any] = {
            "id": self._control_ids[key],
            "value": value,
            "clearable": True,
            "clearButtonProps": {"aria-label": f"Clear {key}"},
        }
        if key in _DATE_LABELS:
            dates = context.repository.load_races(context.circuit)["date"]
            return dmc.DateInput(
                label=_DATE_LABELS[key],
                placeholder="Any",
                minDate=dates.min(),
                maxDate=dates.max(),
                valueFormat="D MMM YYYY",
                **properties,
            )
        options = _load_filter_options(context.repository, context.circuit, context.units)[key]
        if key == "season":
            return build_select(
                "Season",
                options,
                id=self._control_ids[key],
                value=(value or "all") if options else None,
                display=None if options else "none",
            )
        return build_select(key.capitalize(), options, placeholder="Any", disabled=not options, **properties)


def build_select(label: str, options: dict[str, str], **properties: Any) -> dmc.Select:
    """Return a drop-down. `options` maps each value to its label, and `properties` go to `dmc.Select`."""
    items: Any = [{"value": value, "label": text} for value, text in options.items()]
    return dmc.Select(
        label=label,
        data=items,
        allowDeselect=False,
        comboboxProps={"width": "max-content", "position": "bottom-start", "keepMounted": False},
        **properties,
    )
