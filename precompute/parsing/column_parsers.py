"""Parse columns of text. An invalid cell becomes null, and an invalid key costs its row or race."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from horace.core.domain import notation
from horace.core.errors import InputError
from horace.precompute.parsing import cell_parsers, date_parsers, limits
from horace.precompute.parsing.file_schema import (
    ColumnSpec,
    FileSchema,
    ParseResult,
    ParseWarning,
    format_examples,
)

MIN_INVALID_VALUES = 3  # with fewer values, most of them being invalid says nothing about the column


@dataclass(frozen=True)
class _CellErrors:
    """The cells of one column that have one fault."""

    name: str
    cells: pd.Series  # their text, indexed by row
    problem: str  # completes "Rows where ..."
    remedy: str
    is_fatal: bool = False

    def format_message(self) -> str:
        count = f"{len(self.cells):,} row{'' if len(self.cells) == 1 else 's'}"
        return f"{self.problem} in {count} ({format_examples(self.cells)}). {self.remedy}"


def parse_columns(rows: pd.DataFrame, schema: FileSchema, result: ParseResult) -> pd.DataFrame:
    """Every column of the schema but the streamed ones. One that the file lacks is unknown throughout.

    Raises one InputError that lists every faulty column, if any of them makes the file unusable.
    """
    columns, errors = {}, list[_CellErrors]()
    for name, column in schema.columns.items():
        if column.is_streamed:
            continue
        if name not in rows:
            columns[name] = pd.Series(np.nan, rows.index, float if column.is_numeric else "str")
            continue
        values, column_errors = _parse_column(rows[name], name, column, result.options.date_order)
        if name in schema.required and not column.is_key:
            column_errors = _escalate_errors(column_errors, values.count())
        errors += column_errors
        if values.dtype == float:
            values = _mask_invalid_values(values, rows[name], name, column, result, errors)
        columns[name] = values
    return _report_errors(pd.DataFrame(columns), rows, schema, result, errors)


def parse_streamed_column(text: pa.Array, rows: np.ndarray, name: str, column: ColumnSpec) -> np.ndarray:
    """The same values as `parse_columns` would give, at the speed that millions of rows need."""
    for get_text in (lambda: text, lambda: pc.replace_substring(pc.utf8_trim_whitespace(text), ",", ".")):
        try:
            values = get_text().cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            continue
        if column.parse is not cell_parsers.parse_integer or np.array_equal(values, values.round()):
            return values
    values, errors = _parse_column(text.to_pandas().set_axis(rows), name, column, None)
    _raise_if_fatal(_escalate_errors(errors, values.count()))
    return values.to_numpy(float)


def _escalate_errors(errors: list[_CellErrors], valid_count: int) -> list[_CellErrors]:
    """Make the `errors` of one column fatal if they outnumber its valid cells."""
    is_fatal = sum(len(error.cells) for error in errors) > max(valid_count, MIN_INVALID_VALUES)
    return [replace(error, is_fatal=error.is_fatal or is_fatal) for error in errors]


def _raise_if_fatal(errors: list[_CellErrors]) -> None:
    if any(error.is_fatal for error in errors):
        messages = [
            f"{error.format_message()}." for error in sorted(errors, key=lambda error: not error.is_fatal)
        ]
        heading = [f"it has {len(messages)} problems:"] if len(messages) > 1 else []
        raise InputError("\n  ".join(heading + messages))


def _report_errors(
    values: pd.DataFrame,
    text: pd.DataFrame,
    schema: FileSchema,
    result: ParseResult,
    errors: list[_CellErrors],
) -> pd.DataFrame:
    """Report `errors`, and return `values` without the rows, and the races, that have an unknown key."""
    keys = [name for name in values if schema.columns[name].is_key and name in text]
    race_keys = [name for name in keys if schema.columns[name].parse is not cell_parsers.parse_program_number]
    places = values[[name for name in values if schema.columns[name].parse is cell_parsers.parse_place]]
    is_unnumbered = values[keys].isna().any(axis=1) & (places == cell_parsers.SCRATCHED).any(axis=1)
    result.add_warning("skipped", is_unnumbered.sum(), "Scratched horses without a number")
    values = values[~is_unnumbered]
    errors = [replace(error, cells=error.cells[error.cells.index.isin(values.index)]) for error in errors]
    for name in keys:
        reported_rows = [row for error in errors if error.name == name for row in error.cells.index]
        blank_rows = values.index[values[name].isna()].difference(reported_rows)
        errors.append(_CellErrors(name, text[name][blank_rows], f"{name} is empty", "Fill it in"))
    errors = [error for error in errors if len(error.cells)]

    has_no_key = values[keys].isna().any(axis=1)
    is_rejected = has_no_key
    if race_keys and has_no_key.any():  # a field that lost a runner would be merged as if it were whole
        is_rejected = has_no_key.groupby([values[name] for name in race_keys], dropna=False).transform("any")
    if has_no_key.any() and (is_rejected.all() or has_no_key.mean() > 0.5):
        errors = [replace(error, is_fatal=error.is_fatal or error.name in keys) for error in errors]
    _raise_if_fatal(errors)

    for error in errors:
        if error.name not in keys:
            result.add_cell_warning(error.cells, error.problem, error.remedy)
        elif error.name in race_keys or not race_keys:
            rows_label = f"row {error.cells.index[0]:,}" + (" and others" if len(error.cells) > 1 else "")
            result.warnings.append(ParseWarning("set aside", error.format_message(), (rows_label,)))
        else:
            race_values = values.loc[error.cells.index, race_keys].dropna()
            for key, race_rows in race_values.groupby(race_keys):
                race_id = "-".join(f"{part:g}" if isinstance(part, float) else part for part in key)
                result.reject_race(
                    race_id, replace(error, cells=error.cells[race_rows.index]).format_message()
                )
    return values[~is_rejected]


def _choose_parser(
    column: ColumnSpec, column_cells: Iterable[str], date_order: str | None
) -> Callable[[str], Any]:
    """Dates and grouped numbers are ambiguous in one cell, so their parsers depend on the whole column."""
    if column.parse is date_parsers.parse_date:
        return date_parsers.build_date_parser(column_cells, date_order)
    if column.parse is cell_parsers.parse_grouped_number:
        return cell_parsers.build_amount_parser(
            column_cells, min(column.valid_range[1], column.max_grouped_value)
        )
    return column.parse


def _parse_cell(cell: str, parse: Callable[[str], Any], column: ColumnSpec) -> Any:
    try:
        return parse(cell)
    except ValueError:
        if column.fallback_parse is None:
            raise
        return column.fallback_parse(cell)


def _parse_column(
    text: pd.Series, name: str, column: ColumnSpec, date_order: str | None
) -> tuple[pd.Series, list[_CellErrors]]:
    codes, spellings = pd.factorize(text)
    normalized = [cell_parsers.normalize_cell(cell) for cell in spellings.tolist()]
    if column.parse is not cell_parsers.parse_text:
        normalized = [cell and notation.normalize_text(cell) for cell in normalized]
    parse = _choose_parser(column, filter(None, normalized), date_order)
    values: list[Any] = [None] * len(normalized)
    invalid_codes: defaultdict[tuple[str, str, bool], list[int]] = defaultdict(list)
    for code, cell in enumerate(normalized):
        if cell and len(cell) > limits.MAX_CELL_CHARACTERS:
            problem = f"{name} is over the limit of {limits.MAX_CELL_CHARACTERS} characters"
            invalid_codes[problem, "Shorten it", False].append(code)
        elif cell:
            try:
                values[code] = _parse_cell(cell, parse, column)
            except ValueError as error:
                is_fatal = isinstance(error, date_parsers.AmbiguousDateError)
                invalid_codes[f"{name} cannot be read", f"Make it {error}", is_fatal].append(code)
    errors = [
        _CellErrors(name, text[np.isin(codes, error_codes)], *fault)
        for fault, error_codes in invalid_codes.items()
    ]
    is_numeric = column.is_numeric or any(isinstance(value, float) for value in values)
    return pd.Series(values, dtype=float if is_numeric else "str").take(codes).set_axis(text.index), errors


def _mask_invalid_values(
    values: pd.Series,
    text: pd.Series,
    name: str,
    column: ColumnSpec,
    result: ParseResult,
    errors: list[_CellErrors],
) -> pd.Series:
    """Return `values` without sentinels and out-of-range numbers. The latter are added to `errors`."""
    is_sentinel = values.isin(column.sentinels)
    sentinel_text = " or ".join(f"{sentinel:g}" for sentinel in sorted(values[is_sentinel].unique()))
    result.add_warning(
        "unknown", is_sentinel.sum(), f"Rows where {name} is {sentinel_text}, which stands for no value"
    )
    values = values.mask(is_sentinel)
    is_invalid = values.notna() & ~values.between(*column.valid_range)
    values = values.mask(is_invalid)
    if is_invalid.any():
        low, high = column.valid_range
        bounds = f"from {1 if column.parse is cell_parsers.parse_place else low:,g} to {high:,.0f}"
        error = _CellErrors(
            name, text[is_invalid], f"{name} is not {bounds}", "Check the column's name and its unit"
        )
        errors += _escalate_errors([error], values.count())
    return values
