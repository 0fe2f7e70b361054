"""A jockey's headline scores, percentile bars and head-to-head records."""

from itertools import combinations

import pandas as pd
from dash import html

from horace.core.jockeys.profile import compute_percentile
from horace.core.jockeys.scores import RIDING_METRICS, SCORES
from horace.core.queries.careers import load_careers, load_rating_gap
from horace.core.queries.jockeys import load_head_to_head_counts
from horace.core.queries.race_filter import RaceFilter
from horace.dashboard.components.elements import (
    build_card,
    build_stat_row,
    build_stat_tile,
    build_tooltip_term,
)
from horace.dashboard.components.filter_bar import describe_filter
from horace.dashboard.components.formatters import format_count, format_percent
from horace.dashboard.panels.jockeys.score_columns import (
    WINS_COLUMN,
    format_score,
    format_score_interval,
    get_score_unit,
)
from horace.dashboard.routing.page_context import PageContext

_PERCENTILE_SCORES = ("rating", "aefp", "daefp_scaled", *RIDING_METRICS)


def build_headline_stats(context: PageContext, race_filter: RaceFilter, jockey: str) -> html.Div:
    careers = load_careers(context.repository, context.circuit, race_filter)
    career = careers[careers["jockey"] == jockey].iloc[0]
    details = {
        "rating": f"90%: {format_score_interval(career)}",
        "aefp": format_count(int(career["aefp_rides"]), "ride"),
        "daefp_scaled": "at the default decay",
        "a_e": f"90%: {format_score_interval(career, 'a_e')}",
    }
    score_tiles = [
        build_stat_tile(
            SCORES[score].label,
            format_score(score, career[score], context.units),
            detail,
            SCORES[score].explanation,
        )
        for score, detail in details.items()
        if pd.notna(career[score])
    ]
    win_rate = f"{format_percent(career['win_rate'])} of {format_count(int(career['rides']), 'ride')}"
    return build_stat_row(
        *score_tiles,
        build_stat_tile("Wins", WINS_COLUMN.format(career["wins"]), win_rate),
        build_stat_tile(
            "Rivals beaten", format_score("rivals_beaten", career["rivals_beaten"], context.units)
        ),
    )


def build_percentiles_card(
    context: PageContext, race_filter: RaceFilter, jockey: str, title: object = "Among the regular riders"
) -> html.Section:
    careers = load_careers(context.repository, context.circuit, race_filter)
    career = careers[careers["jockey"] == jockey].iloc[0]
    scores = [score for score in _PERCENTILE_SCORES if pd.notna(career[score])]
    cells = [cell for score in scores for cell in _build_percentile_row(context, careers, career, score)]
    missing_note = None
    if "ground_saved_m" not in scores:
        requirement = "tracking" if "aefp" in scores else "tracking, and EFP needs that or sectional times"
        missing_note = html.P(f"Ground saved, the break and drafting need {requirement}.", className="note")
    note = (
        f"Percentiles in {describe_filter(context, race_filter)}: higher is better. "
        "The band is the 90% interval, and grey can't be told from the middle."
    )
    return build_card(title, html.Div(cells, className="percentiles"), missing_note, note=note)


def _build_percentile_row(
    context: PageContext, careers: pd.DataFrame, career: pd.Series, score: str
) -> list[html.Div]:
    if percentiles := compute_percentile(careers, career, score):
        low, estimate, high = percentiles
        band = html.Span(className="band", style={"left": f"{low}%", "width": f"{high - low}%"})
        dot = html.Span(html.Span(f"{estimate:.0f}"), className="dot", style={"left": f"{estimate}%"})
        css_class = "good" if low > 50 else "bad" if high < 50 else "muted"
        bar = html.Div([band, dot], className=f"track {css_class}")
    else:
        bar = html.Div("Too few rides to rank", className="note")
    value = f"{format_score(score, career[score], context.units)} {get_score_unit(score, context.units)[0]}"
    ride_count = int(career.get(f"{score}_rides", career["rides"]))
    return [
        html.Div(build_tooltip_term(SCORES[score].label, SCORES[score].explanation)),
        bar,
        html.Div(value, className="amount"),
        html.Div(format_count(ride_count, "ride"), className="note amount"),
    ]


def build_head_to_head_card(
    context: PageContext, race_filter: RaceFilter, jockeys: list[str]
) -> html.Section:
    comparisons = [
        html.Div(
            [
                html.Strong(_format_rating_gap(context, race_filter, *pair)),
                html.P(_format_head_to_head(context, race_filter, *pair), className="lede"),
            ]
        )
        for pair in combinations(jockeys, 2)
    ]
    return build_card(
        f"Head to head in {describe_filter(context, race_filter)}", html.Div(comparisons, className="stack")
    )


def _format_rating_gap(context: PageContext, race_filter: RaceFilter, first: str, second: str) -> str:
    gap, margin_of_error = load_rating_gap(context.repository, context.circuit, race_filter, first, second)
    if pd.isna(gap):
        return f"{first} and {second} don't both have a rating."
    difference = f"{abs(gap):.1f} ± {margin_of_error:.1f} points"
    if abs(gap) <= margin_of_error:
        return f"These races can't separate {first} and {second}: their ratings differ by {difference}."
    better, worse = (first, second) if gap > 0 else (second, first)
    return f"{better} rates above {worse}, by {difference}."


def _format_head_to_head(context: PageContext, race_filter: RaceFilter, first: str, second: str) -> str:
    counts = load_head_to_head_counts(context.repository, context.circuit, race_filter, first, second)
    if not counts["races"]:
        return "They have not finished a race together."
    finishes, prices = (
        f"{first} {predicate} in {counts[f'first_{key}']:,} and {second} in {counts[f'second_{key}']:,}."
        for key, predicate in (("ahead", "finished ahead"), ("shorter", "had the shorter price"))
    )
    has_prices = counts["first_shorter"] + counts["second_shorter"] > 0
    return f"In {format_count(counts['races'], 'race')} together, {finishes} {prices if has_prices else ''}"
