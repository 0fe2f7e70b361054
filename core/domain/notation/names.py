"""Spellings of one name, and what racecards attach to it: a country of birth or an apprentice's claim."""

import math
import re
import unicodedata

from horace.core.units import POUND_KG

_COUNTRIES = (
    "ARG AUS AUT BEL BHR BRZ BRA CAN CHI CHN CZE DEN FR FRA GB GER GR HK HOL HUN IND IRE ITY ITA JPN KOR KSA "
    "MEX MOR NOR NZ PAN PER POL PR QA RUS SAF SPA SWE SWI TUR UAE URU US USA VEN ZIM"
)
_COUNTRY_SUFFIX = re.compile(rf"(.+?) ?[(（\[]({'|'.join(_COUNTRIES.split())})[)）\]]", re.IGNORECASE)
_CLAIM_MARKS_KG = {"☆": 1.0, "△": 2.0, "◇": 2.0, "▲": 3.0, "★": 4.0}  # the JRA's allowances
_CLAIM_SUFFIX = re.compile(
    r"(?P<name>.+?) ?[(（](?:a(?P<kg>\d(?:\.\d)?)?(?:/[\d.]+ ?kg)?"  # Australia: (a2/54kg)
    r"|-?(?P<amount>\d{1,2}(?:\.\d)?) ?(?P<unit>kg|lbs?)?)[)）]",  # Britain and Hong Kong: (5), (-7)
    re.IGNORECASE,
)
# Only Latin accents are ignored: in Japanese, a voicing mark makes another name.
_IGNORED_CHARACTERS = re.compile(r"[\s\u0300-\u036f'’‘`.,・‐-―-]")
_UNDECOMPOSED_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def normalize_name(name: str) -> str:
    """Return a key that ignores case, spacing, accents and punctuation."""
    letters = unicodedata.normalize("NFKD", name.replace("´", "")).casefold().translate(_UNDECOMPOSED_LETTERS)
    return _IGNORED_CHARACTERS.sub("", letters)


def split_country(horse: str) -> tuple[str, str | None]:
    """Return the name and the country code of `Blue Lantern (IRE)`."""
    match = _COUNTRY_SUFFIX.fullmatch(horse)
    return (match[1], match[2].upper()) if match else (horse, None)


def split_claim(jockey: str) -> tuple[str, float]:
    """Return the name and the claim in kilograms, or NaN, of `Ben Reed(5)`, `Cy Vale (a2)` or `▲若葉`."""
    if jockey[:1] in _CLAIM_MARKS_KG and jockey[1:].strip():
        return jockey[1:].strip(), _CLAIM_MARKS_KG[jockey[0]]
    if not (match := _CLAIM_SUFFIX.fullmatch(jockey)):
        return jockey, math.nan
    if match["amount"]:
        return match["name"], float(match["amount"]) * (
            1 if (match["unit"] or "").lower() == "kg" else POUND_KG
        )
    return match["name"], float(match["kg"] or math.nan)
