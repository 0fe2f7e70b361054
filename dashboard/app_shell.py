"""The top bar, notices and footer around every page, and the fallback pages."""

import math
from typing import Any

import dash_mantine_components as dmc
from dash import html

from horace.core.queries.search import load_featured_races
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import build_empty_state, build_notice, build_page_header
from horace.dashboard.routing.page_context import PageContext
from horace.dashboard.routing.page_definition import MENU_NAV_ORDER, SECONDARY_NAV_ORDER, PageDefinition
from horace.dashboard.server import snapshot_provider


def build_wordmark(circuit: str) -> html.A:
    return html.A("HORACE", href=urls.build_url("/", circuit), className="wordmark", **urls.CLEAR_FILTERS)


def build_top_bar(
    pages: list[PageDefinition], current_page: PageDefinition | None, context: PageContext, circuit_units: str
) -> list[Any]:
    active_path = current_page and (current_page.parent_path or current_page.path)
    nav_pages = sorted((page for page in pages if page.nav_order), key=lambda page: page.nav_order or 0)

    def build_links(first_order: float, end_order: float) -> list[html.A]:
        return [
            _build_nav_link(page, context, page.path == active_path)
            for page in nav_pages
            if first_order <= (page.nav_order or 0) < end_order
        ]

    # Secondary links are in the menu too, and CSS displays whichever of the two copies suits the width.
    more_menu = html.Details(
        [html.Summary("More"), html.Div(build_links(SECONDARY_NAV_ORDER, math.inf))], className="menu"
    )
    theme_switch = dmc.ColorSchemeToggle(
        lightIcon=html.Span(className="theme-icon"),
        darkIcon=html.Span(className="theme-icon"),
        variant="transparent",
        **{"aria-label": "Switch between light and dark"},
    )
    settings = [
        _build_circuit_menu(active_path or "/", context),
        _build_units_switch(context, circuit_units),
        theme_switch,
    ]
    return [
        build_wordmark(context.circuit),
        html.Nav([*build_links(0, MENU_NAV_ORDER), more_menu]),
        html.Div(id="site-search"),
        html.Div(settings, className="settings"),
    ]


def _build_nav_link(page: PageDefinition, context: PageContext, is_current: bool) -> html.A:
    href = urls.build_url(page.path, context.circuit)
    if "<race_id>" in page.path:  # the replay's path needs a race, so link to the first featured one
        href = "/"
        if context.circuit:
            href = urls.build_race_url(
                load_featured_races(context.repository, context.circuit)["race_id"].iloc[0]
            )
    order = page.nav_order or 0
    css_class = "main" if order < SECONDARY_NAV_ORDER else "lesser" if order < MENU_NAV_ORDER else None
    return html.A(page.title, href=href, className=css_class, **_build_aria_current(is_current))


def _build_aria_current(is_current: bool) -> dict[str, Any]:
    return {"aria-current": "page"} if is_current else {}


def _build_circuit_menu(path: str, context: PageContext) -> html.Details | None:
    circuits = context.repository.list_circuits()
    if len(circuits) < 2:
        return None
    path = "/" if "<" in path else path
    links = [
        html.A(circuit, href=urls.build_url(path, circuit), **_build_aria_current(circuit == context.circuit))
        for circuit in circuits
    ]
    return html.Details([html.Summary(context.circuit, title="Circuit"), html.Div(links)], className="menu")


def _build_units_switch(context: PageContext, circuit_units: str) -> html.Div:
    def build_button(units: str, symbol: str, name: str) -> html.Button:
        # Selecting `circuit_units` clears the preference, so that each circuit uses its default.
        attributes: dict[str, Any] = {
            "data-units": "" if units == circuit_units else units,
            "aria-label": name,
            "aria-pressed": str(units == context.units).lower(),
        }
        return html.Button(symbol, title=name, **attributes)

    buttons = [build_button("imperial", "f", "Furlongs and feet"), build_button("metric", "m", "Metres")]
    return html.Div(buttons, className="units", role="group")


def build_notices(page: PageDefinition | None, context: PageContext) -> html.Div | None:
    if not context.circuit:
        return None
    races = context.repository.load_races(context.circuit)
    notices = []
    if message := snapshot_provider.get_stale_data_notice():
        notices.append(build_notice(message, "Older data"))
    if races["simulated"].any():
        notices.append(build_notice("These races, horses and people are invented.", "Simulated data"))
    if "date_obscured" in races and races["date_obscured"].any():
        notices.append(build_notice("This set's dates are not the true ones.", "Obscured dates"))
    if page and page.shows_efp and (races["model"] == "starter").any():
        notices.append(
            build_notice(
                "This circuit has too few races with running data and results to train on, so EFP and its "
                "explanations come from a model fitted to simulated races. Read them as a rough guide.",
                "Starter model",
            )
        )
    return html.Div(notices, className="notices") if notices else None


def build_query_notice(context: PageContext) -> html.Div | None:
    """Return a notice of the invalid query parameters that were read from `context`."""
    messages = " ".join(context.query_errors.values())
    return build_notice(messages, "Check the address") if messages else None


def build_footer(context: PageContext) -> html.Footer | None:
    updated = context.repository.snapshot.updated
    if not context.circuit or updated is None:
        return None
    dates = context.repository.load_races(context.circuit)["date"]
    date_range = f"{formatters.format_date(dates.min())} to {formatters.format_date(dates.max())}"
    updated_text = f"{formatters.format_date(updated.date().isoformat())} at {updated:%H:%M} UTC"
    return html.Footer(
        [
            html.Span(f"{context.circuit}: {formatters.format_count(len(dates), 'race')}, {date_range}"),
            html.Span(f"Updated {updated_text} (snapshot {context.repository.snapshot.number})"),
        ]
    )


def build_empty_cache_page() -> html.Div:
    steps = [
        html.P(["Load a file, a folder or a zip with ", html.Code("horace precompute FILES"), "."]),
        html.P(["Or look around a simulated season with ", html.Code("horace demo"), "."]),
    ]
    return html.Div(
        [build_page_header("Welcome"), build_empty_state("This cache has no races yet.", steps)],
        className="page",
    )


def build_not_found_page(message: str, context: PageContext) -> html.Div:
    search_link = html.A("Search by date, track, jockey or horse", href=urls.build_url("/", context.circuit))
    return html.Div(
        [build_page_header("Not found"), build_empty_state(message, search_link)], className="page"
    )
