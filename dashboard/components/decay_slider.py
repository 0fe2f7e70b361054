"""The slider for DaEFP's decay."""

from typing import Any

import dash_mantine_components as dmc

from horace.core.domain.aefp import DEFAULT_DECAY, MAX_DECAY
from horace.dashboard.routing.page_context import PageContext

DECAY_TOOLTIP = "How quickly DaEFP stops counting a race's later moments. At 0, DaEFP is aEFP."
DECAY_STEP = 0.0005


def get_requested_decay(context: PageContext) -> float:
    return context.get_number("decay", DEFAULT_DECAY, 0, MAX_DECAY)


def build_decay_slider(element_id: str, value: float, **properties: Any) -> dmc.Slider:
    marks: Any = [{"value": mark, "label": f"{mark:g}"} for mark in (0, MAX_DECAY / 2, MAX_DECAY)]
    return dmc.Slider(
        id=element_id,
        value=value,
        min=0,
        max=MAX_DECAY,
        step=DECAY_STEP,
        precision=4,
        marks=marks,
        thumbLabel="Decay",
        updatemode="drag",
        **properties,
    )
