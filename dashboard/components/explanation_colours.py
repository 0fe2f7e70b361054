"""The axis title and colours that all SHAP charts share."""

from horace.core.domain.trajectory import STAGES
from horace.core.explain.beeswarm_layout import SHADES
from horace.core.features import GROUPS
from horace.core.features.formatting import EFFECT_UNIT
from horace.dashboard.components import theme

EFFECT_AXIS = f"← hurts · helps →\n({EFFECT_UNIT})"

# GOOD and BAD are excluded, because they encode the sign of a SHAP value.
GROUP_COLOURS = dict(
    zip(GROUPS, (theme.ACCENT, theme.BRASS, theme.PLUM, theme.MUTED, theme.FAINT), strict=True)
)
STAGE_COLOURS = dict(zip(STAGES, (theme.ACCENT, theme.BRASS, theme.PLUM), strict=True))
# Legible in both themes, and distinct in lightness as well as in hue.
SHADE_COLOURS = dict(zip(SHADES, ("#e0a81c", "#8f9a94", "#8b45b0", "#c9cdc6"), strict=True))
