"""Race days, however they are spelled. Whether the day or the month comes first is never guessed."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta

from dateutil import parser

from horace.core.domain.notation.margins import SPREADSHEET_EPOCH
from horace.precompute.parsing.options import DATE_ORDERS

VALID_YEARS = range(1900, 2200)

_YEAR_LAST = re.compile(r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d{2})([ T,].*)?")
_EXPECTED = "a date such as 2019-06-08"


class AmbiguousDateError(ValueError):
    """The order of a date's parts is unknown, which puts its whole column in doubt."""


def build_date_parser(cells: Iterable[str], order: str | None) -> Callable[[str], str]:
    """Reads one column. A date in it such as 19/04/2019 shows the order for the rest."""
    matches = [match for cell in cells if (match := _YEAR_LAST.fullmatch(cell))]
    if order is None and _may_be_year_first(matches):
        return _reject_short_year
    if order == "year-first" and all(len(match[3]) == 2 for match in matches):
        return lambda cell: parse_date(cell, order)
    pairs = [(int(match[1]), int(match[2])) for match in matches]
    evident_orders = {DATE_ORDERS[second > 12] for first, second in pairs if (first > 12) != (second > 12)}
    column_order = evident_orders.pop() if len(evident_orders) == 1 else order
    return lambda cell: parse_date(cell, column_order)


def _may_be_year_first(matches: list[re.Match[str]]) -> bool:
    """Whether dates such as 20/03/13 are valid year first, and then span fewer years than year last."""
    try:
        years = [_parse_numeric_date(match, "year-first").year for match in matches]
    except ValueError:
        return False
    last_parts = [int(match[3]) for match in matches]
    return bool(years) and max(years) - min(years) + 1 < max(last_parts) - min(last_parts)


def _reject_short_year(cell: str) -> str:
    raise AmbiguousDateError(
        "a date whose year and day can be told apart: add --date-order year-first or "
        "--date-order day-first, or write it as 2019-06-08"
    )


def parse_date(cell: str, order: str | None = None) -> str:
    match = _YEAR_LAST.fullmatch(cell)
    if match and order is None and int(match[1]) != int(match[2]):
        raise AmbiguousDateError(
            "a date whose day and month can be told apart: add --date-order day-first or "
            "--date-order month-first, or write it as 2019-06-08"
        )
    try:
        value = _parse_numeric_date(match, order) if match else _parse_unambiguous(cell)
    except ValueError, OverflowError:
        raise ValueError(f"a {order} date" if match and order else _EXPECTED) from None
    if value.year not in VALID_YEARS:
        raise ValueError(_EXPECTED)
    return value.isoformat()


def _parse_numeric_date(match: re.Match[str], order: str | None) -> date:
    date_format = ("%d %m " if order == "day-first" else "%m %d ") + ("%Y" if len(match[3]) == 4 else "%y")
    if order == "year-first":
        date_format = "%y %m %d"
    return datetime.strptime(" ".join(match.group(1, 2, 3)), date_format).date()


def _parse_unambiguous(cell: str) -> date:
    if re.fullmatch(r"\d{4}-\d\d-\d\d", cell):
        return date.fromisoformat(cell)
    if match := re.match(r"(\d{4}) ?年 ?(\d\d?) ?月 ?(\d\d?) ?日", cell):
        return date(*map(int, match.groups()))
    if serial := re.fullmatch(r"(\d{5})([.,]\d+)?", cell):
        return SPREADSHEET_EPOCH + timedelta(int(serial[1]))
    if not re.search(r"^\d{4}[-/. ]|^\d{8}|[A-Za-z]{3}", cell):
        raise ValueError
    # The parser fills what is missing from its default, so two defaults agree only on a whole date.
    defaults = datetime(2000, 1, 1), datetime(2001, 3, 2)
    (value,) = {parser.parse(cell, default=default, ignoretz=True).date() for default in defaults}
    return value
