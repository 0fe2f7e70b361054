"""Margins between runners, in lengths."""

import math
import re
from datetime import date, timedelta
from typing import Literal

import pandas as pd

from horace.core.domain.notation.numbers import normalize_text, parse_mixed_number

SPREADSHEET_EPOCH = date(1899, 12, 30)

type MarginReference = Literal["winner", "previous", "next"]

_NAMED_MARGINS = {
    name: lengths
    for lengths, names in {
        0.0: "dh dht deadheat 同着 平頭馬",
        0.05: "nose nse ns no 鼻位 鼻 ハナ",
        0.1: "shorthead shd sh shthd 短馬頭位 短頭",
        0.2: "head hd 頭位 頭 アタマ",
        0.25: "shortneck snk sn shtnk",
        0.3: "neck nk n 頸位 頸 クビ",
        math.nan: "dist dis distance distanced ml to last dnf 多個馬位 遙遙落後 未能完成賽事 大 大差",
    }.items()
    for name in names.split()
}
_UNIT = re.compile(r" ?(l|len|lengths?|馬身|個?馬位)$")


def parse_margin(text: str) -> float:
    """Return lengths from 1.25, 1-1/4, 1¼, nk, クビ or 3/4+クビ. It is NaN for "distanced" and the like."""
    text = normalize_text(text).lower()
    if (name := re.sub(r"[ .-]", "", text)) in _NAMED_MARGINS:
        return math.nan if text.startswith("-") else _NAMED_MARGINS[name]
    if text.startswith("+") and name[1:] in _NAMED_MARGINS:  # a demoted runner's lead over the winner
        return math.nan
    if len(terms := text.split("+")) > 1 and all(terms):
        return sum(map(parse_margin, terms))
    if re.fullmatch(r"[34]\d{4}(\.0+)?", text):
        return _restore_fraction(SPREADSHEET_EPOCH + timedelta(int(text[:5])))
    try:
        return parse_mixed_number(_UNIT.sub("", text))
    except ValueError:
        raise ValueError("a margin in lengths, such as 1.25, 1-1/4 or nk") from None


def _restore_fraction(day: date) -> float:
    """Invert a spreadsheet's conversion of 5-3/4 to 2004-05-03, or of 3/4 to a day of the current year."""
    month_and_day = {day.month, day.day}
    if day.year in (2002, 2004):
        numerators = month_and_day & ({1} if day.year == 2002 else {1, 3})
        if day.day in numerators:  # month first
            return day.month + day.day / (day.year - 2000)
    elif month_and_day in ({1, 2}, {1, 4}, {3, 4}):
        return min(month_and_day) / max(month_and_day)
    raise ValueError("a margin in lengths. A spreadsheet has turned this one into a date")


def accumulate_margins(
    margins: pd.Series, race_ids: pd.Series, places: pd.Series, reference: MarginReference
) -> pd.Series:
    """Return margins behind the winner, from `margins` to the `reference` runner. All share one index.

    A runner without a positive place gets NaN, as does every runner behind an unknown margin.
    """
    if reference == "winner":
        return margins
    rows = pd.DataFrame({"race_id": race_ids, "place": places, "margin": margins})[places > 0]
    # The runners of a dead heat share one gap to the neighbouring place.
    gaps = rows.groupby(["race_id", "place"])["margin"].agg(["max", "size"])
    place = pd.Series(gaps.index.get_level_values("place"), gaps.index)
    gap = gaps["max"].groupby("race_id").shift() if reference == "next" else gaps["max"]
    previous_place = place.groupby("race_id").shift()
    has_neighbour = place <= previous_place + gaps["size"].groupby("race_id").shift()
    totals = gap.where(has_neighbour).mask(place == 1, 0.0).groupby("race_id").cumsum(skipna=False)
    return rows.join(totals.round(6).rename("total"), on=["race_id", "place"])["total"].reindex(margins.index)
