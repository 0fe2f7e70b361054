"""A meeting's racecards as they stood that morning. Only `load_actual_early_positions` reads its results."""

from collections.abc import Sequence

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.domain.results import get_official_finish
from horace.core.form import prior_form
from horace.core.form.betting_record import compute_betting_record
from horace.core.form.racecard import summarize_form
from horace.core.form.speed_figures import compute_speed_figure
from horace.core.form.standard_times import CONTEXT_RACES, LEADING_FINISHER_COUNT, fit_standard_times
from horace.core.form.start_filter import StartFilter
from horace.core.queries.form import load_horse_runs
from horace.core.queries.repository import SnapshotRepository, cached_query, list_years
from horace.core.queries.start_query import load_matching_starts
from horace.core.queries.start_table import load_start_table
from horace.core.queries.text_matching import build_natural_key
from horace.core.snapshot import datasets

_DECLARATION_COLUMNS = [
    *RIDE_KEY,
    "horse",
    "jockey",
    "trainer",
    "draw",
    "weight_kg",
    "official_rating",
    "age",
]
_PRIOR_COLUMNS = ["days_off", "style", "usual_early_position", "last_lost_lengths"]
_NO_CUTOFF = "9999"


def load_racecard(repository: SnapshotRepository, circuit: str, race_id: str) -> pd.DataFrame:
    """A row for each runner, by program number: its declaration, and the columns of `summarize_form`."""
    runners, _ = _load_meeting(repository, circuit, *_get_meeting_key(repository, circuit, race_id))
    return runners[runners["race_id"] == race_id].reset_index(drop=True)


def load_prior_form_lines(
    repository: SnapshotRepository, circuit: str, race_id: str, horse: str
) -> pd.DataFrame:
    """As `add_form_line_columns`, for the runs of `horse` before the day of its race `race_id`."""
    track, date = _get_meeting_key(repository, circuit, race_id)
    _, runs = _load_meeting(repository, circuit, track, date)
    return add_form_line_columns(repository, circuit, runs[runs["horse"] == horse], date)


def add_form_line_columns(
    repository: SnapshotRepository, circuit: str, runs: pd.DataFrame, before: str = _NO_CUTOFF
) -> pd.DataFrame:
    """Add `race_type`, `running_positions` and the columns of `summarize_next_runs` to one horse's `runs`."""
    columns = [*RIDE_KEY, "call", "position"]
    splits = repository.select_rows_where(datasets.SPLITS, circuit, "race_id", runs["race_id"], columns)
    calls = splits.merge(runs[RIDE_KEY]).dropna().sort_values("call")
    positions = calls["position"].astype(int).astype(str).groupby(calls["race_id"]).agg("-".join)
    runs = runs.merge(repository.load_races(circuit)[["race_id", "race_type"]])
    runs["running_positions"] = positions.reindex(runs["race_id"]).to_numpy()
    return prior_form.summarize_next_runs(load_start_table(repository, circuit), runs, before)


def find_qualifiers(
    repository: SnapshotRepository, circuit: str, race_ids: Sequence[str], start_filter: StartFilter
) -> list[tuple[str, str]]:
    """The race id and program number of each runner that meets `start_filter`, whatever its odds and date."""
    starts = load_start_table(repository, circuit)
    runners = starts[starts["race_id"].isin(race_ids)]
    matches = runners[start_filter.drop_odds_and_dates().compute_mask(runners)]
    return list(zip(matches["race_id"], matches["program_number"], strict=True))


def build_course_filter(repository: SnapshotRepository, circuit: str, race_id: str) -> StartFilter:
    """The starts on earlier days over the race's track, course and distance, and its rail where known."""
    starts = load_start_table(repository, circuit)
    race = starts.iloc[(starts["race_id"] == race_id).to_numpy().nonzero()[0][0]]
    categories = {key: [race[key]] for key in ("track", "course", "distance", "rail") if pd.notna(race[key])}
    previous_day = pd.Timestamp(race["date"]) - pd.Timedelta(days=1)
    return StartFilter.from_conditions(categories, until=previous_day.date().isoformat())


@cached_query
def load_course_record(
    repository: SnapshotRepository, circuit: str, course_filter: StartFilter
) -> tuple[pd.DataFrame, int]:
    """The betting record of each `draw` and `style`, with "" for all of them, and the number of races."""
    starts = load_matching_starts(repository, circuit, course_filter)
    draws, styles = (starts[key].astype("str") for key in ("draw", "style"))
    groupings = (draws + "|" + styles, draws + "|", "|" + styles)
    record = pd.concat(compute_betting_record(starts, groups) for groups in groupings)
    keys = [tuple(name.split("|")) for name in record.index]
    record.index = pd.MultiIndex.from_tuples(keys, names=["draw", "style"])
    return record, starts["race_id"].nunique()


def load_actual_early_positions(repository: SnapshotRepository, circuit: str, race_id: str) -> pd.Series:
    """`early_position` by program number, for the runners that have one."""
    rides = repository.select_rows_where(
        datasets.RIDES, circuit, "race_id", [race_id], [*RIDE_KEY, "early_position"]
    )
    return rides.set_index("program_number")["early_position"].dropna()


def _get_meeting_key(repository: SnapshotRepository, circuit: str, race_id: str) -> tuple[str, str]:
    races = repository.load_races(circuit)
    index = int(is_in(races["race_id"], [race_id]).argmax())
    return races["track"].iloc[index], races["date"].iloc[index]


@cached_query
def _load_meeting(
    repository: SnapshotRepository, circuit: str, track: str, date: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The runners at `track` on `date`, and their runs on earlier days, oldest first."""
    races, starts = repository.load_races(circuit), load_start_table(repository, circuit)
    card = races.loc[(races["track"] == track) & (races["date"] == date)]
    runners = (
        repository.load_rides_where(circuit, "race_id", *card["race_id"])[_DECLARATION_COLUMNS]
        .merge(card[["race_id", "track", "course", "distance_m"]])
        .merge(
            starts.loc[starts["date"] == date, [*RIDE_KEY, *_PRIOR_COLUMNS]].astype(
                dict.fromkeys([*RIDE_KEY, "style"], "str")
            )
        )
        .sort_values("program_number", key=lambda numbers: numbers.map(build_natural_key), ignore_index=True)
    )
    runs = load_horse_runs(repository, circuit, *sorted(runners["horse"].dropna().unique()))
    runs = runs[runs["has_result"] & (runs["date"] < date)].merge(races[["race_id", "tier"]])
    # The stored figures depend on standard times that later races helped to fit.
    timed_runs = runs.merge(_fit_prior_standard_times(repository, circuit, date), on="race_id", how="left")
    runs = runs.assign(
        figure=compute_speed_figure(timed_runs),
        place=get_official_finish(runs),
        placed=prior_form.compute_placed(runs),
    )
    return summarize_form(runners, runs), runs


@cached_query
def _fit_prior_standard_times(repository: SnapshotRepository, circuit: str, date: str) -> pd.DataFrame:
    races = repository.load_races(circuit)
    races = races[races["date"] < date].tail(CONTEXT_RACES)
    rides = _load_leading_finishers(repository, circuit, *list_years(races))
    return fit_standard_times(races, rides).reset_index(drop=True)


def _load_leading_finishers(repository: SnapshotRepository, circuit: str, *years: str) -> pd.DataFrame:
    rides = repository.load_rides(circuit, ["race_id", "finish", "finish_seconds", "target"], years)
    return rides[rides["finish"] <= LEADING_FINISHER_COUNT]
