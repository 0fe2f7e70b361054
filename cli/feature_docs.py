"""Generates docs/features.md from the feature registry."""

from pathlib import Path
from sys import argv

from horace.core.features import FEATURES, GROUPS, Feature
from horace.core.features.formatting import format_feature_unit
from horace.core.models.specs import MODEL_SPECS

_INTRODUCTION = """# Features

The models' inputs at each frame. `python -m horace.cli.feature_docs docs/features.md` generates this page
from `core/features/`, where each feature is one function that declares its name, label, unit and description.

`horace export features` has a column for each, in the stored unit. A `place` is a share of the field: 0 is in
front and 1 is last. A value that a feed can't give, such as the distance off the rail at a call, is empty.

`efp` uses every feature. "Also in" names the other models that do: `efp_market`, which also uses the odds,
`efp_energy`, and `notebook`, the original notebook's model.
"""
_RIVALS_NOTE = (
    "The second- and third-nearest rivals have the same features, as `rival2_...` and `rival3_...`.\n"
)
_TABLE_HEADER = "| Column | Name | Stored in | Shown in | Meaning | Also in |\n" + "| --- " * 6 + "|"


def _format_feature_row(feature: Feature) -> str:
    display_units = dict.fromkeys(
        format_feature_unit(feature.name, units) for units in ("imperial", "metric")
    )
    model_names = [
        name for name, model in MODEL_SPECS.items() if name != "efp" and feature.name in model.input_names
    ]
    cells = [
        f"`{feature.name}`",
        feature.label,
        feature.unit,
        ", or ".join(display_units),
        feature.description,
    ]
    return f"| {' | '.join(cells)} | {', '.join(model_names)} |"


def build_feature_docs() -> str:
    lines = [_INTRODUCTION]
    for group in GROUPS:
        features = [feature for feature in FEATURES.values() if feature.group == group]
        features = [feature for feature in features if not feature.name.startswith(("rival2", "rival3"))]
        notes = [_RIVALS_NOTE] if group == "rivals" else []
        lines += [
            f"## {group.capitalize()}\n",
            *notes,
            _TABLE_HEADER,
            *map(_format_feature_row, features),
            "",
        ]
    return "\n".join(lines)


if __name__ == "__main__":
    Path(argv[1]).write_text(build_feature_docs(), encoding="utf-8")
