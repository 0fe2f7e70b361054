"""Formats values in racing's conventions. A null or infinite value is formatted as `MISSING_TEXT`.

`units` is "imperial" or "metric". With `sign`, a positive value gets a plus sign. Odds, race distances
and weights also follow the country of the active locale.
"""

import math
from collections.abc import Callable
from datetime import date
from fractions import Fraction
from functools import wraps
from typing import Any

import pandas as pd

from horace.core.domain import notation, tracks
from horace.core.domain.notation.quantities import STONE_POUNDS
from horace.core.features.formatting import format_ordinal
from horace.core.units import FOOT_M, FURLONG_M, LENGTH_M, POUND_KG
from horace.dashboard.routing.active_locale import get_locale

MISSING_TEXT = "–"
MILE_M = 8 * FURLONG_M
YARD_M = 3 * FOOT_M
_FRACTIONS = {0: "", 0.25: "¼", 0.5: "½", 0.75: "¾"}
_BRITISH_ISLES = (tracks.BRITAIN, tracks.IRELAND, "Guernsey", "Jersey")
_NORTH_AMERICA = (tracks.UNITED_STATES, tracks.CANADA)
_UNREDUCED_ODDS = {
    "1/1": "Evens",
    "3/2": "6/4",
    "2/3": "4/6",
    "10/3": "100/30",
    "3/10": "30/100",
    "17/8": "85/40",
}
_ODDS_DENOMINATORS = (1, 2, 3, 4, 5, 8, 10)  # above evens; any up to 100 is usual below it
MAX_ODDS_IN_EIGHTHS = 2.25
ODDS_TOLERANCE = 0.0051  # some feeds round fractional odds to two decimals
DISTANCE_TOLERANCE_M = 2.0  # New York's feed rounds to a hundredth of a furlong


def _handle_missing(formatter: Callable[..., str]) -> Callable[..., str]:
    @wraps(formatter)
    def format_or_missing(value: Any, *args: Any, **kwargs: Any) -> str:
        is_missing = pd.isna(value) or value in (math.inf, -math.inf)
        return MISSING_TEXT if is_missing else formatter(value, *args, **kwargs)

    return format_or_missing


@_handle_missing
def format_text(value: Any) -> str:
    return str(value)


@_handle_missing
def capitalize_first(value: str) -> str:
    """Upper-case the first character and leave the rest unchanged."""
    return value[:1].upper() + value[1:]


@_handle_missing
def format_number(value: float, digits: int = 0) -> str:
    return f"{value:z,.{digits}f}".replace("-", "−")


@_handle_missing
def format_signed(value: float, digits: int = 1) -> str:
    return ("+" if round(value, digits) > 0 else "") + format_number(value, digits)


@_handle_missing
def format_percent(fraction: float, digits: int = 0) -> str:
    return format_number(100 * fraction, digits) + "%"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


@_handle_missing
def format_race_time(seconds: float) -> str:
    """Format as 1:41.55, or as 23.70 under a minute."""
    minutes, hundredths = divmod(round(abs(seconds) * 100), 6000)
    text = f"{minutes}:{hundredths / 100:05.2f}" if minutes else f"{hundredths / 100:.2f}"
    return f"−{text}" if round(seconds * 100) < 0 else text


def uses_decimal_odds() -> bool:
    """Whether the active locale's odds include the stake."""
    return get_locale().country not in ("", *_BRITISH_ISLES, *_NORTH_AMERICA)


def parse_typed_odds(text: str) -> float:
    """Return odds to 1. A bare number is in the active locale's form. Raises ValueError."""
    return notation.parse_decimal_odds(text) - 1 if uses_decimal_odds() else notation.parse_odds(text)


def _format_fractional_odds(odds_to_one: float) -> str:
    """Format as 11/4, or as 3.4/1 if no bookmaker's fraction equals `odds_to_one`."""
    denominators = _ODDS_DENOMINATORS if odds_to_one >= 1 else range(1, 101)
    candidates = [Fraction(round(odds_to_one * denominator), denominator) for denominator in denominators]
    # An exact fraction comes before a simpler one that is only within the tolerance.
    for tolerance in (1e-5, ODDS_TOLERANCE):
        for fraction in candidates:
            is_usual = fraction.denominator <= 15 or fraction.numerator == 1
            is_usual &= fraction.denominator != 8 or fraction < MAX_ODDS_IN_EIGHTHS
            if fraction and is_usual and abs(fraction - odds_to_one) <= tolerance:
                text = f"{fraction.numerator}/{fraction.denominator}"
                return _UNREDUCED_ODDS.get(text, text)
    return f"{odds_to_one:.{2 if odds_to_one < 1 else 1}f}/1"


