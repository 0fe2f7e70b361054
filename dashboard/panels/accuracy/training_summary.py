"""The models' training set and feature importance, from their stored metadata."""

from typing import Any

import pandas as pd
from dash import html

from horace.core.features import FEATURES
from horace.core.models.folds import FOLD_COUNT
from horace.core.models.specs import MARKET_INPUTS, MIN_TRAINING_RACES, MODEL_SPECS, SERVED_MODELS
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import build_card
from horace.dashboard.components.importance_bars import build_importance_bar

TOP_FEATURE_COUNT = 10
MARKET_LABELS = dict(zip(MARKET_INPUTS, ("Finish that the odds expect", "Chance in the odds"), strict=True))


def build_training_card(metadata: dict[str, Any]) -> html.Section:
    training_size = (
        f"{formatters.format_count(metadata['races'], 'race')} ({metadata['frames']:,} runner-frames)"
    )
    if metadata["kind"] == "starter":
        paragraphs = [
            f"This is the starter model, fitted to {training_size} that were simulated. "
            "It has seen no real race.",
            f"The circuit gets its own models at {MIN_TRAINING_RACES} races with running data and results.",
        ]
    else:
        paragraphs = [
            f"{training_size}, from {formatters.format_date(metadata['first_date'])} "
            f"to {formatters.format_date(metadata['last_date'])}.",
            f"Race days fall into {FOLD_COUNT} folds, and each day is scored by the model that left its "
            "fold out. Days added since are scored in the same way, until the models are retrained.",
        ]
    model_descriptions = [
        html.P([html.Strong(f"{spec.label}. "), spec.description]) for spec in MODEL_SPECS.values()
    ]
    return build_card("What the models were trained on", *map(html.P, paragraphs), *model_descriptions)


def build_importance_cards(metadata: dict[str, Any], circuit: str, tier: str) -> html.Div:
    """A card of CatBoost's feature importance for each served model. The cards share one scale."""
    top_features = {
        name: pd.Series(metadata["importance"][name]).nlargest(TOP_FEATURE_COUNT) for name in SERVED_MODELS
    }
    max_share = max(shares.max() for shares in top_features.values())
    cards = []
    for estimate, shares in top_features.items():
        explained_model = "efp_energy" if estimate == "efp_energy" else None
        bars = [
            build_importance_bar(
                FEATURES[name].label,
                share,
                max_share,
                f"{share:.1f}%",
                href=urls.build_url("/explain", circuit, tier=tier, model=explained_model, feature=name),
            )
            if name in FEATURES
            else build_importance_bar(MARKET_LABELS[name], share, max_share, f"{share:.1f}%")
            for name, share in shares.items()
        ]
        note = "CatBoost's own importance: each feature's share of the changes in the estimate."
        cards.append(build_card(MODEL_SPECS[estimate].label, html.Div(bars), note=note))
    return html.Div(cards, className="stage-cards")
