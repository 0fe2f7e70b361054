"""One cell's text as a value. Each function raises ValueError, saying what it expected."""

import re
import unicodedata
from collections.abc import Callable, Iterable

from horace.core.domain import notation, statuses
from horace.core.domain.notation.numbers import GROUPED_NUMBER, parse_grouped_number, parse_number

NULL_SPELLINGS = {
    "",
    "-",
    "--",
    "---",
    "#NAME?",
    "#VALUE!",
    "–",
    "—",
    "?",
    ".",
    "NA",
    "N/A",
    "n/a",
    "#N/A",
    "NULL",
    "null",
    "NaN",
    "nan",
    "None",
    r"\N",
}
# What `place` returns for a status, until `split_statuses` moves it to its own column.
SCRATCHED, DID_NOT_FINISH, DISQUALIFIED, VOID = -1.0, -2.0, -3.0, -4.0
NEGATIVE_PLACE = -2.5  # a file's own code for a non-finisher, such as -1

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\ufeff]")
THREE_DECIMALS = r"\.\d{3}$"
_ONE_MARK = re.compile(r"\d+(?P<mark>[.,])(?P<digits>\d+)")
STATUS_CODES = {
    statuses.SCRATCHED: SCRATCHED,
    statuses.DID_NOT_FINISH: DID_NOT_FINISH,
    statuses.DISQUALIFIED: DISQUALIFIED,
    statuses.VOID: VOID,
}


def normalize_cell(cell: str) -> str | None:
    """Without padding or invisible marks. None for the usual ways of writing "no value"."""
    cell = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", cell).replace("’", "'")).split())
    return None if cell in NULL_SPELLINGS else cell


def parse_text(cell: str) -> str:
    return cell


def parse_code(cell: str) -> str:
    return cell.upper()


def parse_track(cell: str) -> str:
    """Letters, digits and underscores only, because it becomes part of a race id and of URLs."""
    if not (name := "_".join(re.findall(r"[^\W_]+", cell.upper()))):
        raise ValueError("a track's code or name")
    return name


def format_typed_number(value: float | str) -> str:
    """A number of a typed format as exact text. A fourth decimal rules out a thousands separator."""
    return re.sub(THREE_DECIMALS, r"\g<0>0", str(value))


def build_amount_parser(column_cells: Iterable[str], max_value: float) -> Callable[[str], float]:
    """A parser for one column, in which the mark of 1.200 may be a decimal mark or a thousands separator.

    It is a decimal mark if any cell uses it as one: 1207.5, or 804.672 where `max_value` rules out 804,672.
    """
    decimal_marks = {
        match["mark"]
        for cell in column_cells
        if (match := _ONE_MARK.fullmatch(cell))
        and not re.fullmatch("0{1,2}", match["digits"])
        and (not GROUPED_NUMBER.fullmatch(cell) or parse_grouped_number(cell) > max_value)
    }

    def parse_amount(cell: str) -> float:
        match = _ONE_MARK.fullmatch(cell)
        return parse_number(cell) if match and match["mark"] in decimal_marks else parse_grouped_number(cell)

    return parse_amount


def parse_integer(cell: str) -> float:
    value = parse_number(cell) if re.fullmatch(r"\d+[.,]0{1,2}", cell) else parse_grouped_number(cell)
    if not value.is_integer():
        raise ValueError("a whole number")
    return value


def parse_id(cell: str) -> str:
    """An id, which a spreadsheet may have formatted as a number."""
    try:
        return str(int(parse_integer(cell)))
    except ValueError:
        return cell.upper()


def parse_program_number(cell: str) -> str:
    if not (match := re.fullmatch(r"'?0*(\d{1,3})(?:[.,]0+)? ?([A-Z]?)", cell.upper())):
        raise ValueError("a program number such as 5 or 1A")
    return match[1] + match[2]


def parse_place(cell: str) -> float:
    """A place, or the code of a status."""
    finish = notation.parse_finish(cell)
    if isinstance(finish, str):
        return STATUS_CODES[finish]
    return NEGATIVE_PLACE if finish < 0 else float(finish)


def normalize_column_name(name: str) -> str:
    """A column's name without the case, spacing and punctuation that people vary."""
    return re.sub(r"[\W_]", "", name.lower())
