"""Filters select the same rows on a page, in its download and in an export, and follow the user."""

import io
import random
import re
from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import expect

from horace.core.api import open_cache, read_table
from horace.core.jockeys.leaderboard import RANKING_SCORES, SUBJECT_KEYS
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.dashboard.app import create_app
from horace.dashboard.panels.jockeys.leaderboard import LEADERBOARD_GRID
from horace.dashboard.routing.page_context import PageContext
from tests.cli.conftest import horace  # noqa: F401
from tests.dashboard.locators import read_text

SAMPLE_COUNT = 6


@pytest.mark.parametrize("cache_fixture", ["season_cache", "new_york_cache"])
def test_the_page_its_download_and_the_export_agree_for_random_filters(
    request,
    monkeypatch,
    cache_fixture,
    horace,  # noqa: F811
):
    cache_directory, generator = request.getfixturevalue(cache_fixture), random.Random(16)
    monkeypatch.setattr(LEADERBOARD_GRID, "page_size", 500)  # fewer pages to render
    repository = SnapshotRepository(open_cache(cache_directory))
    circuit = repository.list_circuits()[0]
    context, races = PageContext(circuit, "metric", {}, {}, repository), repository.load_races(circuit)
    client, row_count = create_app(Cache(cache_directory)).server.test_client(), 0
    for subject in [*SUBJECT_KEYS] * (SAMPLE_COUNT // len(SUBJECT_KEYS)):
        race = races.iloc[generator.randrange(len(races))]
        choices = {**race[["track", "surface", "going"]].dropna(), "distance": "route", "since": race["date"]}
        filters = dict(generator.sample(sorted(choices.items()), 2))
        rank = generator.choice(
            [score for score in RANKING_SCORES if (subject, score) != ("horses", "rating")]
        )
        parameters = {
            "of": subject,
            "filters": filters,
            "estimate": "efp",
            "rank": rank,
            "min_rides": 1,
            "decay": 0.01,
        }
        views = [LEADERBOARD_GRID.render_view(context, parameters)]
        views += [
            LEADERBOARD_GRID.render_view(context, parameters, page=page)
            for page in range(2, views[0]["page_count"] + 1)
        ]
        keys = [column["id"].split()[1] for column in views[0]["columns"]]
        displayed = pd.DataFrame(
            [[row[f"c{index}"][0] for index in range(len(keys))] for view in views for row in view["rows"]],
            columns=keys,
        )
        options = [f"--{key}={value}" for key, value in filters.items()]
        exported = horace(
            "export",
            subject,
            f"--cache={cache_directory}",
            f"--circuit={circuit}",
            f"--rank={rank}",
            "--min=1",
            "--decay=0.01",
            *options,
        )
        assert client.get(views[0]["url"]).text == exported.out
        for key in ("rank", *SUBJECT_KEYS[subject], "rides", "wins", rank):
            expected = pd.read_csv(io.StringIO(exported.out))[key].tolist()
            assert displayed[key].tolist() == pytest.approx(expected), (parameters, key)
        row_count += len(displayed)
    assert row_count > 100


def test_filters_follow_links_and_every_verdict_names_them(open_page, season_cache):
    snapshot = open_cache(season_cache)
    races, rides = read_table(snapshot, "races"), read_table(snapshot, "rides")
    rides = rides[rides["race_id"].isin(races.query("surface == 'turf' and distance_m >= 1600")["race_id"])]
    page = open_page(season_cache, "/?surface=turf&distance=route&until=soon")
    expect(page.get_by_text("until=soon is not a date")).to_be_visible()
    page.get_by_role("link", name="Jockeys").click()
    expect(page.locator("#jockeys-grid-caption")).to_contain_text("in turf routes")
    first, second = (read_text(page.locator(f"#jockeys-grid [data-row='{index}'] a")) for index in (0, 1))
    page.locator("#jockeys-grid").get_by_role("link", name=first, exact=True).click()
    page.locator("#jockey-vs").click()
    page.get_by_role("option", name=second, exact=True).click()
    finished = rides.dropna(subset="target")
    shared_ids = set.intersection(
        *(set(finished.loc[finished["jockey"] == name, "race_id"]) for name in (first, second))
    )
    verdict = page.locator(".card", has_text="Head to head in turf routes")
    expect(verdict).to_contain_text(
        re.compile(rf"In {len(shared_ids)} races? together") if shared_ids else "not finished a race together"
    )
    page.get_by_role("tab", name="Every ride").click()
    expect(page.locator("#jockey-rides-range")).to_contain_text(f" of {(rides['jockey'] == first).sum()}")


def test_a_course_or_race_in_the_query_selects_its_circuit(new_york_cache, render_page_json):
    race = read_table(open_cache(new_york_cache), "races", circuit="New York jumps").iloc[0]
    trip = f"{race['track']} {race['course']} {race['distance_m']:.0f}"
    for url in (f"/pace?{urlencode({'trip': trip})}", f"/forecast?race={race['race_id']}"):
        assert '"circuit": "New York jumps"' in render_page_json(new_york_cache, url)


def test_a_disqualified_winner_is_never_displayed_as_the_winner(new_york_cache, render_page_json):
    race_id = "AQU-2019-01-26-2"
    rides = read_table(open_cache(new_york_cache), "rides", race=race_id).set_index("finish")
    demoted, promoted = rides.loc[1], rides.loc[2]
    card_page = render_page_json(new_york_cache, "/card/AQU/2019-01-26")
    assert card_page.index(promoted["horse"]) < card_page.index(f"{demoted['horse']} was first at the wire")
    race_page = render_page_json(new_york_cache, f"/race/{race_id}")
    assert f"{promoted['horse']} won on the disqualification of {demoted['horse']}" in race_page
    assert race_page.index("1st (2nd at the wire)") < race_page.index("2nd (1st at the wire)")
    assert "officially placed 2nd of 9. It was 1st at the wire" in render_page_json(
        new_york_cache, f"/ride/{race_id}/{demoted['program_number']}"
    )
