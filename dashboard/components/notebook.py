"""The elements of the user's notes. assets/form/ stores the notes in localStorage and fills these in."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from dash import html

from horace.dashboard.components.grid import GridColumn
from horace.dashboard.components.urls import build_url

NOTE_LABEL = "Note"


def build_note_url(ride: Mapping[str, Any], circuit: str) -> str | None:
    """Return the note editor's link for a row with `horse`, and optionally `race_id` and `date`."""
    if pd.isna(ride["horse"]):
        return None
    return build_url("#note", circuit, horse=ride["horse"], race=ride.get("race_id"), date=ride.get("date"))


def build_note_column(circuit: str) -> GridColumn:
    return GridColumn(
        "horse",
        "Notes",
        lambda horse: "" if pd.isna(horse) else NOTE_LABEL,
        "Write a note on this run, or star the horse. Both appear on its next racecard.",
        link=lambda row: build_note_url(row, circuit),
        width=78,
    )


def build_note_list(horse: str, circuit: str, until: str = "") -> html.Div:
    """Return the container of the horse's notes. `until` omits notes on races after that date."""
    attributes: dict[str, Any] = {"data-notes": horse, "data-circuit": circuit, "data-until": until}
    return html.Div(className="notes", **attributes)
