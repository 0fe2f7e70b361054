"""The standard saddle-cloth colours by program number."""

import re

from dash import html

_WHITE, _BLACK, _YELLOW, _RED = "#ffffff", "#111111", "#f7d917", "#d7222a"
_CLOTH_COLOURS = (  # (background, text)
    (_RED, _WHITE),
    (_WHITE, _BLACK),
    ("#1f55c4", _WHITE),
    (_YELLOW, _BLACK),
    ("#15803d", _WHITE),
    (_BLACK, _YELLOW),
    ("#f58220", _BLACK),
    ("#f7a8c4", _BLACK),
    ("#35c4c8", _BLACK),
    ("#73309c", _WHITE),
    ("#c4c6c8", "#8f0f16"),
    ("#9ddb3c", _BLACK),
    ("#6b3e1e", _WHITE),
    ("#7d1430", _YELLOW),
    ("#c3b582", _BLACK),
    ("#9cc3e4", "#8f0f16"),
    ("#16214d", _WHITE),
    ("#1c4a2c", _YELLOW),
    ("#b9c9d6", "#8f0f16"),
    ("#c4187c", _YELLOW),
)


def get_cloth_colours(program_number: str) -> tuple[str, str]:
    """Return the background and text colours. A coupled entry such as 1A has those of its number, 1."""
    digits = re.search(r"\d+", program_number)
    return _CLOTH_COLOURS[(int(digits[0]) - 1) % len(_CLOTH_COLOURS)] if digits else _CLOTH_COLOURS[1]


def build_cloth_badge(program_number: str) -> html.Span:
    background, colour = get_cloth_colours(program_number)
    return html.Span(program_number, className="cloth", style={"background": background, "color": colour})
