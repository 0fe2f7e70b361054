import io

import pandas as pd
import pytest

from horace.core.api import read_table
from horace.core.snapshot import Cache
from horace.dashboard.app import create_app


@pytest.fixture(scope="module")
def client(season_cache):
    return create_app(Cache(season_cache)).server.test_client()


def test_csv_and_json_stream_the_rows_that_the_filters_select(client, season_cache):
    snapshot = Cache(season_cache).load_latest()
    races, rides = read_table(snapshot, "races"), read_table(snapshot, "rides")
    jockey = rides["jockey"].mode()[0]
    turf_ids = races.loc[races["surface"] == "turf", "race_id"]
    expected = rides[(rides["jockey"] == jockey) & rides["race_id"].isin(turf_ids)]
    csv_response, json_response = (
        client.get(f"/api/rides.{extension}", query_string={"jockey": jockey, "surface": "turf"})
        for extension in ("csv", "json")
    )
    assert "Content-Length" not in csv_response.headers
    assert 0 < len(expected) < (rides["jockey"] == jockey).sum()
    for table in (pd.read_csv(io.BytesIO(csv_response.data)), pd.DataFrame(json_response.json)):
        assert table["race_id"].tolist() == expected["race_id"].tolist()
        assert table["aefp"].tolist() == pytest.approx(expected["aefp"].tolist(), nan_ok=True)


@pytest.mark.parametrize("table", ["races", "rides", "frames", "jockeys", "horses", "pairs", "forecasts"])
def test_a_filter_that_matches_no_race_gives_only_the_header(client, table):
    assert len(client.get(f"/api/{table}.csv?season=1900").text.splitlines()) == 1
    assert client.get(f"/api/{table}.json?season=1900").json == []


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/api/owners.csv", 404, "There is no table 'owners'"),
        ("/api/rides.json?decay=fast", 400, "decay must be a number"),
        ("/api/rides.csv?surfce=turf", 400, "no option 'surfce'"),
        ("/api/views/jockeys-grid.csv?state=[]", 400, "download link"),
    ],
)
def test_an_invalid_request_gets_its_cause(client, path, status, message):
    response = client.get(path)
    assert response.status_code == status
    assert message in response.text


def test_downloads_need_the_password(season_cache, monkeypatch):
    monkeypatch.setenv("HORACE_PASSWORD", "example-password")
    client = create_app(Cache(season_cache)).server.test_client()
    for path in ("/api/races.csv", "/api/races.json", "/api/views/jockeys-grid.csv"):
        assert client.get(path).status_code == 401
    assert client.get("/api/races.csv", auth=("", "example-password")).status_code == 200
