"""Checks on whole races, after their records are merged. Implausible values become null and are reported.

The input tables keep those values, so a later correction to the race restores the ones that were right.
"""

from collections import defaultdict

import pandas as pd

from horace.core.domain import results
from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.statuses import DID_NOT_FINISH

MAX_SPEED = 24.0  # m/s, on average from the start; the quarter-mile record is under 20
MIN_SPEED = 5.0  # m/s; a horse that is tailed off over fences still averages 9
MAX_DRAFT_RACE_M = 200.0  # Ban'ei horses pull sledges this far at a walk, so MIN_SPEED does not apply
MIN_CALL_DISTANCE_M = 100.0  # over less, the standing start dominates the average speed
BOOK_RANGE = (0.4, 2.0)  # wide enough for a withdrawn favourite, and for bookmakers on forty runners
MIN_BOOK_RUNNERS = 4  # fewer rows are often only the placed horses
MIN_PLACE_CODE = 25  # past the field size, a place this high is a file's code for a non-finisher
MIN_ORDERED_MARGINS = 6  # with this many in order, one exception is a demotion or a typing error

type Problems = defaultdict[str, list[str]]  # by race id


def check_races(
    races: pd.DataFrame, starts: pd.DataFrame, sections: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the tables without their implausible values. Each race's `implausibility` describes them."""
    problems: Problems = defaultdict(list)
    distances_m = races.set_index("race_id")["distance_m"]
    for check_starts in (_check_places, _check_margins, _check_book):
        starts = check_starts(starts, problems)
    _report_repeated_names(starts, problems)
    race_m = starts["race_id"].map(distances_m).astype(float)
    finish_seconds = _check_speeds(starts, "finish_seconds", race_m, problems)
    run_m = sections["race_id"].map(distances_m).astype(float) - sections["metres_to_go"]
    seconds = _check_speeds(sections, "seconds", run_m.where(run_m >= MIN_CALL_DISTANCE_M), problems)
    descriptions = {race_id: "; ".join(dict.fromkeys(texts)) for race_id, texts in problems.items()}
    return (
        races.assign(implausibility=races["race_id"].map(descriptions).astype("str")),
        starts.assign(finish_seconds=finish_seconds),
        sections.assign(seconds=seconds),
    )


def _report_rows(problems: Problems, rows: pd.DataFrame, template: str) -> None:
    """Add `template`, formatted with the columns of each race's first row in `rows`."""
    for row in rows.sort_values(RIDE_KEY).drop_duplicates("race_id").to_dict("records"):
        problems[row["race_id"]].append(template.format_map(row))


def _check_speeds(rows: pd.DataFrame, column: str, run_m: pd.Series, problems: Problems) -> pd.Series:
    speed = run_m / rows[column]
    is_implausible = (speed > MAX_SPEED) | ((speed < MIN_SPEED) & (run_m > MAX_DRAFT_RACE_M))
    _report_rows(
        problems,
        rows[RIDE_KEY].assign(time=rows[column], run_m=run_m)[is_implausible],
        "times such as runner {program_number}'s {time:,g} s for {run_m:,.0f} m are left unknown",
    )
    return rows[column].mask(is_implausible)


def _check_places(starts: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    """A place past the row count is kept if the file may list only part of the field."""
    race_ids = starts["race_id"]
    row_count = race_ids.groupby(race_ids).transform("size")
    stated_size = starts["stated_field_size"].groupby(race_ids).transform("max")
    field_size = row_count.mask(stated_size > row_count, stated_size)
    places = starts[["finish", "official_finish"]]
    is_too_high = places.gt(field_size, axis=0)
    rows = starts[RIDE_KEY].assign(place=places.max(axis=1), field_size=field_size)
    is_excess = is_too_high.any(axis=1)
    has_winner = (places.min(axis=1) == 1).groupby(race_ids).transform("any")
    is_code = is_excess & has_winner & (places.min(axis=1) >= MIN_PLACE_CODE)
    is_unknown = is_excess & ~is_code & stated_size.notna()
    prefix = "runner {program_number} has place {place:g} of {field_size:g}"
    _report_rows(problems, rows[is_code], prefix + ", which is read as a non-finisher")
    _report_rows(problems, rows[is_unknown], prefix + ", which is left unknown")
    _report_rows(problems, rows[is_excess & ~is_code & ~is_unknown], prefix + ", so runners may be missing")
    starts = starts.assign(
        **places.mask(is_too_high.mul(is_code | is_unknown, axis=0)),
        status=starts["status"].mask(is_code, DID_NOT_FINISH),
        finished=starts["finished"].mask(is_code, False),
    )
    # A dead heat of n runners occupies n places.
    is_crowded = starts["finish"].groupby(race_ids).rank(method="min") > starts["finish"]
    _report_rows(
        problems,
        starts.loc[is_crowded, [*RIDE_KEY, "finish"]].sort_values("finish").drop_duplicates("race_id"),
        "a place is shared, but runner {program_number} has place {finish:g} as if it were not",
    )
    return starts


def _check_margins(starts: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    rows = starts[[*RIDE_KEY, "finish", "beaten_m"]].dropna().sort_values(["race_id", "finish", "beaten_m"])
    race_ids, margins = rows["race_id"], rows["beaten_m"].groupby(rows["race_id"])
    # Many tables repeat the winning margin on the winner's row.
    is_winning_margin = (rows["finish"] == 1) & (rows["beaten_m"] == margins.shift(-1))
    is_beaten_winner = (rows["finish"] == 1) & (rows["beaten_m"] > 0) & ~is_winning_margin
    is_decrease = rows["beaten_m"] < margins.shift()
    is_suspect = is_beaten_winner | is_decrease | (rows["beaten_m"] > margins.shift(-1))
    others = rows["beaten_m"].mask(is_suspect)
    is_unordered = others < others.groupby(race_ids).cummax()
    is_isolated = (is_decrease.groupby(race_ids).transform("sum") == 1) & (
        others.groupby(race_ids).transform("count") >= MIN_ORDERED_MARGINS
    )
    is_isolated &= ~is_unordered.groupby(race_ids).transform("any")
    is_implausible = is_suspect.where(is_isolated, is_suspect.groupby(race_ids).transform("any"))
    _report_rows(
        problems, rows[is_implausible], "margins behind the winner that contradict the order are left unknown"
    )
    beaten_m = starts["beaten_m"].copy()
    beaten_m[rows.index] = rows["beaten_m"].mask(is_winning_margin, 0.0).mask(is_implausible)
    return starts.assign(beaten_m=beaten_m)


def _check_book(starts: pd.DataFrame, problems: Problems) -> pd.DataFrame:
    race_ids = starts["race_id"]
    book = results.compute_implied_probability(starts).groupby(race_ids).transform("sum")
    priced_count = starts["odds"].groupby(race_ids).transform("count")
    field_size = starts[["finish", "stated_field_size"]].groupby(race_ids).transform("max").max(axis=1)
    is_whole_field = (priced_count == race_ids.groupby(race_ids).transform("size")) & ~(
        field_size > priced_count
    )
    low, high = BOOK_RANGE
    is_implausible = (book > high) | ((book < low) & is_whole_field & (priced_count >= MIN_BOOK_RUNNERS))
    _report_rows(
        problems,
        starts[RIDE_KEY].assign(book=book)[is_implausible],
        "the odds make a book of {book:.0%}, so they are left unknown",
    )
    return starts.assign(odds=starts["odds"].mask(is_implausible))


def _report_repeated_names(starts: pd.DataFrame, problems: Problems) -> None:
    """The names are kept, as one of them is right. On a card, a jockey may also be booked for a reserve."""
    for column, is_checked in (("horse", True), ("jockey", results.has_result(starts))):
        is_repeated = starts.duplicated(["race_id", column], keep=False) & is_checked
        for (race_id, name), rows in starts[is_repeated].groupby(["race_id", column]):
            problems[race_id].append(
                f"runners {' and '.join(rows['program_number'])} have one {column}, {name}"
            )
