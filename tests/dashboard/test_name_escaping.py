"""Names from input files are rendered as text and encoded in URLs, whatever characters they contain."""

import csv
import shutil
from urllib.parse import quote, unquote

import pytest
from playwright.sync_api import expect

from benchmarks.harness.live_engine import open_engine
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.dashboard import router
from horace.dashboard.components import urls
from horace.precompute import job
from horace.precompute.live.replay_source import ReplaySource

NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "O'Brien / Smith", "José Ñúñez"]
MARKUP = NAMES[0]
CIRCUIT = "Simulated"
IS_RENDERED_SCRIPT = """() => !document.querySelector('[data-dash-is-loading]')
    && [...document.querySelectorAll('.chart, div.grid')].every(
        (part) => !part.offsetParent || part.querySelector('.main-svg')
            || part.querySelector('.grid-row')?.textContent)"""


@pytest.fixture(scope="module")
def cache_and_ride(season, season_cache, tmp_path_factory):
    """A cache in which one race's first four horses, jockeys and trainers have `NAMES`, and its winner."""
    race = season.truth[season.truth["race_id"] == season.truth["race_id"].iloc[-1]].nsmallest(4, "finish")
    starts = season.starts.merge(season.horse_ids.rename(columns={"race": "race_number"})).merge(
        season.horses
    )
    starts = starts.replace({kind: dict(zip(race[kind], NAMES, strict=True)) for kind in ("horse", "jockey")})
    starts = starts[[*season.starts.columns, "horse"]].assign(trainer=starts["jockey"])
    directory = tmp_path_factory.mktemp("names")
    starts.to_csv(directory / "starts.csv", index=False)
    cache = shutil.copytree(season_cache, directory / "cache")
    job.run_precompute(Cache(cache), [directory / "starts.csv"])
    return cache, race.iloc[0]


def navigate_to(page, url):
    """Navigate on the client, which is faster than a page load."""
    with page.expect_response(lambda response: '"address"' in (response.request.post_data or "")):
        page.evaluate("(address) => horace.navigate(address)", url)
    page.wait_for_function(IS_RENDERED_SCRIPT)


def test_names_render_as_text_on_every_page(open_page, cache_and_ride):
    cache, ride = cache_and_ride
    track, date = ride["race_id"].split("-")[0], ride["race_id"].split("-", 1)[1][:10]
    path_parameters = {
        "race_id": ride["race_id"],
        "program_number": ride["program_number"],
        "track": track,
        "date": date,
    }
    queries = {
        "/": {"q": MARKUP},
        "/stars": {"horses": urls.encode_list(NAMES)},
        "/explain": {"jockey": MARKUP},
        "/forecast": {"race": ride["race_id"]},
    }
    paths_without_names = {"/pace", "/model", "/data", "/explain"}
    source = ReplaySource(SnapshotRepository(Cache(cache).load_latest()), ride["race_id"])
    with open_engine(cache, cache, source) as engine:
        engine.process_messages(source.take_messages(15))
    page = open_page(cache)
    for definition in router.get_pages():
        segments = [
            quote(path_parameters.get(segment[1:-1], MARKUP), safe="") if "<" in segment else segment
            for segment in definition.path.split("/")
        ]
        navigate_to(page, urls.build_url("/".join(segments), CIRCUIT, **queries.get(definition.path, {})))
        if definition.path not in paths_without_names:
            expect(page.locator("#page")).to_contain_text(MARKUP)
        assert page.locator("img[src=x]").count() == 0
        assert "&lt;" not in page.locator("#page").text_content(), definition.path
        for text, href in page.eval_on_selector_all(
            "#page a", "links => links.map(a => [a.textContent, a.pathname])"
        ):
            if text in NAMES and href.split("/")[1] in ("jockey", "horse", "trainer"):
                assert unquote(href.split("/", 2)[2]) == text


@pytest.mark.parametrize("kind", ["jockey", "horse", "trainer"])
def test_every_name_has_a_profile_page(render_page_json, cache_and_ride, kind):
    for name in NAMES:
        assert f'["h1", {{}}, "{name}"]' in render_page_json(
            cache_and_ride[0], urls.build_profile_url(kind, name, CIRCUIT)
        )


def test_name_urls_reload_and_csv_downloads_escape_formulas(open_page, cache_and_ride):
    page = open_page(cache_and_ride[0], "/stables")
    with page.expect_download() as download:
        page.wait_for_function(IS_RENDERED_SCRIPT)
        page.get_by_text("Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        trainers = {row["trainer"] for row in csv.DictReader(file)}
    assert trainers >= {MARKUP, "'=1+1", "O'Brien / Smith", "José Ñúñez"}

    navigate_to(page, "/?q=o'brien")
    page.locator(".chips a", has_text="jockey").click()
    expect(page.locator("h1")).to_have_text("O'Brien / Smith")
    page.reload()
    expect(page).to_have_title("O'Brien / Smith · HORACE")
