"""The panels that list tracking faults and finishing-order mismatches."""

from dash import html

from horace.core.queries import data_quality
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import build_empty_state, build_stack, build_tooltip_term
from horace.dashboard.components.grid import (
    GridColumn,
    build_cloth_column,
    build_name_column,
    drop_empty_columns,
)
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.components.race_labels import build_race_columns
from horace.dashboard.routing.page_context import PageContext

FAULT_TOOLTIPS = {
    "frozen": "The sensor repeated one position. Those points are replaced from their neighbours.",
    "spike": "A position that no horse could have reached. It is replaced from its neighbours.",
    "gap": "Frames were missing, and are bridged.",
    "signal lost": "The tracking stops for good. The runner keeps its result, and gets no figure after that.",
    "recording ends early": "The recording stops before this runner reaches the wire, so it has no time.",
    "not tracked": "Others in the race were tracked and this runner was not. It keeps its result.",
    "ran loose": "It ran on without its rider. From then on it is left out of the race.",
    "pulled up": "It stopped racing. It counts as a start, and is left out of training and ratings.",
    "call missing": "It has no time, place or margin at one of the calls.",
}


def build_repairs_panel(context: PageContext, race_filter: RaceFilter) -> html.Div:
    repository, circuit = context.repository, context.circuit
    ride_count = data_quality.load_quality_summary(repository, circuit, race_filter).faulty_ride_count
    if not ride_count:
        return build_empty_state(
            "No ride here has a fault.", "Frozen points, spikes, gaps and lost signals are listed here."
        )
    fault_counts = [
        html.Span(
            [
                build_tooltip_term(formatters.capitalize_first(fault), FAULT_TOOLTIPS.get(fault, fault)),
                f" {count:,}",
            ]
        )
        for fault, count in data_quality.count_faults(repository, circuit, race_filter).items()
    ]
    grid = REPAIRS_GRID.build_grid(context, filters=race_filter.to_query())
    return build_stack(html.Div(fault_counts, className="fault-counts"), grid)


def _load_repairs(context: PageContext, filters: dict[str, str]) -> GridContent:
    circuit = context.circuit
    columns = [
        *build_race_columns(circuit),
        build_cloth_column(),
        build_name_column("horse", urls.build_horse_url, circuit),
        build_name_column("jockey", urls.build_jockey_url, circuit),
        GridColumn("faults", "Fault", formatters.capitalize_first),
    ]
    rides = data_quality.load_named_faulty_rides(
        context.repository, circuit, RaceFilter.from_mapping(filters)
    )
    return GridContent(rides, drop_empty_columns(rides, columns), formatters.format_count(len(rides), "ride"))


def build_order_panel(context: PageContext, race_filter: RaceFilter) -> html.Div:
    summary = data_quality.load_quality_summary(context.repository, context.circuit, race_filter)
    if not summary.compared_race_count:
        return build_empty_state(
            "There is no order to compare.", "It needs a race with both tracking and an official result."
        )
    if not summary.mismatched_race_count:
        return build_empty_state(
            "The running agrees with every official result.",
            f"{formatters.format_count(summary.compared_race_count, 'race')} compared.",
        )
    return ORDER_GRID.build_grid(context, filters=race_filter.to_query())


def _load_order_mismatches(context: PageContext, filters: dict[str, str]) -> GridContent:
    races = data_quality.load_order_mismatches(
        context.repository, context.circuit, RaceFilter.from_mapping(filters)
    )
    columns = [*build_race_columns(context.circuit), *_ORDER_COLUMNS]
    return GridContent(races, columns, formatters.format_count(len(races), "race"))


REPAIRS_GRID = PagedGrid("data-repairs", _load_repairs)
ORDER_GRID = PagedGrid("data-order", _load_order_mismatches)
_ORDER_COLUMNS = [
    GridColumn(
        "official", "Judge's order", tooltip="At the wire, before any disqualification. Scores use this one."
    ),
    GridColumn("tracked", "Tracked order"),
    GridColumn(
        "seconds",
        "Largest difference (s)",
        lambda seconds: formatters.format_number(seconds, 3),
        "A few hundredths is a photo finish that the sensors cannot split. Much more suggests swapped tags.",
    ),
]
