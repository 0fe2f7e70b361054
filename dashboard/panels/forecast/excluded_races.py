"""The races that the backtest left out, and why."""

from dataclasses import asdict
from typing import Any

from horace.core.queries.backtest import load_excluded_races
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import build_card
from horace.dashboard.components.formatters import format_count, format_date
from horace.dashboard.components.grid import GridColumn
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.components.urls import build_race_url
from horace.dashboard.routing.page_context import PageContext

REASON_LABELS = {
    "no_forecast": "Too few earlier races to learn from",
    "no_winner": "No winner on record",
    "no_odds": "A runner has no odds",
}


def _load_content(context: PageContext, filters: dict[str, Any]) -> GridContent:
    races = load_excluded_races(context.repository, context.circuit, RaceFilter.from_mapping(filters))
    columns = [
        GridColumn("race_id", "Race", link=lambda row: build_race_url(row["race_id"])),
        GridColumn("date", "Date", format_date),
        GridColumn("reason", "Reason"),
    ]
    return GridContent(races.assign(reason=races["reason"].map(REASON_LABELS)), columns)


EXCLUDED_RACES_GRID = PagedGrid("forecast-excluded", _load_content, page_size=10)


def build_excluded_races_card(context: PageContext, race_filter: RaceFilter) -> Any:
    """Return None if the backtest has every race that matches `race_filter`."""
    counts = load_excluded_races(context.repository, context.circuit, race_filter)["reason"].value_counts()
    if counts.empty:
        return None
    return build_card(
        f"{format_count(int(counts.sum()), 'race')} left out",
        EXCLUDED_RACES_GRID.build_grid(context, filters=asdict(race_filter)),
        note=" ".join(f"{REASON_LABELS[str(reason)]}: {count:,}." for reason, count in counts.items()),
    )
