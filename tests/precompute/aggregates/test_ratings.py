import shutil

import numpy as np
import pandas as pd
import pytest

from horace.core.api import read_table
from horace.core.queries import jockeys
from horace.core.snapshot import Cache, datasets
from horace.precompute.aggregates.ratings import refresh_ratings
from horace.precompute.aggregates.scope import RefreshScope

CIRCUIT = "Simulated"
YEAR = "2025"


@pytest.fixture
def builder(season_cache, tmp_path):
    return Cache(shutil.copytree(season_cache, tmp_path / "cache")).create_builder()


def test_the_job_recovers_the_simulators_skills_and_habits(season, season_cache):
    table = jockeys.export_jockeys(Cache(season_cache).load_latest(), CIRCUIT).merge(season.jockeys)
    assert table["rating"].corr(table["skill"]) > 0.5
    assert table["ground_saved_m"].corr(table["width_habit_m"]) < -0.8
    assert table["break_gained_m"].corr(table["break_habit"]) > 0.5


@pytest.mark.parametrize("decay", [0, 0.05])
def test_the_export_is_the_mean_of_each_jockeys_rides(season_cache, decay):
    snapshot = Cache(season_cache).load_latest()
    rides = read_table(snapshot, "rides", decay=decay).dropna(subset="finish").groupby("jockey")
    table = read_table(snapshot, "jockeys", decay=decay).set_index("jockey").sort_index()
    assert table["rides"].tolist() == rides.size().tolist()
    assert table["wins"].sum() == 112
    assert table["daefp_scaled"].tolist() == pytest.approx(rides["daefp_scaled"].mean().tolist())
    assert np.allclose(table["aefp"], table["daefp_scaled"]) == (decay == 0)


def test_a_refresh_from_nothing_writes_the_same_bytes(builder):
    before = dict(builder.blobs)
    datasets.ALL_RATINGS.remove_partitions(builder, CIRCUIT)
    refresh_ratings(builder, CIRCUIT, RefreshScope())
    assert builder.blobs == before


def test_summaries_follow_a_corrected_name_and_are_removed_with_their_tracking(builder):
    rides = datasets.RIDES.read_table(builder, CIRCUIT, YEAR)
    datasets.RIDES.write_table(
        builder, CIRCUIT, YEAR, rows=rides.replace({"jockey": {rides["jockey"][0]: "Renamed"}})
    )
    refresh_ratings(builder, CIRCUIT, RefreshScope())
    assert "Renamed" in datasets.RATING_CURVES.read_table(builder, CIRCUIT, YEAR)["jockey"].tolist()
    datasets.EFP_CURVES.remove_partitions(builder, CIRCUIT)
    refresh_ratings(builder, CIRCUIT, RefreshScope())
    assert not datasets.RATING_DECAYS.has_partition(builder, CIRCUIT)
    assert jockeys.export_jockeys(builder, CIRCUIT)["aefp"].isna().all()


def set_null(*columns):
    return lambda rides: rides.assign(
        **{name: rides[name].where(pd.Series(False, rides.index)) for name in columns}
    )


# A ResourceWarning comes from garbage-collecting an earlier test's SQLite connection.
@pytest.mark.filterwarnings("error", "ignore:unclosed database:ResourceWarning")
@pytest.mark.parametrize(
    ("change", "listed", "rated"),
    [
        (lambda rides: rides[rides["runners"] == 3], 3, 3),
        (lambda rides: rides[rides["win_share"] == 1].head(1), 1, 0),
        (lambda rides: rides.assign(jockey="Only"), 1, 0),
        (set_null("horse", "market_probability", "draw", "weight_kg"), 24, 24),
        (set_null("jockey"), 0, 0),
        (set_null("target", "win_share"), 0, 0),
    ],
    ids=["one race", "one ride", "one jockey", "bare results", "no jockeys", "no results"],
)
def test_sparse_data_lists_and_rates_the_expected_jockeys(builder, change, listed, rated):
    datasets.RIDES.write_table(
        builder, CIRCUIT, YEAR, rows=change(datasets.RIDES.read_table(builder, CIRCUIT, YEAR))
    )
    refresh_ratings(builder, CIRCUIT, RefreshScope())
    table = jockeys.export_jockeys(builder, CIRCUIT)
    assert (len(table), table["rating"].count()) == (listed, rated)
