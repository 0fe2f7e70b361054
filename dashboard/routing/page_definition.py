"""The declaration of a page, and the matching of URL paths to pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

from werkzeug.exceptions import NotFound
from werkzeug.routing import Map, Rule

from horace.dashboard.routing.callback_registry import CallbackRegistry
from horace.dashboard.routing.page_context import PageContext

SECONDARY_NAV_ORDER = 50  # links from this `nav_order` on are de-emphasised in the top bar
MENU_NAV_ORDER = 70  # and from this one on they are only in its menu


@dataclass(frozen=True)
class PageDefinition:
    """Each module of `pages/` declares one as `PAGE`."""

    path: str  # a Werkzeug rule. A parameter named after a column, as in /horse/<horse>, selects the circuit
    title: str
    layout: Callable[[PageContext], Any]
    register_callbacks: Callable[[CallbackRegistry], None] | None = None
    nav_order: int | None = None  # the sort key of its link in the top bar, or None for no link
    parent_path: str | None = None  # for a page with no link, the path of the link to highlight
    needs_data: bool = True
    shows_efp: bool = True  # whether the starter-model notice applies


class RouteTable:
    def __init__(self, pages: Iterable[PageDefinition]) -> None:
        rules = [Rule(page.path, endpoint=page) for page in pages]
        self._adapter = Map(rules, strict_slashes=False, merge_slashes=False).bind("")

    def match_path(self, path: str) -> tuple[PageDefinition | None, dict[str, str]]:
        """Return the page for the percent-encoded `path` and its decoded parameters, or `(None, {})`."""
        try:
            page, parameters = self._adapter.match(path)
        except NotFound:
            return None, {}
        # Decoded after matching, because a name may contain a slash.
        return page, {name: unquote(value) for name, value in parameters.items()}
