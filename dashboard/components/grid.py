"""Grid columns, and a grid that holds all of its rows. For a long table, use `PagedGrid`."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import repeat
from typing import Any

import pandas as pd
from dash import html

from horace.dashboard.components import formatters, saddle_cloths
from horace.dashboard.components.browser_components import Grid

VISIBLE_ROWS = 15
BOLD_WIDTH_FACTOR = 1.13  # a cell with a `css_class` may be bold
CELL_PADDING_PX, SORT_ICON_PX, MAX_COLUMN_PX = 18, 10, 260
# Character widths at 13 px in DejaVu Sans, the widest font that a browser falls back to.
_CHARACTER_PX = (
    dict.fromkeys("abcdeghknopqsuvxyz", 7.6)
    | dict.fromkeys("iljI.,:'| ", 4.1)
    | dict.fromkeys("frt()-/", 5.2)
    | dict.fromkeys("mwMW%+−½¼¾", 12.4)
)
_DEFAULT_CHARACTER_PX = 8.3
# A download includes these wherever the table has them, whether or not they are displayed.
ID_COLUMNS = ("race_id", "program_number", "horse_id", "horse", "jockey")
Row = dict[str, Any]


@dataclass(frozen=True)
class GridColumn:
    """A column that sorts by the table's column `key`, and displays `format(value)`."""

    key: str
    title: str
    format: Callable[[Any], str] = formatters.format_text
    tooltip: str | None = None  # on the header: the definition, and which direction is better
    link: Callable[[Row], str | None] | None = None
    text: Callable[[Row], str] | None = None  # overrides `format`, and takes the whole row
    css_class: Callable[[Row], str | None] | None = None  # good, bad, muted or strong
    cloth: bool = False
    width: int | None = None  # the minimum, in pixels
    pinned: bool = False
    left: bool = False  # left-align even if the values are numeric
    download_keys: tuple[str, ...] = ()  # the table's columns that a download holds instead of `key`


def build_cloth_column(key: str = "program_number") -> GridColumn:
    return GridColumn(key, "No.", cloth=True, width=58, left=True)


def build_name_column(
    key: str, build_url: Callable[[Any, str], str | None], circuit: str, **options: Any
) -> GridColumn:
    """Return a column of names that link to `build_url(name, circuit)`. `options` go to `GridColumn`."""
    return GridColumn(
        key, link=lambda row: build_url(row[key], circuit), **{"title": key.capitalize(), **options}
    )


def drop_empty_columns(table: pd.DataFrame, columns: Iterable[GridColumn]) -> list[GridColumn]:
    """Return the `columns` that have a non-null value in `table`."""
    return [column for column in columns if not table[column.key].array.isna().all()]


def list_download_keys(table: pd.DataFrame, columns: Sequence[GridColumn]) -> list[str]:
    """Return the columns of `table` that a download holds: ids, displayed values and their intervals."""
    keys = list(ID_COLUMNS)
    for column in columns:
        stem = column.key.removesuffix("_low")
        keys += column.download_keys or (column.key, f"{stem}_low", f"{stem}_high")
    return [key for key in dict.fromkeys(keys) if key in table]


def build_row_data(table: pd.DataFrame, columns: Sequence[GridColumn]) -> list[Row]:
    """Return the `rows` of a `Grid`: each row's cells, and the `record` that a download holds."""
    records = json.loads(
        table[list_download_keys(table, columns)].to_json(orient="records", double_precision=6)
    )
    return [
        row | {"record": record} for row, record in zip(build_cell_rows(table, columns), records, strict=True)
    ]


def build_cell_rows(table: pd.DataFrame, columns: Sequence[GridColumn]) -> list[Row]:
    """A cell is [sort value, text, URL, CSS class, cloth colours], less trailing nulls."""
    column_names = list(table.columns)
    records = [dict(zip(column_names, values, strict=True)) for values in table.to_numpy(object).tolist()]
    fields = [f"c{index}" for index in range(len(columns))]
    cells = [_build_cells(table[column.key], records, column) for column in columns]
    return [dict(zip(fields, row, strict=True)) for row in zip(*cells, strict=True)]


def _build_cells(values: pd.Series, records: list[Row], column: GridColumn) -> list[list[Any]]:
    raw_values = values.tolist()
    sort_values = [
        None if is_missing else value
        for value, is_missing in zip(raw_values, pd.isna(values.array).tolist(), strict=True)
    ]
    texts = map(column.text, records) if column.text else map(cache(column.format), raw_values)
    cell_fields = [
        sort_values,
        texts,
        *(
            map(get_field, records) if get_field else repeat(None)
            for get_field in (column.link, column.css_class)
        ),
    ]
    if column.cloth:
        cell_fields.append(
            [
                saddle_cloths.get_cloth_colours(value) if isinstance(value, str) else None
                for value in raw_values
            ]
        )
    cells = list(map(list, zip(*cell_fields, strict=False)))
    for cell in cells:
        while cell[-1] is None:
            cell.pop()
    return cells


def build_column_id(index: int, column: GridColumn) -> str:
    return f"{index} {column.key}"


def build_column_definitions(
    table: pd.DataFrame, columns: Sequence[GridColumn], cells: list[Row]
) -> list[dict[str, Any]]:
    """Return a grid's `columns`, each wide enough for its text in `cells`."""
    return [
        _build_column_definition(
            i,
            column,
            table[column.key],
            max((_estimate_text_px(row[f"c{i}"][1]) for row in cells), default=0),
        )
        for i, column in enumerate(columns)
    ]


@lru_cache(8192)
def _estimate_text_px(text: str) -> float:
    return sum(_CHARACTER_PX.get(character, _DEFAULT_CHARACTER_PX) for character in text)


def _build_column_definition(
    index: int, column: GridColumn, values: pd.Series, text_px: float
) -> dict[str, Any]:
    is_numeric = pd.api.types.is_numeric_dtype(values) and not column.left
    # A header wraps onto two lines.
    header_px = max(_estimate_text_px(column.title) * 0.6, *map(_estimate_text_px, column.title.split(" ")))
    content_px = max(text_px * (BOLD_WIDTH_FACTOR if column.css_class else 1), header_px + SORT_ICON_PX)
    width = column.width or min(MAX_COLUMN_PX, round(CELL_PADDING_PX + content_px))
    return {
        "id": build_column_id(index, column),  # the sort state is kept by id across updates
        "title": column.title,
        "tooltip": column.tooltip,
        "css_class": "pinned" if column.pinned else "right" if is_numeric else None,
        "width": width,
        "grows": not (column.cloth or column.pinned),
    }


def build_grid(
    element_id: str,
    table: pd.DataFrame,
    columns: Sequence[GridColumn],
    *,
    visible_rows: int = VISIBLE_ROWS,
    filename: str | None = None,
    caption: Any = None,
    download: Any = None,
) -> html.Div:
    """Return a grid that scrolls, with a search box, past `visible_rows`. `download` replaces its button."""
    rows = build_row_data(table, columns)
    definitions = build_column_definitions(table, columns, rows)
    grid = Grid(id=element_id, rows=rows, columns=definitions, visible_rows=visible_rows)
    download_attributes: dict[str, Any] = {
        "data-download": element_id,
        "data-filename": f"{filename or element_id}.csv",
    }
    button = html.Button("Download CSV", className="quiet", **download_attributes)
    footer = [html.Span(caption, className="note"), button if download is None else download]
    return html.Div([grid, html.Div(footer, className="grid-foot")], className="grid")
