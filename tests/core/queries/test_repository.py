import pandas as pd
import pytest

from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import Cache, datasets

RACES = pd.DataFrame(
    {
        "race_id": ["a", "b", "c"],
        "date": ["2018-06-08", "2018-06-09", "2019-06-08"],
        "track": ["BEL", "SAR", "BEL"],
        "distance_m": [1207.008, 1600.0, 1609.344],
        "result_source": "official",
    }
)


@pytest.fixture
def repository(tmp_path):
    cache = Cache(tmp_path)
    builder = cache.create_builder()
    for year, races in RACES.groupby(RACES["date"].str[:4]):
        datasets.RACES.write_table(builder, "NY", year, rows=races)
        rides = races[["race_id"]].assign(horse=f"Horse of {year}", odds=2.5)
        datasets.RIDES.write_table(builder, "NY", year, rows=rides)
    return SnapshotRepository(cache.commit_snapshot(builder))


def test_a_query_runs_once_for_each_snapshot_and_arguments(repository, tmp_path):
    calls = []

    @cached_query
    def record_call(repository, argument):
        calls.append((repository.snapshot.number, argument))

    cache = Cache(tmp_path)
    next_repository = SnapshotRepository(cache.commit_snapshot(cache.create_builder()), repository.lru_cache)
    for queried_repository in (repository, next_repository, repository):
        for argument in "xyx":
            record_call(queried_repository, argument)
    assert calls == [(1, "x"), (1, "y"), (2, "x"), (2, "y")]


def test_modifying_a_returned_table_does_not_change_the_cache(repository):
    races, rides = repository.load_races("NY"), repository.load_rides("NY", ["odds"], ["2019"])
    races.loc[0, "track"], rides.loc[0, "odds"] = "AQU", 0.0
    assert repository.load_races("NY").loc[0, "track"] == "BEL"
    assert repository.load_rides("NY", ["odds"], ["2019"])["odds"].tolist() == [2.5]


def test_rides_are_selected_by_year_or_value_and_keep_their_dtypes_when_empty(repository):
    assert repository.load_rides("NY", ["race_id"], ["2018"])["race_id"].tolist() == ["a", "b"]
    assert repository.load_rides_where("NY", "horse", "Horse of 2019")["race_id"].tolist() == ["c"]
    assert repository.load_rides_where("NY", "race_id", "c", "a")["race_id"].tolist() == ["a", "c"]
    for rides in (
        repository.load_rides("NY", ["odds"], ["1999"]),
        repository.load_rides_where("NY", "race_id", "z"),
    ):
        assert (len(rides), rides["odds"].dtype) == (0, float)


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"season": "all", "track": None}, "abc"),
        ({"track": "BEL"}, "ac"),
        ({"distance": "sprint"}, "a"),
        ({"distance": "route"}, "bc"),
        ({"distance": "1609"}, "c"),
        ({"season": "2018"}, "ab"),
        ({"season": "recent"}, "bc"),
        ({"season": "2019", "until": "2018-06-08"}, ""),
    ],
)
def test_a_filter_selects_races_and_their_rows(repository, values, expected):
    race_filter = RaceFilter.from_mapping(values)
    assert "".join(race_filter.select_races(repository, "NY")["race_id"]) == expected
    assert "".join(race_filter.select_rows(repository, "NY", RACES)["race_id"]) == expected
