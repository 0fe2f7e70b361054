"""The selector between a circuit's tracking models and its sectionals models."""

from typing import Any

from dash import html

from horace.dashboard.components import urls
from horace.dashboard.components.elements import build_empty_state
from horace.dashboard.components.filter_bar import build_select

TIER_OPTIONS = {"tracking": "Tracked", "sectionals": "Timed at calls"}


def build_tier_select(element_id: str, tiers: list[str], tier: str) -> Any:
    """Return a drop-down of `tiers` with `tier` selected. It is hidden if there is only one."""
    options = {key: TIER_OPTIONS[key] for key in tiers}
    return build_select(
        "Races", options, id=element_id, value=tier, display=None if len(tiers) > 1 else "none"
    )


def build_no_efp_message(circuit: str) -> html.Div:
    return build_empty_state(
        f"No race in {circuit} has an EFP yet.",
        [
            "The models need tracking or sectional times for most of a field. Add them with ",
            html.Code("horace precompute"),
            ", or see ",
            html.A("what was loaded", href=urls.build_url("/data", circuit)),
            ".",
        ],
    )
