"""The grid of every ride of one jockey."""

from typing import Any

from horace.core.queries.jockeys import load_ride_list
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.form_columns import RESULT_COLUMN
from horace.dashboard.components.grid import GridColumn, build_name_column, drop_empty_columns
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.panels.jockeys.score_columns import build_score_column
from horace.dashboard.routing.page_context import PageContext


def _load_content(context: PageContext, filters: dict[str, Any]) -> GridContent:
    jockey, race_filter = context.path["jockey"], RaceFilter.from_mapping(filters)
    rides = load_ride_list(context.repository, context.circuit, race_filter, jockey)
    columns = [
        *race_labels.build_race_columns(context.circuit),
        build_name_column("horse", urls.build_horse_url, context.circuit),
        RESULT_COLUMN,
        GridColumn("odds", "Odds", formatters.format_odds),
        race_labels.build_distance_column(context.units),
        GridColumn("surface", "Surface", formatters.capitalize_first),
        GridColumn("going", "Going", formatters.capitalize_first),
        build_score_column("aefp", context.units),
    ]
    download_url = urls.build_export_url("rides", context, jockey=jockey, **race_filter.to_query())
    return GridContent(rides, drop_empty_columns(rides, columns), download_url=download_url)


RIDES_GRID = PagedGrid("jockey-rides", _load_content, page_size=15)
