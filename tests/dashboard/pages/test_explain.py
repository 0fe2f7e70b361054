import re
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from horace.core.domain.keys import RIDE_KEY
from horace.core.features import FEATURES
from horace.core.queries import races
from horace.core.queries.explanations import ExplanationQuery, load_shap_summary
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache, datasets
from horace.dashboard.panels.explain import charts

CIRCUIT = "Simulated"


@pytest.fixture
def repository(season_cache):
    return SnapshotRepository(Cache(season_cache).load_latest())


def _load_summary(repository, jockey="", **filter_values):
    query = ExplanationQuery(CIRCUIT, "tracking", "efp", jockey, RaceFilter(**filter_values))
    return load_shap_summary(repository, query)


def test_importance_is_from_all_the_explained_frames_that_pass_the_filter(repository):
    rides = repository.load_rides(CIRCUIT, [*RIDE_KEY, "jockey"]).merge(
        repository.load_races(CIRCUIT).dropna(subset="model")
    )
    sprints = rides[(rides["surface"] == "dirt") & (rides["distance_m"] < 1600)]
    jockey, track = sprints.value_counts(["jockey", "track"]).idxmax()
    jockey_rides = sprints.loc[(sprints["jockey"] == jockey) & (sprints["track"] == track), RIDE_KEY]
    frames = datasets.EXPLAINED_FRAMES.read_table(repository.snapshot, CIRCUIT).merge(
        jockey_rides, on=RIDE_KEY
    )
    summary = _load_summary(repository, jockey, track=track, surface="dirt", distance="sprint")
    assert summary.count_rides("whole") == len(jockey_rides) > 1 and len(summary.rows) == 3 * len(
        jockey_rides
    )
    for stage, rows in [("whole", frames), *frames.groupby("stage")]:
        expected = [rows[f"shap_{name}"].abs().mean() / 100 for name in summary.importance.index]
        assert summary.count_frames(stage) == len(rows)
        assert summary.importance[stage].tolist() == pytest.approx(expected, abs=0.005)


def test_low_standing_is_plotted_as_a_positive_effect(repository):
    summary = _load_summary(repository)
    frames = summary.select_stage_rows("late")[:100]
    figure = charts.build_beeswarm_figure(summary, frames, ["standing"], 30, "metric")
    low, _, high = (
        np.array(re.findall(r"M([^,]+),", dots["path"]), float) for dots in figure["layout"]["shapes"]
    )
    (trace,) = figure["data"]
    assert low.mean() > 0 > high.mean() and {*low, *high} <= set(trace["x"])
    assert "helps" in trace["text"][np.argmax(trace["x"])]


def test_the_stages_share_a_scale_and_link_to_the_dependence_modal_and_the_replay(season_cache, open_page):
    page = open_page(season_cache, "/explain")
    expect(page.locator(".stage-cards .js-plotly-plot .scatterlayer")).to_have_count(3)
    ranges = page.locator(".stage-cards .js-plotly-plot").evaluate_all(
        "all => all.map(p => p.layout.xaxis.range)"
    )
    assert ranges[0] == ranges[1] == ranges[2]
    expect(page.locator(".finding")).to_contain_text(["matters most"] * 3)
    expect(page.locator(".stage-cards")).to_contain_text("random sample of 110")

    first_bar = page.locator(".bar").first
    feature = FEATURES[first_bar.get_attribute("href").split("feature=")[1]]
    first_bar.click()
    expect(page.get_by_role("dialog")).to_contain_text(feature.description)
    expect(page).to_have_url(re.compile(f"feature={feature.name}"))
    page.keyboard.press("Escape")
    expect(page).not_to_have_url(re.compile("feature="))

    late_plot = page.locator(".stage-cards .js-plotly-plot").last
    dot = late_plot.evaluate(
        "({ _fullLayout: { xaxis: x, yaxis: y }, data: [dots] }) => "
        "({ x: x._offset + x.l2p(dots.x[0]), y: y._offset + y.l2p(dots.y[0]) })"
    )
    late_plot.click(position=dot, delay=50)
    expect(page).to_have_url(re.compile(r"/race/SIM.+\?t=[\d.]+&runners=\w+"))


def test_filters_tabs_and_the_energy_model_are_synced_to_the_url(season_cache, open_page):
    page = open_page(season_cache, "/explain?jockey=%3Cb%3ENobody&feature=nonsense&model=efp_energy")
    expect(page.get_by_text("No explained ride fits")).to_be_visible()
    page.locator(".mantine-Select-root", has_text="Jockey").locator("button").click()
    expect(page.locator(".stage-cards")).to_contain_text("Importance is from a sample of")
    expect(page.locator(".stage-cards")).not_to_contain_text("Position")
    page.get_by_role("tab", name="Whole race").click()
    expect(page.locator(".bar")).to_have_count(12)
    page.get_by_role("tab", name="Every feature").click()
    page.locator("#explain-grid").get_by_role("link").first.click()
    expect(page.get_by_role("dialog").locator(".point").first).to_be_visible()
    expect(page).to_have_url(re.compile(r"\?feature=\w+&model=efp_energy&tab=features$"))


@pytest.mark.parametrize("path", ["/explain?tab=whole&feature=rival3_ahead&", "/model?tab=training&"])
def test_results_only_circuit_names_the_missing_data(new_york_cache, render_page_json, path):
    assert "need tracking or sectional times" in render_page_json(
        new_york_cache, f"{path}circuit=New+York+jumps"
    )
    assert "Starter model" in render_page_json(new_york_cache, f"{path}circuit=New+York+flat")


def test_a_dot_of_the_energy_model_links_to_that_models_explanation(season_cache):
    repository = SnapshotRepository(Cache(season_cache).load_latest())
    (circuit,) = datasets.SHAP_SAMPLES.list_values(repository.snapshot)
    summary = load_shap_summary(
        repository, ExplanationQuery(circuit, "tracking", "efp_energy", "", RaceFilter())
    )
    url = urlsplit(charts._describe_frames(summary, summary.rows[:1])[1][0])
    query = dict(parse_qsl(url.query))
    waterfalls = races.load_waterfalls(repository, circuit, url.path.split("/")[-1], query["runners"])
    explained_seconds = [
        item.seconds for item in waterfalls if item.estimate == query["estimate"] == "efp_energy"
    ]
    assert pytest.approx(float(query["t"]), abs=0.006) in explained_seconds
