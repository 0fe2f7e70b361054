"""Conversions that the readers of scraped results share."""

import re

import pandas as pd

from horace.core.domain import notation, statuses
from horace.precompute.parsing import cell_parsers
from horace.precompute.parsing.file_schema import ParseResult


def parse_race_number(cell: str) -> float:
    """Parse 1, R1, 1R, Race 1, 第1場 or `RACE 1 (821)`, whose bracket counts the season's races."""
    return cell_parsers.parse_integer(re.sub(r"^(RACE|R|第)|(R|場|レース)? ?(\(\d+\))?$", "", cell.upper()))


def describe_going(going: pd.Series, surface: pd.Series) -> dict[str, pd.Series]:
    """Return the `going` and `softness` columns. A going's translation depends on the `surface`."""
    pairs = pd.DataFrame({"text": going, "surface": surface}).dropna(subset="text").fillna("")
    distinct = pairs.drop_duplicates()
    names = list(map(notation.parse_going, distinct["text"], distinct["surface"], strict=True))
    described = pairs.merge(distinct.assign(going=names, softness=list(map(notation.get_softness, names))))
    described = described.set_axis(pairs.index).reindex(going.index)
    return {"going": described["going"].astype("str"), "softness": described["softness"].astype(float)}


def drop_unnumbered(runners: pd.DataFrame, result: ParseResult) -> pd.DataFrame:
    """Drop the rows without a `program_number`, and report those that are not of scratched horses."""
    is_unnumbered = runners["program_number"].isna()
    is_lost = is_unnumbered & (runners.get("status") != statuses.SCRATCHED)
    result.add_warning("skipped", is_lost.sum(), "Rows without a horse number", runners["race_id"][is_lost])
    return runners[~is_unnumbered]
