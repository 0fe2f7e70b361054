"""Racing notation in British, American, Hong Kong and Japanese forms.

Each `parse_*` function takes one value's text and raises ValueError, whose message describes the expected
form. NaN means that the text is valid notation but gives no number, such as "distanced".
"""

from horace.core.domain.notation.conditions import (
    get_softness,
    parse_direction,
    parse_going,
    parse_race_class,
    parse_surface,
)
from horace.core.domain.notation.margins import accumulate_margins, parse_margin
from horace.core.domain.notation.names import split_claim, split_country
from horace.core.domain.notation.numbers import normalize_text, parse_number
from horace.core.domain.notation.odds import parse_decimal_odds, parse_odds
from horace.core.domain.notation.places import parse_finish
from horace.core.domain.notation.quantities import parse_distance, parse_weight
from horace.core.domain.notation.times import parse_off_time, parse_seconds, parse_time_of_day

__all__ = [
    "accumulate_margins",
    "get_softness",
    "normalize_text",
    "parse_decimal_odds",
    "parse_direction",
    "parse_distance",
    "parse_finish",
    "parse_going",
    "parse_margin",
    "parse_number",
    "parse_odds",
    "parse_off_time",
    "parse_race_class",
    "parse_seconds",
    "parse_surface",
    "parse_time_of_day",
    "parse_weight",
    "split_claim",
    "split_country",
]
