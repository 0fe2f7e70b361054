"""Distances and weights that are written with their unit."""

import re

from horace.core.domain.notation.numbers import normalize_text, parse_grouped_number, parse_mixed_number
from horace.core.units import FOOT_M, FURLONG_M, POUND_KG

YARD_M = 3 * FOOT_M
MILE_M = 8 * FURLONG_M
STONE_POUNDS = 14
MAX_MILES = 8  # a larger number before "m" is in metres

_DISTANCE_UNITS_M = {
    **dict.fromkeys(("m", "metre", "metres", "meter", "meters", "米", "メートル"), 1.0),
    **dict.fromkeys(("f", "fur", "furlong", "furlongs"), FURLONG_M),
    **dict.fromkeys(("y", "yd", "yds", "yard", "yards"), YARD_M),
    **dict.fromkeys(("mi", "mile", "miles"), MILE_M),
    **dict.fromkeys(("ft", "feet"), FOOT_M),
    "km": 1000.0,
}
_DISTANCE_TERM = re.compile(r"(\d[\d.,/ -]*?) ?([^\W\d]+)\.?(?: and | |$|(?=\d))")
_STONES_AND_POUNDS = re.compile(r"(\d{1,2})(?:-| ?st(?:one)? ?| )(\d{1,2})? ?(?:lbs?)?")
_WEIGHT = re.compile(r"([\d.,]+) ?(kgs?|キロ|公斤|lbs?|pounds|磅)?(?: ?\([^()]*\))?")


def parse_distance(text: str, default_unit_m: float | None = None) -> float:
    """Return metres from 1m2f, 2m4½f, 1 1/16 miles or 1200m. A bare number needs `default_unit_m`."""
    text = re.sub(r"^(about|abt\.?) ?", "", normalize_text(text).lower())
    try:
        if default_unit_m is not None and not re.search(r"[^\W\d]", text):
            is_grouped = default_unit_m <= 1
            return default_unit_m * (parse_grouped_number if is_grouped else parse_mixed_number)(text)
        if text and not _DISTANCE_TERM.sub("", text):
            return sum(_convert_distance_term(*term) for term in _DISTANCE_TERM.findall(text))
    except ValueError, KeyError:
        pass
    raise ValueError("a distance such as 1200m, 6f or 1m2f")


def _convert_distance_term(number: str, unit: str) -> float:
    unit_m = _DISTANCE_UNITS_M[unit]
    value = parse_grouped_number(number) if unit_m <= 1 and "/" not in number else parse_mixed_number(number)
    return value * (MILE_M if unit == "m" and value <= MAX_MILES else unit_m)


def is_metric_distance(text: str) -> bool:
    """Whether `text`, which `parse_distance` accepts, is written in metres or kilometres."""
    return any(
        unit == "km" or _DISTANCE_UNITS_M.get(unit) == 1
        for number, unit in _DISTANCE_TERM.findall(normalize_text(text).lower())
        if unit != "m" or ("/" not in number and parse_grouped_number(number) > MAX_MILES)
    )


def parse_weight(text: str, default_unit_kg: float | None = None) -> float:
    """Return kilograms from 9-7, 9st 7lb, 133lb or 57kg. A bare number needs `default_unit_kg`.

    A bracketed suffix, such as the change in `486(+2)`, is ignored.
    """
    text = normalize_text(text).lower()
    if (match := _STONES_AND_POUNDS.fullmatch(text)) and (match[2] or "st" in text):
        if (pounds := int(match[2] or 0)) < STONE_POUNDS:
            return (STONE_POUNDS * int(match[1]) + pounds) * POUND_KG
    elif match := _WEIGHT.fullmatch(text):
        unit_kg = default_unit_kg if not match[2] else POUND_KG if match[2][0] in "lp磅" else 1.0
        if unit_kg is not None:
            return parse_grouped_number(match[1]) * unit_kg
    raise ValueError("a weight such as 57kg, 126lb or 9-7")
