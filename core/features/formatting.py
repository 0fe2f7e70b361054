"""Formatting of feature values in racing units, and of SHAP values as effects.

EFP is lower when better, so a negative SHAP value helps. Pages show the *effect* instead: the negated
SHAP value, in percentage points of rivals beaten. A positive effect helps and a negative one hurts.
"""

import math
from dataclasses import dataclass
from typing import Any

from horace.core.features import FEATURES
from horace.core.units import FOOT_M, FURLONG_M, LENGTH_M, POUND_KG

UNKNOWN = "not known"
EFFECT_UNIT = "points of rivals beaten"
EFFECT_DESCRIPTION = (
    "How far a feature moves the expected finish, in percentage points of rivals beaten. "
    "In a field of 11, ten points are one place."
)


@dataclass(frozen=True)
class DisplayUnit:
    """A stored value divided by `size` is in this unit."""

    name: str
    size: float = 1.0
    digits: int = 1

    def format_value(self, stored_value: float) -> str:
        number = f"{stored_value / self.size:z,.{self.digits}f}".replace("-", "−")
        return f"{number}{'' if self.name[:1] in '%°' else ' '}{self.name}"


@dataclass(frozen=True)
class _ValueFormat:
    imperial: DisplayUnit
    metric: DisplayUnit | None = None
    positive_suffix: str = ""  # follows the value
    negative_suffix: str = ""  # if set, it follows a negative value instead of the sign
    zero_text: str = ""  # if set, it replaces a value that rounds to zero


_MPH = 8 * FURLONG_M / 3600
_SPEED = DisplayUnit("mph", _MPH), DisplayUnit("km/h", 1 / 3.6)
_LATERAL = DisplayUnit("ft", FOOT_M, 0), DisplayUnit("m")
_WEIGHT = DisplayUnit("lb", POUND_KG, 0), DisplayUnit("kg")
_LENGTHS = DisplayUnit("lengths", LENGTH_M), None
_PER_CENT = DisplayUnit("%", 0.01, 0)

# Keyed by stored unit, or by feature name to override the unit's format.
_VALUE_FORMATS = {
    "s": _ValueFormat(DisplayUnit("s")),
    "m": _ValueFormat(DisplayUnit("furlongs", FURLONG_M), DisplayUnit("m", digits=0)),
    "kg": _ValueFormat(*_WEIGHT),
    "m/s": _ValueFormat(*_SPEED),
    "m/s²": _ValueFormat(DisplayUnit("mph a second", _MPH, 2), DisplayUnit("km/h a second", 1 / 3.6, 2)),
    "°/s": _ValueFormat(DisplayUnit("° a second")),
    "share": _ValueFormat(_PER_CENT),
    "runners": _ValueFormat(DisplayUnit("runners", digits=0)),
    "horses": _ValueFormat(DisplayUnit("horses")),
    "advantage": _ValueFormat(DisplayUnit(""), None, "in its favour", "against it", "neutral"),
    "deviations behind": _ValueFormat(DisplayUnit("deviations"), None, "behind", "ahead", "in midfield"),
    "grade": _ValueFormat(DisplayUnit("", digits=0)),
    "yes or no": _ValueFormat(DisplayUnit("", digits=0)),
    "place": _ValueFormat(DisplayUnit("% of rivals ahead", 0.01, 0)),
    "m ahead": _ValueFormat(*_LENGTHS, "ahead of this horse", "behind this horse", "alongside"),
    "m behind the leader": _ValueFormat(*_LENGTHS, "behind the leader", zero_text="with the lead"),
    "m behind the field": _ValueFormat(*_LENGTHS, "behind the field", "ahead of the field", "in midfield"),
    "m outside": _ValueFormat(*_LATERAL, "outside this horse", "inside this horse", "in the same lane"),
    "m off the rail": _ValueFormat(*_LATERAL, "off the rail", zero_text="on the rail"),
    "m further than the field": _ValueFormat(
        *_LATERAL, "further than the field", "shorter than the field", "as far as the field"
    ),
    "m/s against the field": _ValueFormat(
        *_SPEED, "faster than the field", "slower than the field", "as fast as the field"
    ),
    "rail_out": _ValueFormat(*_LATERAL, "out", zero_text="at its innermost"),
    "pace_against_par": _ValueFormat(DisplayUnit("s"), None, "slower than par", "faster than par", "on par"),
    "run_up": _ValueFormat(*_LATERAL),
    "weight_against_field": _ValueFormat(
        *_WEIGHT, "more than the field", "less than the field", "the same as the field"
    ),
    "draw": _ValueFormat(_PER_CENT, positive_suffix="of the way out", zero_text="on the rail"),
    "going": _ValueFormat(_PER_CENT, positive_suffix="soft", zero_text="fast or firm"),
}


def _get_value_format(name: str) -> _ValueFormat:
    return _VALUE_FORMATS.get(name) or _VALUE_FORMATS[FEATURES[name].unit]


def get_display_unit(name: str, units: str) -> DisplayUnit:
    """Return the display unit of the feature `name`. `units` is `imperial` or `metric`."""
    value_format = _get_value_format(name)
    return value_format.metric if units == "metric" and value_format.metric else value_format.imperial


def format_feature_unit(name: str, units: str) -> str:
    """Return the axis unit of the feature `name`, such as "lengths behind the leader"."""
    return (
        f"{get_display_unit(name, units).name} {_get_value_format(name).positive_suffix}".strip()
        or FEATURES[name].unit
    )


def format_feature_value(name: str, value: float, units: str, runners: int | None = None) -> str:
    """Format `value`, as in "3.1 lengths behind the leader". With `runners`, a place is "3rd of 8"."""
    value_format, display_unit, unit = (
        _get_value_format(name),
        get_display_unit(name, units),
        FEATURES[name].unit,
    )
    if not math.isfinite(value):
        return "no such rival" if FEATURES[name].group == "rivals" and unit == "m ahead" else UNKNOWN
    if unit == "yes or no":
        return "yes" if value else "no"
    if unit == "grade":
        return f"grade {value:.0f}"
    if unit == "place" and runners:
        return _format_place(1 + value * (runners - 1), runners)
    if value_format.zero_text and not round(value / display_unit.size, display_unit.digits):
        return value_format.zero_text
    if value_format.negative_suffix and value < 0:
        return f"{display_unit.format_value(-value)} {value_format.negative_suffix}"
    return f"{display_unit.format_value(value)} {value_format.positive_suffix}".strip()


def _format_place(place: float, runners: int) -> str:
    rounded = round(place)
    return f"{'about ' if abs(place - rounded) > 0.05 else ''}{format_ordinal(rounded)} of {runners}"


def format_ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def convert_shap_to_effect(stored_shap: Any) -> Any:
    """Convert a number, array or table of stored SHAP values (ten-thousandths of EFP) to effects."""
    return stored_shap / -100


def format_effect(points: float) -> str:
    """Format an effect, as in "helps by 3.1 points"."""
    if not round(points, 1):
        return "makes no difference"
    return f"{'helps' if points > 0 else 'hurts'} by {abs(points):.1f} points"
