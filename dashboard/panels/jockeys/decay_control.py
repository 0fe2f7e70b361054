"""The decay slider, and a plot of the weights that its value gives to each part of a race."""

from typing import Any

import numpy as np
from dash import html

from horace.core.jockeys.decay_interpolation import compute_half_life_seconds
from horace.core.queries.leaderboard import load_decay_weights
from horace.dashboard.components.decay_slider import DECAY_TOOLTIP, build_decay_slider
from horace.dashboard.components.elements import build_tooltip_term
from horace.dashboard.components.formatters import format_percent
from horace.dashboard.routing.page_context import PageContext


def build_decay_control(context: PageContext, decay: float) -> list[Any]:
    decay_text, plot_style, shares_text = describe_decay_weights(context, decay)
    label = html.Div(
        [build_tooltip_term("Decay", DECAY_TOOLTIP), " ", html.Strong(decay_text, id="jockeys-half-life")]
    )
    plot = html.Div(html.Div(style=plot_style, id="jockeys-weights"), className="decay-weights")
    shares = html.Div(shares_text, id="jockeys-shares", className="note")
    return [
        html.Div([label, build_decay_slider("jockeys-decay", decay, label=None)], className="decay-slider"),
        html.Div([plot, shares], className="decay-picture"),
    ]


def describe_decay_weights(context: PageContext, decay: float) -> tuple[str, dict[str, str], str]:
    """Return the decay's label, the CSS style that plots its weights, and the text of each stage's share."""
    profile = load_decay_weights(context.repository, context.circuit, decay)
    vertices = zip(np.linspace(0, 100, len(profile.weights)), 100 * (1 - profile.weights), strict=True)
    polygon = ", ".join(f"{x:.1f}% {y:.1f}%" for x, y in vertices)
    shares = ", ".join(f"{stage} {format_percent(share)}" for stage, share in profile.stage_shares.items())
    half_life = (
        f"half-life {compute_half_life_seconds(decay):,.0f} s" if decay else "every moment counts the same"
    )
    return (
        f"{decay:g} · {half_life}",
        {"clipPath": f"polygon({polygon}, 100% 100%, 0 100%)"},
        f"Weight in a race of {profile.race_seconds:.0f} s: {shares}",
    )
