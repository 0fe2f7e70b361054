"""One palette, light and dark, for the page, Mantine, the grid, Plotly and the canvas.

Each colour is a CSS variable. Plotly cannot read CSS variables, so a figure uses the light value, and
the dark theme overrides it with a style rule. Switching themes needs no request and no redraw.
"""

from typing import Any

FONT = 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", "Liberation Sans", Arial, sans-serif'

_PALETTE = {  # light, dark
    "paper": ("#f5f3ec", "#101614"),
    "surface": ("#fffefb", "#18201d"),
    "raised": ("#efede4", "#222c28"),
    "line": ("#e0ddd1", "#2e3a35"),
    "faint": ("#a3a89f", "#66756e"),
    "muted": ("#5d6861", "#9aa9a1"),
    "ink": ("#1a2420", "#e7ece8"),
    "accent": ("#17694e", "#63c7a0"),
    "brass": ("#96690f", "#e0b458"),
    "good": ("#1d6fa5", "#6db6e8"),  # blue and orange are distinct for colour-blind readers
    "bad": ("#ad4316", "#f0926a"),
    "plum": ("#84509b", "#c49ad8"),
    "turf": ("#cfe0c0", "#25402e"),
    "dirt": ("#e6d3b3", "#4a3b29"),
}

PAPER, SURFACE, RAISED, LINE, FAINT, MUTED, INK, ACCENT, BRASS, GOOD, BAD, PLUM, TURF, DIRT = (
    light for light, _ in _PALETTE.values()
)
SERIES = (ACCENT, BRASS, GOOD, BAD, PLUM, MUTED)
# Translucent, to be legible in both themes: from bad, through neutral, to good.
DIVERGING = [(0, "rgba(214,104,54,0.8)"), (0.5, "rgba(140,150,145,0.08)"), (1, "rgba(56,140,200,0.8)")]

_GREENS = "e8f5ef d0eadf a3d9c2 7fd0af 63c7a0 2f9672 1f7d5d 17694e 11543e 0c402f"
_GREYS = "f5f3ec efede4 e8e5da e0ddd1 cfcdc0 a3a89f 5d6861 46514a 2e3a35 1a2420"
_DARKS = "e7ece8 c3cec8 9aa9a1 7d8c85 3a4842 2e3a35 222c28 18201d 131a18 101614"

MANTINE_THEME: Any = {
    "fontFamily": FONT,
    "primaryColor": "green",
    "primaryShade": {"light": 7, "dark": 6},
    "defaultRadius": "md",
    "respectReducedMotion": True,
    "colors": {
        "green": [f"#{shade}" for shade in _GREENS.split()],
        "gray": [f"#{shade}" for shade in _GREYS.split()],
        "dark": [f"#{shade}" for shade in _DARKS.split()],
    },
}

_AXIS = {
    "gridcolor": LINE,
    "linecolor": LINE,
    "zerolinecolor": FAINT,
    "automargin": True,
    "tickfont": {"color": MUTED},
    "title": {"font": {"color": MUTED, "size": 12}, "standoff": 8},
}

PLOTLY_TEMPLATE = {
    "layout": {
        "font": {"family": FONT, "color": INK, "size": 12},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": SERIES,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": SURFACE, "bordercolor": FAINT, "font": {"color": INK}, "align": "left"},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "dragmode": False,  # so that a touch drag on a chart scrolls the page
        "barcornerradius": 2,
    }
}


def build_stylesheet() -> str:
    """Return the CSS that defines the palette's variables, and the dark overrides for Plotly."""
    light, dark = (
        "".join(f"--{name}:{colours[index]};" for name, colours in _PALETTE.items()) for index in (0, 1)
    )
    dark_selector = ':root[data-mantine-color-scheme="dark"]'
    plotly_overrides = "".join(
        f'{dark_selector} .main-svg [style*="{css_property}: rgb{tuple(bytes.fromhex(colours[0][1:]))}"]'
        f"{{{css_property}:var(--{name})!important}}"
        for name, colours in _PALETTE.items()
        for css_property in ("fill", "stroke")
    )
    initial_dark_rule = (
        f"@media(prefers-color-scheme:dark){{:root:not([data-mantine-color-scheme]){{{dark}}}}}"
    )
    light_rule = f":root{{--font:{FONT};{light}}}"
    return f"{light_rule}@media screen{{{dark_selector}{{{dark}}}{initial_dark_rule}{plotly_overrides}}}"
