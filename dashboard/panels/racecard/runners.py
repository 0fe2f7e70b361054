"""The racecard's table. Each runner has a row of facts, a row for its last trip, and its form lines."""

from typing import Any

import pandas as pd
from dash import MATCH, Input, Output, ctx, html
from flask import Response, abort

from horace.core.domain.records import list_records
from horace.core.queries import racecards
from horace.core.queries.circuits import resolve_circuit
from horace.core.trip.losses import MIN_REPORTED_LOSS_M
from horace.core.units import LENGTH_M
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.components.elements import build_link
from horace.dashboard.components.form_columns import FIGURE_TOOLTIP, prepare_run_rows
from horace.dashboard.components.grid import Row, build_grid, drop_empty_columns
from horace.dashboard.components.notebook import NOTE_LABEL, build_note_list, build_note_url
from horace.dashboard.components.saddle_cloths import build_cloth_badge
from horace.dashboard.components.star_button import build_star_button
from horace.dashboard.panels.racecard.form_lines import build_prior_form_line_columns
from horace.dashboard.panels.racecard.qualifiers import build_qualifier_container
from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.server.export_api import stream_table
from horace.dashboard.server.snapshot_provider import get_request_repository

_FACT_COLUMNS = {  # column: (title, tooltip). A column with no value in the race is omitted
    "draw": ("Draw", None),
    "age": ("Age", None),
    "weight_kg": ("Weight", None),
    "official_rating": ("Rating", "The official handicap rating."),
    "form": (
        "Form",
        "Its last six official places, latest on the right. 0 is tenth or worse, P did not finish.",
    ),
    "days_off": ("Days off", None),
    "figures": ("Last figures", f"Its last three speed figures, latest on the right. {FIGURE_TOOLTIP}"),
    "style": ("Style", "From its mean early position in earlier runs."),
    "course_distance_runs": ("C&D", "Wins and runs over this course and distance."),
    "jockey": ("Jockey", None),
    "trainer": ("Trainer", None),
}


def build_runner_table(context: PageContext, race: Row, runners: pd.DataFrame) -> html.Table:
    rows = list_records(runners)
    facts = [_build_facts(context, row) for row in rows]
    keys = [key for key in _FACT_COLUMNS if any(cells[key] != formatters.MISSING_TEXT for cells in facts)]
    header = [
        html.Th("Runner", scope="col"),
        *(html.Th(_FACT_COLUMNS[key][0], title=_FACT_COLUMNS[key][1], scope="col") for key in keys),
    ]
    bodies = [
        _build_runner_rows(context, race, row, {key: cells[key] for key in keys})
        for row, cells in zip(rows, facts, strict=True)
    ]
    return html.Table([html.Thead(html.Tr(header)), *bodies], className="plain racecard")


def _build_facts(context: PageContext, runner: Row) -> dict[str, Any]:
    jockey: Any = build_link(runner["jockey"], urls.build_jockey_url(runner["jockey"], context.circuit))
    if runner["is_jockey_changed"]:
        jockey = [jockey, html.Small(f" was {runner['last_run_jockey']}", className="muted")]
    figures = runner["figures"] if any(map(pd.notna, runner["figures"])) else []
    course_record = f"{runner['course_distance_wins']} of {runner['course_distance_runs']}"
    return {
        **{
            key: formatters.format_number(runner[key])
            for key in ("draw", "age", "official_rating", "days_off")
        },
        "weight_kg": formatters.format_weight(runner["weight_kg"], context.units),
        "form": html.Strong(runner["form"]) if runner["form"] else formatters.MISSING_TEXT,
        "figures": " · ".join(map(formatters.format_number, figures)) or formatters.MISSING_TEXT,
        "style": formatters.format_text(runner["style"]),
        "course_distance_runs": html.Strong(course_record)
        if runner["course_distance_wins"]
        else course_record
        if runner["course_distance_runs"]
        else formatters.MISSING_TEXT,
        "jockey": jockey,
        "trainer": build_link(runner["trainer"], urls.build_trainer_url(runner["trainer"], context.circuit)),
    }


