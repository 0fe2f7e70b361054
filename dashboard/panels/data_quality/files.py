"""The panels that list the ingested files and their issues."""

from typing import BinaryIO

import pandas as pd
from dash import dcc, html

from horace.core.queries.export_writers import write_csv
from horace.core.queries.ingest_log import (
    COUNT_COLUMNS,
    load_file_reports,
    load_ingest_issues,
    select_stored_race_ids,
)
from horace.core.queries.repository import SnapshotRepository
from horace.dashboard.components import formatters, urls
from horace.dashboard.components.elements import build_empty_state, build_link
from horace.dashboard.components.grid import GridColumn, drop_empty_columns
from horace.dashboard.components.paged_grid import GridContent, PagedGrid
from horace.dashboard.routing.page_context import PageContext

MAX_ISSUES_PER_KIND = 40
MAX_RACE_LINKS = 8

STATUS_LABELS = {"failed": "Could not be read", "read": "Read", "ignored": "Ignored"}
ISSUE_HEADINGS = {
    "failed": ("Files that could not be read", "Nothing in them was loaded."),
    "set aside": ("Races set aside", "The rest of each file was loaded."),
    "waiting": ("Races that are waiting", "They are kept, and appear when the rest arrives."),
    "implausible": ("Races with implausible values", "A corrected file clears each."),
    "merged": ("Changes to stored races", None),
    "kept": ("Kept as they are", None),
    "skipped": ("Skipped", None),
    "unknown": ("Values left unknown", "They are never counted as zero."),
    "repaired": ("Read with an assumption", None),
    "ignored": ("Files of other kinds", None),
}


def write_issues_csv(repository: SnapshotRepository, sink: BinaryIO) -> None:
    issues = load_ingest_issues(repository)
    write_csv(iter([issues.assign(races=issues["races"].map(" ".join))]), sink)


def _load_files(context: PageContext) -> GridContent:
    table = load_file_reports(context.repository)
    caption = formatters.format_count(len(table), "file") + ", in every circuit"
    empty_state = build_empty_state(
        "No file has been loaded.", "Run horace precompute with your files, or horace demo."
    )
    return GridContent(
        table, [] if table.empty else drop_empty_columns(table, _COLUMNS), caption, empty_state
    )


FILES_GRID = PagedGrid("data-files", _load_files)


def build_issues_panel(repository: SnapshotRepository) -> html.Div:
    groups = dict(iter(load_ingest_issues(repository).groupby("kind")))
    if not groups:
        return build_empty_state("Nothing was left out.", "Every row of every file was loaded as it stood.")
    sections = [
        _build_issue_section(repository, kind, groups[kind]) for kind in ISSUE_HEADINGS if kind in groups
    ]
    button = html.Button("Download CSV", id="data-save", className="quiet")
    footer = html.Div([dcc.Download(id="data-saved"), html.Span(), button], className="grid-foot")
    return html.Div([*sections, footer], className="remarks")


def _build_issue_section(repository: SnapshotRepository, kind: str, issues: pd.DataFrame) -> html.Section:
    title, subtitle = ISSUE_HEADINGS[kind]
    listed_issues = issues.head(MAX_ISSUES_PER_KIND)
    race_ids = {race_id for ids in listed_issues["races"] for race_id in ids}
    stored_ids = select_stored_race_ids(repository, race_ids)
    entries = []
    for issue in listed_issues.itertuples():
        sentence = formatters.capitalize_first(issue.text).removesuffix(".") + ". "
        race_links = [
            build_link(race_id, urls.build_race_url(race_id) if race_id in stored_ids else None)
            for race_id in issue.races[:MAX_RACE_LINKS]
        ]
        overflow = ["and others"] * (len(issue.races) > MAX_RACE_LINKS)
        entries += [
            html.Dt(issue.subject),
            html.Dd([sentence, *(html.Span(race_link) for race_link in [*race_links, *overflow])]),
        ]
    omitted_count = len(issues) - len(listed_issues)
    return html.Section(
        [
            html.H2([title, html.Small(subtitle, className="note")]),
            html.Dl(entries),
            html.P(f"And {omitted_count:,} more, which the download lists.", className="note")
            if omitted_count
            else None,
        ]
    )


_COLUMNS = [
    GridColumn("name", "File", width=340),
    GridColumn(
        "status",
        "Outcome",
        STATUS_LABELS.__getitem__,
        css_class=lambda row: {"ignored": "muted", "failed": "bad"}.get(row["status"]),
    ),
    GridColumn("kind", "Kind", formatters.capitalize_first),
    *(GridColumn(key, key.capitalize(), formatters.format_number) for key in ("rows", *COUNT_COLUMNS)),
    GridColumn("first_date", "From", formatters.format_date),
    GridColumn("last_date", "To", formatters.format_date),
]
