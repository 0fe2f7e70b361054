"""Decimal numbers, grouped numbers and mixed fractions."""

import re
import unicodedata

CURRENCY_AND_SPACING = re.compile(r"^(HK|US)?[$£€¥]|[$£€¥円]$|[ ']")
GROUPED_NUMBER = re.compile(
    r"[+-]?[1-9]\d{0,2}(?P<mark>[.,])\d{3}((?P=mark)\d{3})*(?!(?P=mark))(?P<rest>[.,]\d+)?"
)
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,2})?")
_VULGAR_FRACTION = re.compile("[¼-¾⅐-⅞]")
_MIXED_FRACTION = re.compile(r"(?:(\d+)[ .-]+)?(\d+)/([1-9]\d*)")


def normalize_text(text: str) -> str:
    """Return `text` with ASCII digits, letters, dashes and fractions: `４½` becomes `4 1/2`."""
    if text.isascii():
        return text.strip()
    text = unicodedata.normalize("NFKC", _VULGAR_FRACTION.sub(r" \g<0>", text))
    return " ".join(re.sub("[‐-―−]", "-", text.replace("⁄", "/")).split())


def parse_number(text: str) -> float:
    """Parse a quantity that never reaches 1,000, so that a comma can only be a decimal mark."""
    normalized = CURRENCY_AND_SPACING.sub("", normalize_text(text)).replace(",", ".")
    if not _NUMBER.fullmatch(normalized):
        raise ValueError("a number")
    return float(normalized)


def parse_grouped_number(text: str) -> float:
    """Parse a quantity whose thousands may be grouped, so that 1,200 and 1.200 are both 1200."""
    if grouped := GROUPED_NUMBER.fullmatch(CURRENCY_AND_SPACING.sub("", text)):
        return parse_number(text.replace(grouped["mark"], ""))
    return parse_number(text)


def parse_mixed_number(text: str) -> float:
    """Parse a number that may end in a proper fraction: 1.25, 1 1/4, 1-1/4 or 1.1/4."""
    match = _MIXED_FRACTION.fullmatch(normalize_text(text))
    if match and int(match[2]) < int(match[3]):
        return int(match[1] or 0) + int(match[2]) / int(match[3])
    return parse_number(text)
