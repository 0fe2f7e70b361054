"""Every start of a circuit in one compact table: what was known before the race, and how it ended."""

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.results import get_official_finish, has_result
from horace.core.domain.user_columns import list_user_columns
from horace.core.form import prior_form
from horace.core.form.draw import assign_draw_third
from horace.core.form.running_style import RUNNING_STYLES, classify_running_style
from horace.core.form.start_filter import list_filter_keys
from horace.core.queries.mapped_tables import concat_to_pandas
from horace.core.queries.race_filter import compute_distance_keys
from horace.core.queries.repository import SnapshotRepository, cached_by_year, cached_query
from horace.core.queries.text_matching import build_natural_key
from horace.core.snapshot import datasets
from horace.core.trip.losses import add_trip_losses
from horace.core.units import LENGTH_M

_TEXT_COLUMNS = [*RIDE_KEY, "horse", "jockey", "trainer"]
_FLOAT32_COLUMNS = ["runners", "win_share", "market_probability", "target", "early_position"]
_STYLE_DTYPE = pd.CategoricalDtype(RUNNING_STYLES)


@cached_query
def load_start_table(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    """The starts by date, track and race, entries included. A row takes about 100 bytes.

    It has the keys of `start_filter`, the `RECORD_INPUTS`, `place`, `result`, `has_result` and `next_row`.
    """
    years = datasets.RIDES.list_values(repository.snapshot, circuit)
    starts = concat_to_pandas(_read_year(repository, circuit, year) for year in years)
    text_columns = [name for name in starts if pd.api.types.is_string_dtype(starts[name].dtype)]
    starts = starts.astype(dict.fromkeys(text_columns, "category"))
    races = _build_race_attributes(repository.load_races(circuit))
    race_rows = races.index.get_indexer(starts["race_id"].cat.categories)[starts["race_id"].cat.codes]
    starts = starts.join(races.iloc[race_rows].set_axis(starts.index))
    starts = prior_form.add_prior_form(
        starts.iloc[np.argsort(race_rows, kind="stable")].reset_index(drop=True)
    )
    starts["next_row"] = prior_form.find_adjacent_runs(starts, "forward")
    return starts.drop(columns=["day", "ran_as", "lost_lengths", "upgrade_lengths"])


@cached_query
def load_filter_keys(repository: SnapshotRepository, circuit: str) -> list[str]:
    return list_filter_keys(load_start_table(repository, circuit))


@cached_by_year(datasets.RIDES, datasets.FORM_RIDES)
def _read_year(repository: SnapshotRepository, circuit: str, year: str) -> pd.DataFrame:
    rides = repository.load_table(datasets.RIDES, circuit, year)
    rides = add_trip_losses(
        rides.assign(pace_upgrade_m=rides.get("pace_upgrade_m", np.nan))
    )  # absent in format 1
    form = repository.load_table(datasets.FORM_RIDES, circuit, year)
    rides = rides.merge(form[[*RIDE_KEY, "usual_early_position"]], how="left")
    rides["placed"] = prior_form.compute_placed(rides)
    measures = rides[[*_FLOAT32_COLUMNS, "placed", "usual_early_position"]].assign(
        stall=rides["draw"],
        place=get_official_finish(rides),
        lost_lengths=rides["trip_lost_m"] / LENGTH_M,
        upgrade_lengths=rides["pace_upgrade_m"] / LENGTH_M,
    )
    return (
        rides[[*_TEXT_COLUMNS, "odds", *list_user_columns(rides)]]
        .join(measures.astype("float32"))
        .assign(
            payout=prior_form.compute_payout(rides),
            has_result=has_result(rides),
            result=prior_form.classify_run_result(rides),
            draw=assign_draw_third(rides),
            style=classify_running_style(rides["usual_early_position"]).astype(_STYLE_DTYPE),
            ran_as=classify_running_style(rides["early_position"]).astype(_STYLE_DTYPE),
        )
    )


def _build_race_attributes(races: pd.DataFrame) -> pd.DataFrame:
    """Indexed by `race_id`, in running order. Categories are in natural order."""
    races = races.sort_values(["date", "track", "number"]).set_index("race_id")
    texts = races[["date", "track", "going", "race_type"]].assign(
        course=races["course"].fillna(races["surface"]),
        distance=compute_distance_keys(races),
        rail=races.get("rail_position"),
        year=races["date"].str[:4],
    )
    categoricals = {
        name: pd.Categorical(values, pd.Index(sorted(values.dropna().unique(), key=build_natural_key), "str"))
        for name, values in texts.items()
    }
    return pd.DataFrame(categoricals, races.index).assign(
        number=races["number"].astype("int16"), day=races["date"].to_numpy("datetime64[D]").astype("int32")
    )
