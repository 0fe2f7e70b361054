"""One trainer's printable sheet."""

from functools import partial

from horace.dashboard.panels.person_sheet import build_sheet
from horace.dashboard.routing.page_definition import PageDefinition

PAGE = PageDefinition(
    "/trainer/<trainer>/sheet",
    "Trainer sheet",
    partial(build_sheet, role="trainer"),
    parent_path="/stables",
    shows_efp=False,
)
