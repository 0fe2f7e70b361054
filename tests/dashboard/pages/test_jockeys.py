import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from horace.core.api import read_table
from horace.core.queries.leaderboard import LeaderboardQuery, load_leaderboard
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets
from horace.dashboard.components import urls
from horace.dashboard.panels.jockeys import validation
from horace.precompute.aggregates.ratings import refresh_ratings
from horace.precompute.aggregates.scope import RefreshScope

CIRCUIT = "Simulated"
SPECIAL_NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "O'Brien / Smith, Jr."]


def export_jockeys(cache, decay=0.003):
    return read_table(Cache(cache).load_latest(), "jockeys", decay=decay).set_index("jockey")


@pytest.fixture(scope="module")
def repository(season_cache):
    return SnapshotRepository(Cache(season_cache).load_latest())


def load_ranking(repository, subject="jockeys", estimate="efp", min_rides=1, decay=0.003, **filters):
    query = LeaderboardQuery(subject, RaceFilter(**filters), estimate, "daefp_scaled", min_rides, decay)
    return load_leaderboard(repository, CIRCUIT, query).table


def copy_cache_with_rides(season_cache, directory, build_rides):
    cache = Cache(shutil.copytree(season_cache, directory / "cache"))
    builder = cache.create_builder()
    datasets.RIDES.write_table(builder, CIRCUIT, "2025", rows=build_rides(builder))
    refresh_ratings(builder, CIRCUIT, RefreshScope())
    cache.commit_snapshot(builder)
    return cache.directory


@pytest.mark.parametrize("decay", [0, 0.0037, 0.02])
def test_the_leaderboard_matches_the_export(season_cache, repository, decay):
    actual = load_ranking(repository, decay=decay).set_index("jockey")
    columns = ["rides", "wins", "aefp", "daefp_scaled", "rating", "rating_low", "ground_saved_m"]
    expected = export_jockeys(season_cache, decay).sort_values("daefp_scaled")
    pd.testing.assert_frame_equal(actual[columns], expected[columns], check_dtype=False, atol=1e-5)
    assert (actual["move"] == expected["aefp"].rank() - expected["daefp_scaled"].rank()).all()


def test_a_filter_recomputes_the_means_and_shrinks_the_rating_to_the_overall_one(repository):
    turf = load_ranking(repository, surface="turf").set_index("jockey")
    overall = load_ranking(repository).set_index("jockey")
    rides = repository.load_rides(CIRCUIT, ["race_id", "jockey", "aefp"]).merge(
        repository.load_races(CIRCUIT)
    )
    expected = rides[rides["surface"] == "turf"].groupby("jockey")["aefp"].mean()
    assert (turf["aefp"] - expected).abs().max() < 1e-4
    assert 0 < (turf["rating"] - overall["rating"]).abs().max() < 2


def test_the_energy_estimate_averages_its_own_frames(repository):
    actual = load_ranking(repository, estimate="efp_energy", decay=0).set_index("jockey")
    frames = read_table(repository.snapshot, "frames").query("scored")
    by_ride = frames.groupby(["race_id", "program_number"], as_index=False)["efp_energy"].mean()
    by_ride = by_ride.merge(read_table(repository.snapshot, "rides").dropna(subset="aefp"))
    assert (actual["daefp_scaled"] - by_ride.groupby("jockey")["efp_energy"].mean()).abs().max() < 1e-4


@pytest.mark.parametrize("subject", ["jockeys", "horses", "pairs"])
def test_small_samples_are_excluded_by_default(repository, subject):
    default_minimum = load_ranking(repository, subject, min_rides=None)["aefp_rides"].min()
    assert default_minimum > load_ranking(repository, subject)["aefp_rides"].min()


def test_the_validation_summary_reports_only_significant_differences():
    results = pd.DataFrame({"score": ["rating", "aefp"], "r": [0.04, 0.03], "r_error": 0.025, "pairs": 1600})
    results["date"] = "2019-08-15"
    insignificant = validation.format_validation_summary(results)
    assert "can't be told from luck" in insignificant
    assert "can't separate it from any other score" in insignificant
    significant = validation.format_validation_summary(results.assign(r=[0.14, 0.03]))
    assert "did follow the rating" in significant
    assert "clearly better than 1 other score" in significant
    assert "Too few" in validation.format_validation_summary(results.assign(r=None))


