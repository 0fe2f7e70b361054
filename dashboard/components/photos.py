"""Photographs of runners, with the SHAP overlay of their scores."""

from base64 import b64encode
from math import isqrt

import pandas as pd
from dash import html

from horace.core.queries.photos import Photo, has_photo_skill, load_photo_validation, load_photos
from horace.dashboard.components.elements import build_card
from horace.dashboard.components.formatters import format_date
from horace.dashboard.routing.page_context import PageContext

MAX_OVERLAY_OPACITY = 0.65


def build_photo_card(context: PageContext, rides: pd.DataFrame, limit: int) -> html.Section | None:
    """The photos of the latest `limit` of `rides` (RIDE_KEY, `date`, `horse`), or None if there are none."""
    if not (photos := load_photos(context.repository, context.circuit, rides, limit)):
        return None
    has_skill = has_photo_skill(load_photo_validation(context.repository, context.circuit))
    horses = rides.set_index(["race_id", "program_number"])["horse"].fillna("")
    figures = [
        _build_figure(photo, horses[photo.race_id, photo.program_number], has_skill) for photo in photos
    ]
    note = (
        "Photographs beat the base rate on later days and other horses."
        if has_skill
        else "Photographs have shown no skill at picking the first three here."
    )
    if any(photo.region_shap for photo in photos):
        note += " Point at or focus one for its SHAP overlay: blue raises its score, and orange lowers it."
    return build_card("Photographs", html.Div(figures, className="photos"), note=note)


def _build_figure(photo: Photo, horse: str, has_skill: bool) -> html.Figure:
    caption = f"{photo.program_number} {horse}, {format_date(photo.date)}"
    image = html.Img(src=f"data:image/jpeg;base64,{b64encode(photo.thumbnail).decode()}", alt=caption)
    if has_skill and photo.place_probability is not None:
        caption += f". On looks, {photo.place_probability:.0%} for the first three"
    frame = html.Div([image, _build_overlay(photo)], className="photo", tabIndex=0)
    return html.Figure([frame, html.Figcaption(caption)])


def _build_overlay(photo: Photo) -> html.Div | None:
    if not (largest := max(map(abs, photo.region_shap), default=0)):
        return None
    cells = [
        html.I(
            className="raises" if value > 0 else "lowers",
            style={"opacity": round(MAX_OVERLAY_OPACITY * abs(value) / largest, 2)},
        )
        for value in photo.region_shap
    ]
    columns = f"repeat({isqrt(len(cells))}, 1fr)"
    return html.Div(cells, className="photo-overlay", style={"gridTemplateColumns": columns})
