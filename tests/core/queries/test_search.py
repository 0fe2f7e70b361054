import pytest

from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.search import search_races
from horace.core.snapshot import Snapshot
from tests.core.queries.multi_year_circuit import CIRCUIT, build_repository


def test_only_the_required_years_of_rides_are_read(tmp_path, monkeypatch):
    repository, years_read, read_arrow = build_repository(tmp_path), set(), Snapshot.read_arrow

    def record_read(snapshot, name, *args):
        years_read.update(name[2:] if name[0] == "rides" else [])
        return read_arrow(snapshot, name, *args)

    monkeypatch.setattr(Snapshot, "read_arrow", record_read)
    years = RaceFilter(season="2003").list_years(repository, CIRCUIT)
    assert len(repository.load_rides(CIRCUIT, ["horse"], years)) == 2
    assert len(repository.load_rides_where(CIRCUIT, "race_id", "BEL-2003-03-01-1")) == 2
    assert years_read == {"2003"}


@pytest.mark.parametrize(
    ("query", "row_count", "by_name"),
    [
        ("JOSE nun", 4, True),
        ("jockey 2", 4, True),
        ("foal2001", 2, True),
        ("nunez 2002", 2, True),
        ("belmont 2 march", 2, False),
        ("2002-03", 2, False),
        ("2 Mar 2002", 1, False),
        ("March 2nd, 2002", 1, False),
        ("2/3/2002", 1, False),
        ("3/2/2002", 1, False),
        ("2 Feb 2002", 0, False),
        ("BEL race 1", 4, False),
        ("BEL race 3", 0, False),
        ("BEL-2003-03-01-1", 1, False),
        ("Belmont Park stakes", 4, False),
        ("foal2002 nunez", 2, True),
        ("nunez at nowhere", 0, True),
        ("", 4, False),
    ],
)
def test_search_matches_names_tracks_and_dates(tmp_path, query, row_count, by_name):
    repository = build_repository(tmp_path)
    result = search_races(repository, CIRCUIT, query)
    assert (len(result.rows), result.by_name) == (row_count, by_name)
