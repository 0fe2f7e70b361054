"""A short HTML table that prints whole, which a grid does not."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from dash import html

from horace.core.domain.records import list_records
from horace.dashboard.components.grid import GridColumn, Row


def build_plain_table(table: pd.DataFrame, columns: Sequence[GridColumn], label: str) -> html.Div:
    """`label` is the ARIA label of the region, which scrolls sideways on a narrow screen."""
    alignments = [
        "right" if pd.api.types.is_numeric_dtype(table[column.key]) and not column.left else None
        for column in columns
    ]
    aligned_columns = list(zip(columns, alignments, strict=True))
    header = [
        html.Th(column.title, title=column.tooltip, className=alignment, scope="col")
        for column, alignment in aligned_columns
    ]
    rows = [
        html.Tr(
            [html.Td(_build_cell(row, column), className=alignment) for column, alignment in aligned_columns]
        )
        for row in list_records(table)
    ]
    return build_scroll_region(
        html.Table([html.Thead(html.Tr(header)), html.Tbody(rows)], className="plain"), label
    )


def build_scroll_region(table: html.Table, label: str) -> html.Div:
    aria_label: dict[str, Any] = {"aria-label": label}
    return html.Div(table, className="table-scroll", role="region", tabIndex=0, **aria_label)


def _build_cell(row: Row, column: GridColumn) -> Any:
    text = column.text(row) if column.text else column.format(row[column.key])
    css_class = column.css_class and column.css_class(row)
    if href := column.link and column.link(row):
        return html.A(text, href=href, className=css_class)
    return html.Span(text, className=css_class) if css_class else text
