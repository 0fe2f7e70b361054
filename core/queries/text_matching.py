"""Text matching that ignores case, accents and punctuation."""

import re
import unicodedata
from functools import lru_cache

MAX_QUERY_TERMS = 8  # more than a name, a track and a date need together
_IGNORED_CHARACTERS = re.compile("[\u0300-\u036f'’.]")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe"})  # they have no decomposition
_WORD = re.compile(r"[^\W_]+")


def normalize_text(text: str) -> str:
    """Return the words of `text` in lower case without accents, with a space before and after each."""
    folded = _IGNORED_CHARACTERS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_LETTERS)
    return f" {' '.join(_WORD.findall(folded))} "


def split_terms(query: str) -> list[str]:
    """Return the first `MAX_QUERY_TERMS` normalized words of `query`."""
    return normalize_text(query).split()[:MAX_QUERY_TERMS]


def build_needle(phrase: str) -> str:
    """Return the substring of normalized text that matches `phrase`: a word's prefix, or a whole number."""
    return f" {phrase} " if phrase[-1].isdigit() else f" {phrase}"


@lru_cache(8192)
def build_natural_key(text: str) -> tuple[str | int, ...]:
    """Return a sort key under which "Race 2" precedes "race 10"."""
    parts = re.split(r"([0-9]{1,18})", normalize_text(text))
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))