def _build_runner_rows(context: PageContext, race: Row, runner: Row, facts: dict[str, Any]) -> html.Tbody:
    horse, circuit, number = runner["horse"], context.circuit, runner["program_number"]
    name: list[Any] = [
        build_cloth_badge(number),
        " ",
        build_link(horse, urls.build_horse_url(horse, circuit)),
    ]
    cells: list[Any] = [html.Th(name, scope="row")]
    for key, value in facts.items():
        label_attribute: dict[str, Any] = {"data-label": _FACT_COLUMNS[key][0]}
        cells.append(html.Td(value, **label_attribute))
    details: list[Any] = [html.Span(_describe_last_run(runner), className="last-run")]
    details.append(build_qualifier_container(race["race_id"], number))
    if pd.notna(horse):
        runner_id = {"race": race["race_id"], "horse": horse}
        collapsed: dict[str, Any] = {"aria-expanded": "false"}
        actions = [
            html.Button("Form lines", id={"type": "form-toggle", **runner_id}, className="quiet", **collapsed)
            if runner["run_count"]
            else None,
            html.A(NOTE_LABEL, href=build_note_url({**race, "horse": horse}, circuit), className="quiet"),
            build_star_button(horse, circuit),
        ]
        details += [
            html.Span(actions, className="row-actions"),
            build_note_list(horse, circuit, race["date"]),
            html.Div(id={"type": "form-lines", **runner_id}, className="form-lines"),
        ]
    detail_cell = html.Td(html.Div(details, className="runner-details"), colSpan=len(cells))
    return html.Tbody([html.Tr(cells), html.Tr(detail_cell)])


def _describe_last_run(runner: Row) -> Any:
    if not runner["run_count"]:
        return (
            "No earlier run is loaded." if pd.notna(runner["horse"]) else "Its form needs the horse's name."
        )
    run = {
        key.removeprefix("last_run_"): value for key, value in runner.items() if key.startswith("last_run_")
    }
    result = "Did not finish" if run["finished"] is False else "Ran"
    if pd.notna(run["place"]) and run["finished"] is not False:
        result = f"{formatters.format_place(run['place'])} of {run['runners']:.0f}"
    label = f"{result}, {race_labels.format_track(run['track'])}, {formatters.format_date(run['date'])}"
    link = html.A(label, href=urls.build_race_url(run["race_id"], runners=[run["program_number"]]))
    sentences = [f": {run['comment']}." if pd.notna(run["comment"]) else "."]
    if runner["last_lost_lengths"] >= MIN_REPORTED_LOSS_M / LENGTH_M:
        sentences.append(f"Lost {runner['last_lost_lengths']:.1f} lengths against that race's median trip.")
    return [link, " ".join(sentences)]


def _toggle_form_lines(context: PageContext, click_count: int | None) -> tuple[Any, str]:
    if not (click_count or 0) % 2:
        return None, "false"
    race_id, horse = ctx.triggered_id["race"], ctx.triggered_id["horse"]
    runs = prepare_run_rows(
        racecards.load_prior_form_lines(context.repository, context.circuit, race_id, horse)
    )
    columns = build_prior_form_line_columns(context)
    grid_id = f"form-lines-{runs['race_id'].iloc[0]}-{runs['program_number'].iloc[0]}".replace(".", "-")
    return build_grid(
        grid_id, runs, drop_empty_columns(runs, columns), visible_rows=8, filename="form-lines"
    ), "true"


def build_download_url(race_id: str) -> str:
    return urls.build_race_url(race_id).replace("/race/", "/api/racecards/", 1) + ".csv"


def _stream_racecard(race_id: str) -> Response:
    repository = get_request_repository()
    circuit = resolve_circuit(repository, {"race_id": race_id}, {})
    if not circuit or not repository.load_races(circuit)["race_id"].eq(race_id).any():
        abort(404, f"There is no race {race_id} here.")
    runners = racecards.load_racecard(repository, circuit, race_id)
    figures = pd.DataFrame([values[::-1] for values in runners["figures"]], dtype=float).reindex(
        columns=range(3)
    )
    figures.columns = pd.Index(["last_figure", "second_last_figure", "third_last_figure"])
    return stream_table(iter([runners.drop(columns="figures").join(figures)]), "racecard", "csv")


def register_callbacks(registry: CallbackRegistry) -> None:
    runner_id = {"race": MATCH, "horse": MATCH}
    toggle_id = {"type": "form-toggle", **runner_id}
    registry.add_callback(
        _toggle_form_lines,
        Output({"type": "form-lines", **runner_id}, "children"),
        Output(toggle_id, "aria-expanded"),
        Input(toggle_id, "n_clicks"),
        prevent_initial_call=True,
    )
    registry.add_route("/api/racecards/<path:race_id>.csv", _stream_racecard)