@_handle_missing
def format_odds(odds_to_one: float) -> str:
    """Format as 11/4 in Britain and Ireland, as 2.8-1 in America or an unknown country, and else as 3.8.

    The American form always has a decimal, because a spreadsheet parses 5-1 as a date.
    """
    if get_locale().country in _BRITISH_ISLES:
        return _format_fractional_odds(odds_to_one)
    if uses_decimal_odds():
        is_tenths = odds_to_one >= 1 or round(odds_to_one, 1) == round(odds_to_one, 2)
        return f"{odds_to_one + 1:.{1 if is_tenths else 2}f}"
    return (
        f"{odds_to_one:.2f}-1"
        if odds_to_one < 1 and round(odds_to_one, 1) != round(odds_to_one, 2)
        else f"{odds_to_one:.1f}-1"
    )


@_handle_missing
def format_place(position: float) -> str:
    return format_ordinal(int(position))


@_handle_missing
def format_date(iso_date: str) -> str:
    """Format as 8 Jun 2019."""
    parsed = date.fromisoformat(iso_date)
    return f"{parsed.day} {parsed:%b %Y}"


@_handle_missing
def format_distance(metres: float, units: str) -> str:
    """Format the distance of a race or call as 1,200 m or 6½f, and as 1 1/16 miles or 1m½f by country."""
    if units == "metric":
        return f"{metres:,.0f} m"
    if get_locale().country in _NORTH_AMERICA and (text := _format_american_distance(metres)):
        return text
    quarters = round(4 * metres / FURLONG_M)
    if abs(metres - quarters * FURLONG_M / 4) < DISTANCE_TOLERANCE_M:
        miles, furlongs = divmod(quarters / 4, 8)
        yards = 0
    else:
        miles, furlongs = divmod(metres // FURLONG_M, 8)
        yards = round(metres % FURLONG_M / YARD_M)
    parts = [
        f"{miles:.0f}m" if miles else "",
        f"{int(furlongs) or ''}{_FRACTIONS[furlongs % 1]}f" if furlongs else "",
        f"{yards}y" if yards else "",
    ]
    separator = "" if get_locale().country in _BRITISH_ISLES else " "
    return separator.join(filter(None, parts)) or "0f"


def _format_american_distance(metres: float) -> str:
    """Format miles, or a quarter horse race's yards. Return "" for a distance that is written in furlongs."""
    sixteenths = Fraction(round(16 * metres / MILE_M), 16)
    if abs(metres - sixteenths * MILE_M) >= DISTANCE_TOLERANCE_M:
        miles, yards = divmod(round(metres / YARD_M / 10) * 10, 1760)
        if miles:
            return f"{format_count(miles, 'mile')} {yards} yards"
        return f"{yards} yards" if metres < 5 * FURLONG_M else ""
    miles, fraction = divmod(sixteenths, 1)
    if not miles:
        return ""
    return f"{miles} {fraction} miles" if fraction else format_count(miles, "mile")


def get_short_distance_unit(units: str) -> tuple[str, float]:
    """Return the unit symbol for short distances such as ground lost, and the unit's size in metres."""
    return ("m", 1.0) if units == "metric" else ("ft", FOOT_M)


def get_speed_unit(units: str) -> tuple[str, float]:
    """Return the unit symbol for speeds, and the unit's size in metres per second."""
    return ("km/h", 1000 / 3600) if units == "metric" else ("mph", MILE_M / 3600)


@_handle_missing
def format_short_distance(metres: float, units: str, sign: bool = False) -> str:
    """Format ground lost or distance from the rail as 3.2 m or 10 ft."""
    unit_name, unit_size = get_short_distance_unit(units)
    formatter = format_signed if sign else format_number
    return f"{formatter(metres / unit_size, 1 if units == 'metric' else 0)} {unit_name}"


@_handle_missing
def format_speed(metres_per_second: float, units: str) -> str:
    unit_name, unit_size = get_speed_unit(units)
    return f"{metres_per_second / unit_size:.1f} {unit_name}"


@_handle_missing
def format_weight(kg: float, units: str) -> str:
    """Format as 57.0 kg, 126 lb or 9st 0lb. Hong Kong weighs in pounds, although it measures in metres."""
    country, pounds = get_locale().country, round(kg / POUND_KG)
    if units == "metric" and country != tracks.HONG_KONG:
        return f"{kg:.1f} kg"
    is_rider_weight = pounds < 20 * STONE_POUNDS  # a horse's own weight is not given in stones
    if country in _BRITISH_ISLES and is_rider_weight:
        return "{}st {}lb".format(*divmod(pounds, STONE_POUNDS))
    return f"{pounds:,} lb"


@_handle_missing
def format_lengths(metres: float, sign: bool = False) -> str:
    """Format a margin in lengths with no unit symbol, as 2.4."""
    return (format_signed if sign else format_number)(metres / LENGTH_M, 1)
