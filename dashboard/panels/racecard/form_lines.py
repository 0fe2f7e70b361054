"""The columns of a horse's form lines, which the racecard and the horse's page share."""

from dataclasses import replace

from horace.dashboard.components import formatters, race_labels
from horace.dashboard.components.form_columns import build_run_columns
from horace.dashboard.components.grid import GridColumn, Row
from horace.dashboard.components.notebook import build_note_column
from horace.dashboard.routing.page_context import PageContext

_WRAPPED_CLASS = "trip-comment"  # two lines of small text, so that a form line fits 1,280 px


def _format_next_runs(row: Row) -> str:
    if not row["next_runs"]:
        return "None has run"
    return f"{row['next_wins']} won, {row['next_places']} placed, of {row['next_runs']}"


def build_form_line_columns(context: PageContext) -> list[GridColumn]:
    """For the rows of `add_form_line_columns`, after `prepare_run_rows`."""
    run_columns = {column.key: column for column in build_run_columns(context)}
    condition_keys = ("distance_m", "course", "going")
    for key in condition_keys:
        del run_columns[key]
    return [
        run_columns.pop("date"),
        replace(run_columns.pop("race_id"), css_class=lambda _: _WRAPPED_CLASS, width=100),
        GridColumn(
            "distance_m",
            "Conditions and class",
            text=lambda row: race_labels.format_race_conditions(row, context.units),
            css_class=lambda _: _WRAPPED_CLASS,
            width=170,
            left=True,
            download_keys=(*condition_keys, "race_type"),
        ),
        GridColumn("draw", "Draw", formatters.format_number),
        GridColumn("weight_kg", "Weight", lambda kg: formatters.format_weight(kg, context.units)),
        GridColumn("running_positions", "Positions", tooltip="Its place at each call, and at the wire."),
        *(run_columns.pop(key) for key in ("place", "beaten_m", "figure")),
        GridColumn(
            "comment", "Comment", formatters.capitalize_first, css_class=lambda _: _WRAPPED_CLASS, width=250
        ),
        GridColumn(
            "next_runs",
            "Rivals next time",
            tooltip="Wins and first-three finishes of that race's other runners, each in its next start.",
            text=_format_next_runs,
            css_class=lambda _: _WRAPPED_CLASS,
            width=104,
            left=True,
            download_keys=("next_runs", "next_wins", "next_places"),
        ),
        *(run_columns.pop(key) for key in ("odds", "jockey")),
        build_note_column(context.circuit),
        *run_columns.values(),
    ]


def build_prior_form_line_columns(context: PageContext) -> list[GridColumn]:
    """The racecard's columns. aEFP is omitted, because its models were also trained on later days."""
    return [column for column in build_form_line_columns(context) if column.key != "aefp"]
