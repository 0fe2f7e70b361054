"""Columns whose name leaves their unit or origin open. One is used only if no other is plausible."""

import math
from collections.abc import Callable, Mapping

import pandas as pd

from horace.core.domain import notation
from horace.core.domain.notation.margins import MarginReference
from horace.core.domain.notation.numbers import parse_grouped_number
from horace.core.domain.notation.odds import parse_explicit_odds
from horace.core.domain.notation.quantities import YARD_M, is_metric_distance
from horace.core.units import FURLONG_M, POUND_KG
from horace.precompute.parsing.file_schema import ParseResult

MIN_PLAUSIBLE_SHARE = 0.9  # of a column's values or races, for a unit to be plausible
BOOK_RANGE = (0.97, 1.5)  # from an exchange's book to a bookmaker's on a large field
WEIGHT_RANGE_KG = (40, 85)  # in pounds this is 88 to 187, so the two units cannot be confused
FURLONG_RANGE = (4.5, 40)  # a smaller number may be miles or kilometres
MIN_METRIC_DISTANCE = 800  # a smaller number may be a sprint in yards, or hundredths of a furlong
HALF_FURLONG_YARDS = 110
MIN_UNORDERED_RACES = 3  # to show that a column of margins is not measured from the winner


def infer_distances(text: pd.Series, result: ParseResult) -> pd.DataFrame:
    """Return `distance_m` and `units` for each cell of a `distance` column."""
    explicit, bare = _split_cells(text, notation.parse_distance, parse_grouped_number, result)
    is_long = bare >= MIN_METRIC_DISTANCE
    is_converted = (bare - (bare / FURLONG_M * 2).round() * FURLONG_M / 2).abs() <= 1  # 6f as 1207 m
    plausibility = {
        "distance_m": is_long & ((bare % 50 == 0) | is_converted),
        "distance_furlongs": bare.between(*FURLONG_RANGE),
        # American distances also include a mile and 70 yards, which charts round to 1830.
        "distance_yards": is_long & ((bare % HALF_FURLONG_YARDS == 0) | bare.isin([1800, 1830])),
    }
    column = _choose_column(text, bare, plausibility, result)
    unit_m = {"distance_m": 1.0, "distance_furlongs": FURLONG_M, "distance_yards": YARD_M, None: math.nan}
    distance_m = explicit.fillna(bare * unit_m[column])
    metric_cells = [cell for cell in text[explicit.notna()].unique() if is_metric_distance(cell)]
    is_metric = text.isin(metric_cells) | (explicit.isna() & (column == "distance_m"))
    units = is_metric.map({True: "metric", False: "imperial"}).where(distance_m.notna())
    return pd.DataFrame({"distance_m": distance_m, "units": units})


def infer_weights(text: pd.Series, result: ParseResult) -> pd.Series:
    """Return kilograms for each cell of a `weight` column."""
    explicit, bare = _split_cells(text, notation.parse_weight, notation.parse_number, result)
    readings = {"weight_kg": bare, "weight_lb": bare * POUND_KG}
    plausibility = {name: weights.between(*WEIGHT_RANGE_KG) for name, weights in readings.items()}
    column = _choose_column(text, bare, plausibility, result)
    weights = explicit.fillna(readings[column]) if column else explicit
    return _mask_outliers(text, weights, WEIGHT_RANGE_KG, result)


def infer_odds(text: pd.Series, runners: pd.DataFrame, result: ParseResult) -> pd.Series:
    """Return odds to 1 for each cell of an `odds` column. `runners` has each cell's ride key."""
    explicit, bare = _split_cells(text, parse_explicit_odds, notation.parse_odds, result)
    readings = {"odds_to_1": bare, "odds_decimal": (bare - 1).round(6)}
    plausibility = {}
    for name, odds in readings.items():
        prices = runners.assign(odds=explicit.fillna(odds)).loc[lambda rows: ~rows.duplicated()]
        by_race = (1 / (prices["odds"] + 1)).groupby(prices["race_id"])
        is_plausible = by_race.sum().between(*BOOK_RANGE) & (by_race.max() <= 1)
        plausibility[name] = runners["race_id"].map(is_plausible)
    column = _choose_column(text, bare, plausibility, result)
    return _mask_outliers(text, explicit.fillna(readings[column]) if column else explicit, (0, 2000), result)


