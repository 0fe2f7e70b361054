"""The query page's controls. Each has a pattern-matching id whose `key` is its URL query key."""

import math
from typing import Any

import dash_mantine_components as dmc
import pandas as pd
from dash import html

from horace.core.domain.user_columns import USER_PREFIX
from horace.core.form.start_filter import RANGE_BANDS, StartFilter, is_range_key
from horace.core.queries.start_table import load_filter_keys, load_start_table
from horace.dashboard.components.elements import build_control_row
from horace.dashboard.panels.query.parameters import KEY_LABELS, format_key, format_value
from horace.dashboard.routing.page_context import PageContext

CONTROL_TYPE = "query-control"
MAX_GROUP_KEYS = 2
MAX_VISIBLE_OPTIONS = 100
_MAIN_KEYS = ("track", "course", "distance", "draw", "style")
_USER_COLUMN_WARNING = (
    "Your own columns. Nothing says when their values were known: one that was recorded after the race "
    "gives a profit that no bet could have made."
)


def parse_group_keys(context: PageContext) -> tuple[str, ...]:
    available_keys = load_filter_keys(context.repository, context.circuit)
    return tuple(key for key in dict.fromkeys(context.get_list("by")) if key in available_keys)[
        :MAX_GROUP_KEYS
    ]


def build_controls(context: PageContext, start_filter: StartFilter) -> list[Any]:
    """A key gets a control if the circuit has a value for it, or if `start_filter` has a condition on it."""
    starts = load_start_table(context.repository, context.circuit)
    available_keys = load_filter_keys(context.repository, context.circuit)
    active_keys = start_filter.list_keys()
    keys = [
        key
        for key in dict.fromkeys([*KEY_LABELS, *available_keys, *active_keys])
        if key in (*available_keys, *active_keys)
    ]
    controls = {key: _build_filter_control(context, starts, start_filter, key) for key in keys}
    group_select = _build_multi_select(
        "by",
        "Group by",
        {key: format_key(key) for key in keys if key in available_keys},
        list(parse_group_keys(context)),
        placeholder="Choose",
        maxValues=MAX_GROUP_KEYS,
    )
    main_controls = [controls.pop(key) for key in _MAIN_KEYS if key in controls]
    user_controls = [controls.pop(key) for key in keys if key.startswith(USER_PREFIX)]
    dates = [
        _build_date_input("since", "From", start_filter.since),
        _build_date_input("until", "To", start_filter.until),
    ]
    details = [
        html.Summary("More filters: going, class, rail, odds, last run, jockey, trainer and dates"),
        build_control_row(*controls.values(), *dates),
    ]
    if user_controls:
        details += [html.P(_USER_COLUMN_WARNING, className="note"), build_control_row(*user_controls)]
    is_open = bool(set(active_keys) - set(_MAIN_KEYS) or start_filter.since or start_filter.until)
    return [build_control_row(*main_controls, group_select), html.Details(details, open=is_open)]


def _build_control_id(key: str) -> dict[str, str]:
    return {"type": CONTROL_TYPE, "key": key}


def _build_filter_control(
    context: PageContext, starts: pd.DataFrame, start_filter: StartFilter, key: str
) -> Any:
    ranges = {name: bounds for name, *bounds in start_filter.ranges}
    if key in RANGE_BANDS or key in ranges or is_range_key(starts, key):
        return _build_range_inputs(key, *ranges.get(key, (-math.inf, math.inf)))
    selected = list(dict(start_filter.categories).get(key, ()))
    values = starts[key].cat.categories.tolist() if key in starts else []
    options = {value: format_value(key, value, context.units) for value in [*values, *selected]}
    return _build_multi_select(key, format_key(key), options, selected, placeholder="Any")


def _build_multi_select(
    key: str, label: str, options: dict[str, str], selected: list[str], **properties: Any
) -> dmc.MultiSelect:
    items: Any = [{"value": value, "label": text} for value, text in options.items()]
    return dmc.MultiSelect(
        id=_build_control_id(key),
        label=label,
        data=items,
        value=selected,
        searchable=True,
        limit=MAX_VISIBLE_OPTIONS,
        comboboxProps={"width": "max-content", "position": "bottom-start", "keepMounted": False},
        **properties,
    )


def _build_range_inputs(key: str, minimum: float, maximum: float) -> html.Fieldset:
    inputs = [
        dmc.NumberInput(
            id=_build_control_id(f"{key}_{end}"),
            value=bound if math.isfinite(bound) else "",
            placeholder=end.capitalize(),
            hideControls=True,
            allowedDecimalSeparators=["."],
            **{"aria-label": f"{format_key(key)}, {end}imum"},
        )
        for end, bound in (("min", minimum), ("max", maximum))
    ]
    return html.Fieldset([html.Legend(format_key(key)), *inputs], className="range")


def _build_date_input(key: str, label: str, date: str) -> dmc.DateInput:
    return dmc.DateInput(
        id=_build_control_id(key),
        label=label,
        value=date or None,
        placeholder="Any",
        valueFormat="D MMM YYYY",
        clearable=True,
        clearButtonProps={"aria-label": f"Clear {label}"},
    )
