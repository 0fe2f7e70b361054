"""Race lookup: the race list, featured races, and text search that ignores case and accents."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.membership import is_in
from horace.core.queries.locales import load_locale
from horace.core.queries.mapped_tables import concat_to_pandas, match_values
from horace.core.queries.race_terms import RaceTerms, parse_race_terms
from horace.core.queries.repository import SnapshotRepository, cached_query, list_years
from horace.core.queries.text_matching import build_needle, normalize_text, split_terms
from horace.core.snapshot import datasets

NAME_COLUMNS = ("horse", "jockey", "trainer")
RIDE_COLUMNS = [*RIDE_KEY, *NAME_COLUMNS, "odds", "finish", "official_finish", "finished", "win_share"]
RACE_LABEL_COLUMNS = ["race_id", "track", "date", "number"]
FEATURED_RACE_COUNT = 4


@dataclass(frozen=True)
class SearchResult:
    rows: pd.DataFrame  # every matching race with its winner or, if `by_name`, every matching ride
    by_name: bool  # whether the query selects runners and not whole races


def sort_latest_first(races: pd.DataFrame) -> pd.DataFrame:
    """Sort by descending date, then by track and race number."""
    return races.sort_values(["date", "track", "number"], ascending=[False, True, True])


@cached_query
def load_race_list(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return every race, latest first. `is_entries_only` marks those with no result or running data."""
    conditions = ["distance_m", "course", "going", "race_type", "runners", "tier", "result_source"]
    races = repository.load_races(circuit)[[*RACE_LABEL_COLUMNS, *conditions]]
    races["is_entries_only"] = races["result_source"].isna() & (races["tier"] == "results")
    return sort_latest_first(races)


@cached_query
def load_featured_races(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return the first `FEATURED_RACE_COUNT` races by descending data completeness, date and purse."""
    races = repository.load_races(circuit)
    completeness = races["result_source"].notna().astype(int) + 2 * (races["tier"] != "results")
    completeness += 4 * (races["tier"] == "tracking") + 8 * (races["tracked"] > 1)
    ranked = races.assign(completeness=completeness).sort_values(
        ["completeness", "date", "purse"], ascending=False
    )
    return ranked.head(FEATURED_RACE_COUNT).copy()


def join_winners(repository: SnapshotRepository, circuit: str, races: pd.DataFrame) -> pd.DataFrame:
    """Add the `RIDE_COLUMNS` of one winner to each of `races`. They are null where there is no result."""
    winners = _load_winners(repository, circuit)
    return races.merge(winners[is_in(winners["race_id"], races["race_id"])], on="race_id", how="left")


@cached_query
def _load_winners(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    races = repository.load_races(circuit)
    winners = _select_rides(repository, circuit, races, lambda rides: rides["win_share"].to_numpy() > 0)
    return winners.drop_duplicates("race_id")


def _select_rides(
    repository: SnapshotRepository,
    circuit: str,
    races: pd.DataFrame,
    compute_mask: Callable[[pa.Table], np.ndarray],
) -> pd.DataFrame:
    """Return the rides that `compute_mask` selects in the years of `races`, reading a year at a time."""
    years = list_years(races) or list_years(repository.load_races(circuit))[-1:]
    tables = (repository.map_partition(datasets.RIDES, (circuit, year), RIDE_COLUMNS) for year in years)
    return concat_to_pandas(table.take(compute_mask(table).nonzero()[0]) for table in tables)


@cached_query
def load_track_names(repository: SnapshotRepository, circuit: str) -> dict[str, str]:
    """Return the name of each track by its code: the feed's, or else the registry's, or else the code."""
    names = load_locale(repository, circuit).track_names
    return {code: names.get(code, code) for code in repository.load_races(circuit)["track"].unique()}


@cached_query
def _load_name_index(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """Return each `name` with its `kind` (one of `NAME_COLUMNS`) and `search_text`, most starts first."""
    start_counts: Counter[tuple[str, str]] = Counter()
    for year in list_years(repository.load_races(circuit)):
        rides = repository.load_rides(circuit, RIDE_COLUMNS, [year])
        for kind in NAME_COLUMNS:
            start_counts.update(
                {(kind, str(name)): count for name, count in rides[kind].value_counts().items()}
            )
    rows = [(kind, name, normalize_text(name)) for (kind, name), _ in start_counts.most_common()]
    return pd.DataFrame(rows, columns=["kind", "name", "search_text"], dtype="str")


def _match_names(repository: SnapshotRepository, circuit: str, terms: Sequence[str]) -> pd.DataFrame:
    """Return the rows of the name index in which each of `terms` starts a word."""
    names = _load_name_index(repository, circuit)
    for term in terms:
        names = names[names["search_text"].str.contains(build_needle(term), regex=False)]
    return names if terms else names.head(0)


def find_names(repository: SnapshotRepository, circuit: str, query: str) -> pd.DataFrame:
    """Return the `kind` and `name` of each name that matches `query`: exact ones first, then by starts."""
    names = _match_names(repository, circuit, split_terms(query))
    return names.sort_values("search_text", key=lambda texts: texts != normalize_text(query), kind="stable")


def parse_query(repository: SnapshotRepository, circuit: str, query: str) -> RaceTerms:
    """A word is a track or a date unless, with the other words, it is part of a name: "Saratoga Affair"."""
    terms = split_terms(query)
    race_terms = parse_race_terms(terms, load_track_names(repository, circuit))
    if race_terms.other_terms:
        if len(_match_names(repository, circuit, terms)):
            return RaceTerms("", (), None, tuple(terms))
        without_tracks = parse_race_terms(terms, {})
        if len(_match_names(repository, circuit, without_tracks.other_terms)):
            return without_tracks
    return race_terms


@cached_query
def search_races(repository: SnapshotRepository, circuit: str, query: str) -> SearchResult:
    """Return every race or ride that matches `query`, latest first.

    The terms that are no date, track or race number match one name if they can: "Jose Ortiz" is not Irad
    Ortiz riding for a trainer called Jose. Otherwise each term matches any name of a ride, or the race type.
    """
    race_terms = parse_query(repository, circuit, query)
    races, terms = race_terms.select_races(load_race_list(repository, circuit)), race_terms.other_terms
    race_types = [
        race_type
        for race_type in races["race_type"].dropna().unique()
        if terms and all(f" {term} " in normalize_text(race_type) for term in terms)
    ]
    if race_types or not terms:
        races = races[races["race_type"].isin(race_types)] if terms else races
        return SearchResult(join_winners(repository, circuit, races), by_name=False)
    names = _match_names(repository, circuit, terms)
    name_sets = [names] if len(names) else [_match_names(repository, circuit, [term]) for term in terms]
    value_sets = [
        {kind: pa.array(names["name"][names["kind"] == kind], pa.large_string()) for kind in NAME_COLUMNS}
        for names in name_sets
    ]

    def compute_mask(rides: pa.Table) -> np.ndarray:
        masks = [[match_values(rides[kind], values[kind]) for kind in NAME_COLUMNS] for values in value_sets]
        return np.any(masks, axis=1).all(axis=0)

    return SearchResult(
        races.merge(_select_rides(repository, circuit, races, compute_mask), on="race_id"), by_name=True
    )