def infer_margins(
    margins: pd.Series, race_ids: pd.Series, places: pd.Series, result: ParseResult
) -> pd.Series:
    """Return margins behind the winner, from a column that may hold margins to a neighbouring runner.

    It does if they decrease somewhere in most races. The runner that has no margin shows which neighbour.
    """
    rows = pd.DataFrame({"race_id": race_ids, "place": places, "margin": margins})[places > 0]
    rows = rows.sort_values(["race_id", "place", "margin"])
    by_race = rows["margin"].groupby(rows["race_id"])
    is_unordered = (by_race.diff() < 0).groupby(rows["race_id"]).any()[by_race.count() > 2]
    if is_unordered.sum() < MIN_UNORDERED_RACES or is_unordered.mean() <= 0.5:
        return margins
    rows = rows[rows["race_id"].isin(is_unordered.index)].assign(next_margin=by_race.shift(-1))
    winners, last_runners = rows[rows["place"] == 1], rows.drop_duplicates("race_id", keep="last")
    evidence: dict[MarginReference, pd.Series] = {
        "previous": ~(winners["margin"] > 0) | (winners["margin"] == winners["next_margin"]),
        "next": ~(last_runners["margin"] > 0),
    }
    references = [name for name, mask in evidence.items() if mask.mean() >= MIN_PLAUSIBLE_SHARE]
    if len(references) != 1:
        message = "Margins that are not behind the winner. Say in a mapping how they are measured"
        result.add_warning("unknown", margins.count(), message)
        return margins * math.nan
    message = f"Margins to the {references[0]} horse, converted to margins behind the winner"
    result.add_warning("repaired", margins.count(), message)
    return notation.accumulate_margins(margins, race_ids, places, references[0])


def _split_cells(
    text: pd.Series,
    parse_explicit: Callable[[str], float | None],
    parse_bare: Callable[[str], float],
    result: ParseResult,
) -> tuple[pd.Series, pd.Series]:
    """Return the values of the cells that state their unit, and of the bare positive numbers."""
    explicit, bare = (
        text.map({cell: _try_parse(parse, cell) for cell in text.dropna().unique()}).astype(float)
        for parse in (parse_explicit, parse_bare)
    )
    invalid = text[explicit.isna() & bare.isna()].dropna()
    result.add_cell_warning(invalid, f"{text.name} cannot be read")
    return explicit, bare.where(explicit.isna() & (bare > 0))


def _try_parse(parse: Callable[[str], float | None], cell: str) -> float | None:
    try:
        return parse(cell)
    except ValueError:
        return None


def _choose_column(
    text: pd.Series, bare: pd.Series, plausibility: Mapping[str, pd.Series], result: ParseResult
) -> str | None:
    """Return the only key of `plausibility` whose mask holds for nearly all of `bare`, and report it."""
    is_bare = bare.notna()
    if not is_bare.any():
        return None
    names = [name for name, mask in plausibility.items() if mask[is_bare].mean() >= MIN_PLAUSIBLE_SHARE]
    if len(names) == 1:
        message = f"Rows where {text.name} has no unit and was read as {names[0]}, the only plausible one"
        result.add_warning("repaired", is_bare.sum(), message)
        return names[0]
    remedy = f"Rename the column to {' or '.join(names or plausibility)}"
    result.add_cell_warning(text[is_bare], f"{text.name} has no unit", remedy)
    return None


def _mask_outliers(
    text: pd.Series, values: pd.Series, valid_range: tuple[float, float], result: ParseResult
) -> pd.Series:
    is_outlier = values.notna() & ~values.between(*valid_range)
    result.add_cell_warning(text[is_outlier], f"{text.name} is implausible")
    return values.mask(is_outlier)
