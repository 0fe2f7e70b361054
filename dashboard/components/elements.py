"""Basic page elements. Dash renders every string in them as text, never as markup."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from horace.dashboard.components import formatters


def build_page_header(
    title: Any, subtitle: Any = None, *, above: Any = None, actions: Any = None
) -> html.Div:
    """Return the page's heading. `title` also becomes the document title, and `above` is a line over it."""
    heading = [
        html.Div(above, className="eyebrow") if above else None,
        html.H1(title),
        html.P(subtitle, className="lede") if subtitle else None,
    ]
    return html.Div([html.Div(heading), _build_actions(actions)], className="page-header")


def build_card(title: Any, *children: Any, note: Any = None, actions: Any = None) -> html.Section:
    """Return a panel. `note` and `actions` go in its header, which is omitted if `title` is None."""
    heading = html.Div([html.H2(title), html.P(note, className="note") if note else None])
    header = html.Div([heading, _build_actions(actions)], className="card-header") if title else None
    return html.Section([header, *children], className="card")


def _build_actions(actions: Any) -> html.Div | None:
    return None if actions is None else html.Div(actions, className="actions")


def build_column_layout(*children: Any, widths: str | None = None) -> html.Div:
    """Return columns that stack on a narrow screen. `widths` lists relative widths, such as "2 1"."""
    fractions = widths.split() if widths else ["1"] * len(children)
    template = " ".join(f"minmax(0, {fraction}fr)" for fraction in fractions)
    return html.Div(list(children), className="columns", style={"--columns": template})


def build_stack(*children: Any) -> html.Div:
    return html.Div(list(children), className="stack")


def build_control_row(*children: Any) -> html.Div:
    """Return a wrapping row of inputs."""
    return html.Div(list(children), className="controls")


def build_tooltip_term(label: Any, tooltip: str) -> html.Span:
    """Return `label`, with `tooltip` displayed on hover, focus or touch."""
    attributes: dict[str, Any] = {"data-tooltip": tooltip}
    return html.Span(label, className="term", tabIndex=0, **attributes)


def build_stat_tile(label: str, value: Any, detail: Any = None, tooltip: str | None = None) -> html.Div:
    """Return one headline statistic. `detail` gives its sample size or uncertainty."""
    return html.Div(
        [
            html.Div(build_tooltip_term(label, tooltip) if tooltip else label, className="stat-label"),
            html.Div(value, className="stat-value"),
            html.Div(detail, className="note") if detail else None,
        ],
        className="stat",
    )


def build_stat_row(*tiles: Any) -> html.Div:
    return html.Div([tile for tile in tiles if tile is not None], className="stats")


def build_empty_state(message: Any, suggestion: Any) -> html.Div:
    """Return the placeholder for a view with no data: the cause in `message`, the fix in `suggestion`."""
    return html.Div(
        [html.P(message, className="why"), html.Div(suggestion)], className="empty", role="status"
    )


def build_error_page(message: str) -> html.Div:
    return html.Div(
        [build_page_header("This page can't be shown"), build_empty_state(message, "Reload to try again.")],
        className="page",
    )


def build_notice(message: Any, title: str | None = None) -> html.Div:
    return html.Div(
        [html.Strong(title) if title else None, html.Span(message)], className="notice", role="note"
    )


def build_link(label: Any, href: str | None) -> html.A | str:
    """Return a link, or plain text if `href` is None."""
    return html.A(label, href=href) if href else formatters.format_text(label)


def build_segmented_control(
    element_id: str, label: str, choices: dict[str, str], value: str
) -> dmc.SegmentedControl:
    """Return a switch between `choices`, which maps values to text. `label` is its ARIA label."""
    items: Any = [{"value": key, "label": text} for key, text in choices.items()]
    return dmc.SegmentedControl(
        id=element_id, data=items, value=value, size="xs", className="fit", **{"aria-label": label}
    )


def build_tab_bar(element_id: str, labels: dict[str, str], value: str) -> dmc.Tabs:
    """Return tab headers only. A callback on `value` renders the content of the selected tab."""
    tabs = [dmc.TabsTab(label, value=key) for key, label in labels.items()]
    return dmc.Tabs(dmc.TabsList(tabs), id=element_id, value=value)
