"""Cards that report the validation tests of the jockey scores, and the ratings' intervals."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.core.jockeys.scores import SCORES
from horace.core.jockeys.significance import (
    ValidationOutcome,
    classify_split_half_test,
    classify_switch_test,
    compare_switch_tests,
)
from horace.core.jockeys.validation import MIN_HALF_RIDES
from horace.core.queries.jockeys import load_rating_fit, load_regular_jockeys, load_validation_results
from horace.dashboard.components import theme
from horace.dashboard.components.charts import build_figure, build_graph
from horace.dashboard.components.elements import build_card, build_empty_state, build_notice
from horace.dashboard.components.formatters import format_count, format_date, format_number
from horace.dashboard.components.grid import GridColumn, Row, build_grid
from horace.dashboard.components.urls import build_jockey_url
from horace.dashboard.panels.jockeys.score_columns import format_score_interval
from horace.dashboard.routing.page_context import PageContext

MAX_PLOTTED_JOCKEYS = 24

_MOUNT_NOTICES = {
    "odds": "These results don't name the horses, so the rating allows for each mount through its odds. The "
    "odds also price the jockey, and that part is estimated, so load the names for a more exact rating.",
    "nothing": "These results have neither horses' names nor odds, so the rating can't allow for the mount.",
}
_OUTCOME_LABELS = {
    ValidationOutcome.INSUFFICIENT_DATA: "Too few",
    ValidationOutcome.NOT_SIGNIFICANT: "Not shown",
    ValidationOutcome.NEGATIVE: "Backwards",
    ValidationOutcome.WEAK: "Roughly",
    ValidationOutcome.POSITIVE: "Yes",
}
_OUTCOME_CSS_CLASSES = {ValidationOutcome.POSITIVE: "good", ValidationOutcome.NEGATIVE: "bad"}
_SWITCH_TEST_CLAUSES = {
    ValidationOutcome.POSITIVE: "results did follow the rating",
    ValidationOutcome.NOT_SIGNIFICANT: "the link between results and the rating can't be told from luck",
    ValidationOutcome.NEGATIVE: "results went against the rating",
}
_MARKER_COLOURS = {1: theme.GOOD, -1: theme.BAD, 0: theme.MUTED}


def build_mount_notice(context: PageContext) -> html.Div | None:
    text = _MOUNT_NOTICES.get(load_rating_fit(context.repository, context.circuit)["mount"])
    return build_notice(text, "About the rating") if text else None


def format_validation_summary(results: pd.DataFrame) -> str:
    """Describe the rating's switch test, and its comparison with the other scores in `results`."""
    results = results.dropna(subset="r").set_index("score")
    if "rating" not in results.index:
        return "Too few named horses have changed jockey to test whether any score follows the rider."
    rating = results.loc["rating"]
    conclusion = _SWITCH_TEST_CLAUSES[classify_switch_test(rating)]
    comparison = compare_switch_tests(rating, results.drop("rating"))
    sentences = [
        f"It does clearly {direction} than {format_count(count, 'other score')}."
        for direction, count in (("better", comparison.better_count), ("worse", comparison.worse_count))
        if count
    ]
    if comparison.tied_count:
        sentences.append(
            f"These races can't separate it from {'the rest' if sentences else 'any other score'}."
        )
    return (
        f"Jockeys were scored on the races before {format_date(rating['date'])}. From then on, in "
        f"{rating['pairs']:,} changes of jockey, {conclusion} (r = {format_number(rating['r'], 3)}, "
        f"standard error {rating['r_error']:.3f}). {' '.join(sentences)}"
    )


def _build_outcome_column(
    key: str, title: str, tooltip: str, classify: Callable[[Row], ValidationOutcome]
) -> GridColumn:
    return GridColumn(
        key,
        title,
        tooltip=tooltip,
        text=lambda row: _OUTCOME_LABELS[classify(row)],
        css_class=lambda row: _OUTCOME_CSS_CLASSES.get(classify(row)),
        left=True,
    )


def _build_validation_columns() -> list[GridColumn]:
    switch_tooltip = (
        "The switch test: when a horse changes jockey, does its result follow the change in score?"
    )
    halves_tooltip = "The split-half test: do alternate race days give a jockey the same score?"
    format_r = partial(format_number, digits=3)
    return [
        GridColumn("score", "Score", lambda score: SCORES[score].label),
        _build_outcome_column("r", "Follows the rider?", switch_tooltip, classify_switch_test),
        GridColumn("r", "r", format_r, "One run is mostly luck, so even a true score has a small r."),
        GridColumn("r_error", "Error", format_r, "The standard error of r."),
        GridColumn(
            "pairs", "Changes", format_number, "Consecutive runs of a horse under two scored jockeys."
        ),
        _build_outcome_column("reliability", "Repeats?", halves_tooltip, classify_split_half_test),
        GridColumn("reliability", "Reliability", partial(format_number, digits=2), "From 0, all luck, to 1."),
        GridColumn("jockeys", "Jockeys", format_number, f"With {MIN_HALF_RIDES} rides in each half."),
    ]


def build_validation_card(context: PageContext) -> html.Section:
    title = "Do the scores measure the jockey?"
    results = load_validation_results(context.repository, context.circuit)
    # A circuit with only racecards has no stored table, and so no columns.
    is_untested = results.reindex(columns=["r", "reliability"]).isna().all(axis=1)
    if is_untested.all():
        return build_card(
            title, build_empty_state("There are too few races to test the scores.", "It takes a few hundred.")
        )
    caption = "Neither test is proof: good jockeys keep getting good horses, and in easier races."
    if is_untested.any():
        untested_labels = ", ".join(SCORES[score].label for score in results["score"][is_untested])
        caption += f" Too few rides to test: {untested_labels}."
    columns = _build_validation_columns()
    grid = build_grid(
        "jockeys-evidence", results[~is_untested], columns, filename="evidence", caption=caption
    )
    return build_card(title, grid, note=format_validation_summary(results))


def build_rating_intervals_card(context: PageContext) -> html.Section | None:
    regulars = load_regular_jockeys(context.repository, context.circuit)
    if regulars.empty:
        return None
    plotted = regulars.nlargest(MAX_PLOTTED_JOCKEYS, "rides").sort_values("rating")
    rows = list_records(plotted)
    trace = {
        "mode": "markers",
        "x": plotted["rating"],
        "y": plotted["jockey"],
        "error_x": {"array": plotted["rating_high"] - plotted["rating"], "color": theme.FAINT, "width": 0},
        "marker": {"size": 9, "color": [_MARKER_COLOURS[sign] for sign in plotted["par_sign"]]},
        "text": [
            f"{row['jockey']}\n{format_score_interval(row)}, from {row['rides']:,} rides" for row in rows
        ],
        "hoverinfo": "text",
        "meta": {"links": [build_jockey_url(jockey, context.circuit) for jockey in plotted["jockey"]]},
    }
    figure = build_figure(
        [trace],
        xaxis={"title": {"text": "Rating, with its 90% interval"}},
        yaxis={"type": "category", "dtick": 1, "showgrid": False, "range": [-0.7, len(plotted) - 0.3]},
    )
    above_count, below_count = (regulars["par_sign"] > 0).sum(), (regulars["par_sign"] < 0).sum()
    note = (
        f"Of {format_count(len(regulars), 'regular')} over all races, the intervals put {above_count} "
        f"above average and {below_count} below. The rest can't be told from an average rider."
    )
    graph = build_graph(figure, "The busiest jockeys' ratings", 70 + 18 * len(plotted))
    return build_card("The busiest riders", graph, note=note)
