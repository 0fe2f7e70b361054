"""Every score of each jockey, over the races that match a filter."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.form.strike_rates import STRIKE_RATE_INPUTS
from horace.core.jockeys.decay_interpolation import compute_default_scores, list_node_columns
from horace.core.jockeys.profile import compute_rating_gap, summarize_careers
from horace.core.jockeys.rating import Z_90
from horace.core.jockeys.scores import AVERAGED_SCORES, summarize_rides
from horace.core.queries.jockeys import join_conditional_ratings, load_overall_ratings
from horace.core.queries.mapped_tables import concat_to_pandas
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_by_year, cached_query
from horace.core.snapshot import datasets


@cached_query
def load_careers(repository: SnapshotRepository, circuit: str, race_filter: RaceFilter) -> pd.DataFrame:
    """Return the columns of `summarize_careers`. Under a filter, ratings are the leaderboard's."""
    if not race_filter:
        return load_overall_ratings(repository, circuit)
    rides = load_rated_rides(
        repository, circuit, race_filter, [*STRIKE_RATE_INPUTS, "jockey", "residual", *AVERAGED_SCORES]
    )
    ratings = join_conditional_ratings(repository, circuit, summarize_rides(rides, ["jockey"], ["residual"]))
    ratings = ratings.assign(rating_sd=(ratings["rating_high"] - ratings["rating"]) / Z_90)
    return summarize_careers(rides, ratings[["jockey", "rating", "rating_sd"]])


def load_rated_rides(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, columns: Sequence[str]
) -> pd.DataFrame:
    """Return `columns` of the matching rides, from their results, riding metrics, EFP scores and nodes."""
    stored_years = datasets.RATING_RIDES.list_values(repository.snapshot, circuit)
    years = sorted(set(race_filter.list_years(repository, circuit)).intersection(stored_years))
    tables = (
        _load_year_rides(repository, circuit, year).select(["race_id", *columns])
        for year in years or stored_years[-1:]  # with no match, one year is read for its dtypes
    )
    return concat_to_pandas(
        table.select(columns) for table in race_filter.filter_tables(repository, circuit, tables)
    )


@cached_by_year(datasets.RIDES, datasets.RATING_RIDES, datasets.RATING_DECAYS)
def _load_year_rides(repository: SnapshotRepository, circuit: str, year: str) -> pd.DataFrame:
    snapshot = repository.snapshot
    rides = repository.load_rides(
        circuit, [*RIDE_KEY, "horse", "early_position", *STRIKE_RATE_INPUTS], [year]
    )
    rides = rides.merge(repository.load_table(datasets.RATING_RIDES, circuit, year), on=RIDE_KEY)
    efp_columns, energy_columns = list_node_columns("efp"), list_node_columns("efp_energy")
    if datasets.RATING_DECAYS.has_partition(snapshot, circuit, year):
        columns = [*RIDE_KEY, *efp_columns, *energy_columns]
        rides = rides.merge(
            datasets.RATING_DECAYS.read_table(snapshot, circuit, year, columns=columns), how="left"
        )
    else:
        rides = rides.reindex(columns=[*rides, *efp_columns, *energy_columns])
    return rides.assign(**compute_default_scores(rides).drop(columns=RIDE_KEY))


def load_career(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, jockey: str
) -> pd.Series | None:
    """Return the row of `load_careers` for `jockey`, or None if none of their results matches."""
    careers = load_careers(repository, circuit, race_filter)
    matches = careers[careers["jockey"] == jockey]
    return None if matches.empty else matches.iloc[0]


def load_rating_gap(
    repository: SnapshotRepository, circuit: str, race_filter: RaceFilter, first: str, second: str
) -> tuple[float, float]:
    """Return the rating of `first` minus that of `second`, and its 90% margin of error. NaN if unrated.

    A filtered rating is the overall one plus an independent shift, whose variance adds to the gap's.
    """
    overall = load_overall_ratings(repository, circuit)
    covariance = repository.load_table(datasets.RATING_COVARIANCE, circuit)
    _, overall_margin = compute_rating_gap(overall, covariance, first, second)
    overall, filtered = (
        table.set_index("jockey").reindex([first, second])
        for table in (overall, load_careers(repository, circuit, race_filter))
    )
    shift_variance = (filtered["rating_sd"] ** 2 - overall["rating_sd"] ** 2).sum(skipna=False)
    gap = filtered["rating"][first] - filtered["rating"][second]
    return gap, np.sqrt(overall_margin**2 + Z_90**2 * shift_variance)
