"""One jockey's printable sheet."""

from functools import partial

from horace.dashboard.panels.person_sheet import build_sheet
from horace.dashboard.routing.page_definition import PageDefinition

PAGE = PageDefinition(
    "/jockey/<jockey>/sheet",
    "Jockey sheet",
    partial(build_sheet, role="jockey"),
    parent_path="/jockeys",
    shows_efp=False,
)