def test_results_only_pages_name_the_missing_inputs(season_cache, render_page_json, tmp_path):
    def remove_trajectories(builder):
        datasets.EFP_CURVES.remove_partitions(builder, CIRCUIT)
        rides = datasets.RIDES.read_table(builder, CIRCUIT, "2025")
        trajectory_columns = rides.filter(regex="efp|_m$|_seconds$|early_position")
        return rides.assign(**trajectory_columns * float("nan"), horse=pd.Series(dtype="str"))

    cache = copy_cache_with_rides(season_cache, tmp_path, remove_trajectories)
    first, second = export_jockeys(cache).index[:2]
    page_json = render_page_json(cache, "/jockeys")
    assert "through its odds" in page_json
    assert "ranked by Rating" in page_json
    assert "don't name the horses" in render_page_json(cache, "/jockeys?of=pairs")
    assert "No ride here has an EFP" in render_page_json(
        cache, f"{urls.build_jockey_url(first, CIRCUIT)}&vs={second}"
    )


def test_a_jockey_with_one_race_or_none_has_a_page(season_cache, render_page_json, tmp_path):
    def keep_one_race(builder):
        rides = datasets.RIDES.read_table(builder, CIRCUIT, "2025")
        entry = rides[rides["finish"].isna()].head(1).assign(jockey="Newcomer")
        return pd.concat([rides[rides["runners"] == 3], entry])

    cache = copy_cache_with_rides(season_cache, tmp_path, keep_one_race)
    first, second, _ = export_jockeys(cache).index
    assert "Too few rides to rank" in render_page_json(cache, urls.build_jockey_url(first, CIRCUIT))
    assert "can't separate" in render_page_json(cache, f"{urls.build_jockey_url(first, CIRCUIT)}&vs={second}")
    assert "has a result yet" in render_page_json(cache, "/jockey/Newcomer")
    assert "No jockey is called Nobody" in render_page_json(cache, "/jockey/Nobody")
    assert "3 jockeys with at least 1 ride" in render_page_json(cache, "/jockeys?min=-4&decay=x&rank=none")
    assert "too few races to test" in render_page_json(cache, "/model?tab=jockeys")


def test_the_slider_reranks_while_it_is_dragged_and_the_url_keeps_the_controls(season_cache, open_page):
    page = open_page(season_cache, "/jockeys?decay=0&min=1")
    top_row = page.locator("#jockeys-grid [data-row='0']")
    expect(page.locator("#jockeys-half-life")).to_contain_text("every moment counts the same")
    page.get_by_role("slider", name="Decay").hover()
    page.mouse.down()
    page.mouse.move(1360, 300, steps=3)
    best = export_jockeys(season_cache, 0.02)["daefp_scaled"].nsmallest(1)
    expect(page.locator("#jockeys-half-life")).to_have_text("0.02 · half-life 10 s")
    expect(top_row.get_by_role("link")).to_have_text(best.index[0])
    expect(top_row.locator("[data-column$=' daefp_scaled']")).to_have_text(f"{best.item():.3f}")
    page.mouse.up()

    page.get_by_label("Minimum rides").fill("5000")
    expect(page.get_by_text("Lower the minimum")).to_be_visible()
    page.get_by_label("Minimum rides").fill("")
    page.get_by_text("Horses", exact=True).click()
    expect(page.locator("#jockeys-grid-caption")).to_contain_text("horses with at least")
    expect(top_row.get_by_role("link")).to_have_attribute("href", re.compile("^/horse/"))
    assert page.url.endswith("/jockeys?decay=0.02&of=horses")


def test_special_characters_stay_text_in_a_comparison_and_a_ride_opens_at_its_key_moment(
    season_cache, open_page, tmp_path
):
    def rename_jockeys(builder):
        rides = datasets.RIDES.read_table(builder, CIRCUIT, "2025")
        return rides.replace(
            {"jockey": dict(zip(rides["jockey"].value_counts().index, SPECIAL_NAMES, strict=False))}
        )

    first, second, third = SPECIAL_NAMES
    page = open_page(
        copy_cache_with_rides(season_cache, tmp_path, rename_jockeys), urls.build_jockey_url(first, CIRCUIT)
    )
    expect(page.locator("h1")).to_have_text(first)
    replay = page.locator("#jockey-lost-the-most-ground a[href^='/race/']").first
    expect(replay).to_have_attribute("href", re.compile(r"\?t=[-\d.]+&runners="))
    for selector, name in (("#jockey-vs", second), ("#jockey-vs2", third)):
        page.locator(selector).click()
        page.get_by_role("option", name=name).click()
    expect(page.get_by_text(re.compile(r"races together"))).to_have_count(3)
    page.reload()
    expect(page.locator(".legendtext").filter(has_text=first).first).to_be_visible()
    page.locator("h2").get_by_role("link", name=third, exact=True).click()
    expect(page.locator("h1")).to_have_text(third)
