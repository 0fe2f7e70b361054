"""The leaderboard grid, for jockeys, horses or horse-jockey pairs."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import urlencode

from horace.core.jockeys.leaderboard import SUBJECT_KEYS
from horace.core.jockeys.scores import SCORES
from horace.core.queries.leaderboard import LeaderboardQuery, has_score, is_mostly_scored, load_leaderboard
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import build_empty_state
from horace.dashboard.components.filter_bar import describe_filter
from horace.dashboard.components.formatters import format_count, format_number, format_percent, format_signed
from horace.dashboard.components.grid import GridColumn, build_name_column
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.components.urls import build_export_url, build_profile_url
from horace.dashboard.panels.jockeys.score_columns import (
    INTERVAL_COLUMN,
    RIDES_COLUMN,
    WINS_COLUMN,
    build_score_column,
)
from horace.dashboard.routing.page_context import PageContext

_COMPANION_KEYS = {"daefp_scaled": "move", "rating": "rating_low"}  # displayed beside each score
_RANK_COLUMN = GridColumn("rank", "#", format_number)
_MOVE_COLUMN = GridColumn(
    "move",
    "Move",
    lambda rank_change: format_signed(rank_change, 0) if rank_change else "",
    "Places gained by the decay: the rank by aEFP less the rank by scaled DaEFP.",
    css_class=lambda row: "good" if row["move"] > 0 else "bad" if row["move"] < 0 else "muted",
)
_SCORED_RIDES_COLUMN = GridColumn("aefp_rides", "With EFP", format_number, "The rides behind aEFP and DaEFP.")
_STYLE_BIAS_NOTE = "aEFP and DaEFP favour those in front."
_STYLE_COLUMN = GridColumn("style", "Style", tooltip=f"Where it usually is early on. {_STYLE_BIAS_NOTE}")
_IN_FRONT_COLUMN = GridColumn(
    "in_front",
    "In front early",
    format_percent,
    f"The share of rides on or near the early lead. {_STYLE_BIAS_NOTE}",
)


def _load_content(
    context: PageContext,
    of: str,
    filters: dict[str, Any],
    estimate: str,
    rank: str,
    min_rides: Any,
    decay: float,
) -> GridContent:
    min_rides = (
        max(1, int(min_rides)) if isinstance(min_rides, int | float) else None
    )  # an empty input sends ""
    query = LeaderboardQuery(of, RaceFilter.from_mapping(filters), estimate, rank, min_rides, decay)
    leaderboard = load_leaderboard(context.repository, context.circuit, query)
    table, score = leaderboard.table, SCORES[leaderboard.score]
    threshold = f"at least {format_count(leaderboard.min_rides, 'ride')}"
    caption = (
        f"{format_count(len(table), query.subject.removesuffix('s'))} with {threshold} in "
        f"{describe_filter(context, query.race_filter)}, "
        f"ranked by {_get_label(leaderboard.score, estimate)} · {score.explanation}"
    )
    empty_state = None
    if leaderboard.lacks_horse_names:
        empty_state = build_empty_state(
            "These results don't name the horses.", "For New York, load horse_ids.csv as well."
        )
    elif table.empty:
        empty_state = build_empty_state(
            f"None has {threshold} with this score here.", "Lower the minimum, or clear a filter."
        )
    ranking = {"rank": leaderboard.score, "min": leaderboard.min_rides, "estimate": estimate, "decay": decay}
    download_url = build_export_url(query.subject, context, **query.race_filter.to_query(), **ranking)
    return GridContent(
        table, _build_columns(context, query, leaderboard.score), caption, empty_state, download_url
    )


LEADERBOARD_GRID = PagedGrid("jockeys-grid", _load_content)


def _get_label(score: str, estimate: str) -> str:
    is_energy_score = estimate == "efp_energy" and "aefp" in score
    return f"{'Energy ' * is_energy_score}{SCORES[score].label}"


def _build_columns(context: PageContext, query: LeaderboardQuery, ranking_score: str) -> list[GridColumn]:
    repository, circuit, subject = context.repository, context.circuit, query.subject
    keys = SUBJECT_KEYS[subject]

    def build_name_url(key: str, name: str | None, circuit: str) -> str | None:
        url = build_profile_url(key, name, circuit)
        filters = urlencode(query.race_filter.to_query())  # including a default that the address omits
        return f"{url}&{filters}" if url and filters and key == "jockey" else url

    def build_available_columns(*scores: str) -> list[GridColumn]:
        return [
            build_score_column(score, context.units)
            for score in scores
            if has_score(repository, circuit, score)
        ]

    name_columns = [build_name_column(key, partial(build_name_url, key), circuit) for key in keys]
    if efp_columns := build_available_columns("daefp_scaled", "aefp"):
        efp_columns = [
            replace(column, title=_get_label(column.key, query.estimate)) for column in efp_columns
        ]
        style_column = _IN_FRONT_COLUMN if subject == "jockeys" else _STYLE_COLUMN
        efp_columns = [efp_columns[0], _MOVE_COLUMN, efp_columns[1], style_column]
    rating_columns = build_available_columns("rating") if "jockey" in keys else []
    if rating_columns:
        rating_columns.append(INTERVAL_COLUMN)
    result_columns = build_available_columns("rivals_beaten", "a_e")
    if is_mostly_scored(repository, circuit):
        score_columns = [*efp_columns, RIDES_COLUMN, WINS_COLUMN, *rating_columns, *result_columns]
    else:
        score_columns = [*rating_columns, RIDES_COLUMN, WINS_COLUMN, *result_columns]
        if efp_columns:
            score_columns += [_SCORED_RIDES_COLUMN, *efp_columns]
    score_columns += build_available_columns("ground_saved_m")
    # The ranking score comes first, so that it is visible on a phone.
    companion_key = _COMPANION_KEYS.get(ranking_score)
    score_columns.sort(key=lambda column: (column.key != ranking_score, column.key != companion_key))
    if len(name_columns) > 1:  # two names fill a phone's width
        return [_RANK_COLUMN, score_columns[0], *name_columns, *score_columns[1:]]
    return [_RANK_COLUMN, *name_columns, *score_columns]
