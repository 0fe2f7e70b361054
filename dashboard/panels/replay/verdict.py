"""The ride report's answer to "Did the ride cost the race?", and its table of costs."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.queries.races import RaceDetail
from horace.core.trip import verdict
from horace.core.trip.losses import MIN_REPORTED_LOSS_M
from horace.core.welfare.slowdown import FLAG_SCORE
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.grid import Row
from horace.dashboard.panels.replay import descriptions

_COMPONENT_LABELS = {
    "break": "The break",
    "draw": "Ground forced by the draw",
    "ground": "Ground beyond that",
    "traffic": "Traffic",
    "pace": "Pace",
    "total": "In all",
}


def build_verdict_section(race: RaceDetail, ride: Row, saved_m: float) -> html.Section | None:
    """Return None unless `ride` was beaten and has a cost. `saved_m` is its open path's gain, or NaN."""
    if ride.get("slowdown_score", 0) >= FLAG_SCORE:
        notice: list[Any] = [
            html.Strong("Not judged."),
            " The horse slowed abnormally, and is flagged for a vet's look.",
        ]
        return html.Section(
            [html.H2("Did the ride cost the race?"), html.P(notice)], className="ride-verdict"
        )
    if pd.isna(ride["total_cost_m_low"]):
        return None
    answer, reason = _format_verdict(ride)
    children: list[Any] = [
        html.H2("Did the ride cost the race?"),
        html.P([html.Strong(answer), f" {reason}"]),
        _build_cost_table(ride) if pd.notna(ride["verdict"]) else None,
    ]
    if saved_m >= MIN_REPORTED_LOSS_M:
        url = urls.build_race_url(race.race_row["race_id"], ride["watch_seconds"], [ride["program_number"]])
        saving = descriptions.format_lengths_with_unit(saved_m)
        children.append(
            html.P(
                [
                    f"With hindsight, a path that was open would have saved {saving} at the same speeds. ",
                    html.A("Watch that path", href=f"{url}&overlay=path"),
                ]
            )
        )
    elif pd.notna(saved_m) and ride["wide_lost_m"] >= MIN_REPORTED_LOSS_M:
        children.append(html.P("At the same speeds, its rivals left no shorter path open."))
    return html.Section(children, className="ride-verdict")


def _format_range(ride: Row, name: str) -> str:
    low, high = (formatters.format_lengths(ride[f"{name}_cost_m_{bound}"]) for bound in ("low", "high"))
    return f"{low} to {high}"


def _format_verdict(ride: Row) -> tuple[str, str]:
    margin = descriptions.format_lengths_with_unit(ride["behind_winner_m"])
    if pd.isna(ride["verdict"]):
        if pd.isna(ride["pace_cost_m"]):
            return "Not measured.", "The answer needs the tracking of this runner and of the winner."
        caveat = "The break, ground and traffic were not measured."
        if ride["pace_cost_m"] <= 0:
            return "Not the pace.", f"It was paced at least as well as the winner. {caveat}"
        reason = f"Against the winner, the pace cost it {_format_range(ride, 'pace')} lengths of the {margin}"
        answer = (
            "Too close to call."
            if ride["pace_cost_m_high"] >= ride["behind_winner_m"]
            else "Not the pace alone."
        )
        return answer, f"{reason} that it was beaten. {caveat}"
    cost = f"Its trip cost {_format_range(ride, 'total')} lengths more than the winner's"
    if ride["total_cost_m_high"] <= 0:
        cost = "It had a better trip than the winner"
    reason = f"{cost}, and it was beaten {margin}."
    return {
        verdict.WOULD_HAVE_WON: ("With the winner's trip, it would have won.", reason),
        verdict.TOO_CLOSE: ("Too close to call.", reason),
        verdict.BEATEN_ANYWAY: ("No.", reason),
    }[ride["verdict"]]


def _build_cost_table(ride: Row) -> html.Table:
    labels = dict(_COMPONENT_LABELS)
    if pd.isna(ride["draw_cost_m"]):
        labels = {
            name: "Ground" if name == "ground" else label for name, label in labels.items() if name != "draw"
        }
    if pd.isna(ride["pace_cost_m"]):
        labels["pace"] = "Pace (no par yet)"
    rows = {
        "Lengths": [formatters.format_lengths(ride[f"{name}_cost_m"]) for name in labels],
        "Range": [_format_range(ride, name) for name in labels],
    }
    return html.Table(
        [
            html.Caption("Lost against the winner's trip. Negative is gained."),
            html.Thead(html.Tr([html.Td(), *(html.Th(label, scope="col") for label in labels.values())])),
            html.Tbody(
                [
                    html.Tr([html.Th(title, scope="row"), *map(html.Td, cells)])
                    for title, cells in rows.items()
                ]
            ),
        ]
    )
