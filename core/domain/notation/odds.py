"""Fractional, decimal and moneyline odds."""

import re

from horace.core.domain.notation.numbers import normalize_text, parse_number

_FAVOURITE_MARKS = re.compile(r"^\*|(?: ?(?:[JC]?F|[JC]|J?FAV|\*|倍))$")  # favourite, joint or co-favourite
_FRACTION = re.compile(r"([\d.,]+) ?(?:[/:-]|TO) ?([1-9]\d*)( ON)?")
_MONEYLINE = re.compile(r"[+-][1-9]\d{2,4}")
_MONEYLINE_STAKE = 100
_NULL_SENTINELS = ("-999", "-9999")


def parse_explicit_odds(text: str) -> float | None:
    """Return odds to 1 if the notation implies its unit (11/4F, 5-2, evens, +250), or else None."""
    text = _strip_marks(text)
    if text in ("EVENS", "EVEN", "EVS", "EVN"):
        return 1.0
    if match := _FRACTION.fullmatch(text):
        odds = parse_number(match[1]) / int(match[2])
        return 1 / odds if match[3] and odds else odds
    if _MONEYLINE.fullmatch(text) and text not in _NULL_SENTINELS:
        return int(text) / _MONEYLINE_STAKE if int(text) > 0 else _MONEYLINE_STAKE / -int(text)
    return None


def parse_odds(text: str) -> float:
    """Return odds to 1. A bare number is already odds to 1."""
    try:
        odds = parse_explicit_odds(text)
        return parse_number(_strip_marks(text)) if odds is None else odds
    except ValueError:
        raise ValueError("odds such as 2.5, 5/2 or evens") from None


def parse_decimal_odds(text: str) -> float:
    """Return odds that include the stake. A bare number already includes it."""
    odds = parse_odds(text)
    return odds if parse_explicit_odds(text) is None else odds + 1


def _strip_marks(text: str) -> str:
    return _FAVOURITE_MARKS.sub("", normalize_text(text).upper())
