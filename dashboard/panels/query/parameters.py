"""A `StartFilter` as URL query parameters, and the labels of its keys and values."""

import math
from typing import Any

from horace.core.domain.user_columns import USER_PREFIX
from horace.core.form.start_filter import CATEGORY_KEYS, RANGE_BANDS, UNKNOWN_GROUP, StartFilter
from horace.core.queries.start_table import load_start_table
from horace.dashboard.components import formatters, race_labels
from horace.dashboard.components.urls import build_url, encode_list
from horace.dashboard.routing.page_context import PageContext

QUERY_PATH = "/query"
KEY_LABELS = {
    "track": "Track",
    "course": "Course",
    "distance": "Distance",
    "going": "Going",
    "race_type": "Class",
    "rail": "Rail",
    "draw": "Draw",
    "style": "Running style before",
    "jockey": "Jockey",
    "trainer": "Trainer",
    "odds": "Odds (to 1)",
    "days_off": "Days off",
    "stall": "Stall",
    "runners": "Field size",
    "last_result": "Last run's result",
    "last_style": "Last run's style",
    "last_lost_lengths": "Last run: lengths lost",
    "last_upgrade_lengths": "Last run: pace upgrade",
    "year": "Year",
}
_VALUE_LABELS = {"Early": "Early (front-runner)", "Inside": "Inside (low)", "Outside": "Outside (high)"}


def format_key(key: str) -> str:
    return KEY_LABELS.get(key) or formatters.capitalize_first(key.removeprefix(USER_PREFIX).replace("_", " "))


def format_value(key: str, value: str, units: str) -> str:
    if value == UNKNOWN_GROUP:
        return value
    match key:
        case "track":
            return race_labels.format_track(value)
        case "distance" if value.isdecimal():
            return formatters.format_distance(float(value), units)
        case "course" | "going" | "race_type":
            return formatters.capitalize_first(value)
        case "style" | "last_style" | "draw":
            return _VALUE_LABELS.get(value, value)
    return value


def parse_filter(context: PageContext) -> StartFilter:
    """Parse `key=a,b`, `key_min`, `key_max`, `since` and `until`.

    A condition on a value or user column that the circuit lacks is kept, and matches no start.
    """
    starts = load_start_table(context.repository, context.circuit)
    user_keys = [key for key in context.query if key.startswith(USER_PREFIX)]
    user_ranges = {key[:-4]: key for key in user_keys if key.endswith(("_min", "_max")) and key not in starts}
    user_categories = [key for key in user_keys if key in starts or key[:-4] not in user_ranges]
    ranges = {
        key: (context.get_number(f"{key}_min", -math.inf), context.get_number(f"{key}_max", math.inf))
        for key in (*RANGE_BANDS, *user_ranges)
    }
    categories = {key: context.get_list(key) for key in (*CATEGORY_KEYS, *user_categories)}
    return StartFilter.from_conditions(
        categories, ranges, context.get_date("since"), context.get_date("until")
    )


def encode_filter(start_filter: StartFilter) -> dict[str, str]:
    """The inverse of `parse_filter`."""
    parameters = {key: encode_list(values) for key, values in start_filter.categories}
    for key, *bounds in start_filter.ranges:
        for end, bound in zip(("min", "max"), bounds, strict=True):
            parameters[f"{key}_{end}"] = f"{bound:.15g}" if math.isfinite(bound) else ""
    parameters |= {"since": start_filter.since, "until": start_filter.until}
    return {key: value for key, value in parameters.items() if value}


def build_query_url(start_filter: StartFilter, circuit: str, **parameters: Any) -> str:
    return build_url(QUERY_PATH, circuit, **encode_filter(start_filter) | parameters)


def format_range(minimum: float, maximum: float) -> str:
    if math.isinf(minimum):
        return f"up to {maximum:g}"
    return f"{minimum:g} or more" if math.isinf(maximum) else f"{minimum:g} to {maximum:g}"


def describe_filter(start_filter: StartFilter, units: str) -> str:
    conditions = [
        f"{format_key(key)}: {' or '.join(format_value(key, value, units) for value in values)}"
        for key, values in start_filter.categories
    ]
    conditions += [f"{format_key(key)}: {format_range(*bounds)}" for key, *bounds in start_filter.ranges]
    dates = {"From": start_filter.since, "To": start_filter.until}
    conditions += [f"{label} {formatters.format_date(date)}" for label, date in dates.items() if date]
    return " · ".join(conditions) or "Every start"
