"""Checks of every page in the router: accessibility, width on a phone, and Firefox."""

import os
import re
import shutil
from urllib.parse import quote

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from horace.core.api import open_cache, read_table
from horace.core.snapshot import Cache, datasets
from horace.dashboard import router
from tests.dashboard.firefox_session import open_firefox_session

# Resolves to the heading once the page has replaced the previous one, and has drawn its grids and charts.
OPEN_PATH_JS = """async (path) => {
  const waitUntil = async (isReady) => {
    for (const deadline = Date.now() + 60_000; !isReady();) {
      await new Promise((resolve) => setTimeout(resolve, 30));
      if (Date.now() > deadline) throw new Error(`${path} timed out at ${isReady}`);
    }
  };
  await waitUntil(() => document.querySelector("h1"));
  // Two pages can have the same heading, so each one is opened from the Not found page.
  const getHeading = () => document.querySelector("h1")?.textContent ?? "";
  if (getHeading() !== "Not found") horace.navigate("/nowhere");
  await waitUntil(() => getHeading() === "Not found");
  horace.navigate(path);
  await waitUntil(() => !["", "Not found"].includes(getHeading()));
  const pending = `[data-dash-is-loading], .grid:not(:has([role=columnheader])), .chart:not(:has(.main-svg)),
    #replay-stage:empty`;
  await waitUntil(() => ![...document.querySelectorAll(pending)].some((part) => part.checkVisibility()));
  return document.querySelector("h1").textContent;
}"""
# Only contrast depends on the theme, so the second theme runs that rule alone.
FIND_VIOLATIONS_JS = """async () => {
  const violations = [];
  for (const [theme, runOnly] of [["light", undefined], ["dark", ["color-contrast"]]]) {
    document.documentElement.dataset.mantineColorScheme = theme;
    await new Promise(requestAnimationFrame);
    const results = await axe.run({ runOnly, resultTypes: ["violations"] });
    for (const { id, impact, nodes } of results.violations) {
      if (!["serious", "critical"].includes(impact)) continue;
      violations.push(...nodes.map((node) => `${theme} ${id}: ${node.target} ${node.failureSummary}`));
    }
  }
  return violations;
}"""
FIND_OVERFLOW_JS = """() => [...document.querySelectorAll("#top-bar a, #page :is(input, .card, [role=tab])")]
  .filter((element) => element.checkVisibility() && element.getBoundingClientRect().right > innerWidth)
  .map((element) => element.id || element.className)"""
FAILURE_HEADINGS = ("Not found", "This page can't be shown")


@pytest.fixture(scope="module")
def cache_directory(season_cache, tmp_path_factory):
    """The season, with a trainer for each ride."""
    cache = Cache(shutil.copytree(season_cache, tmp_path_factory.mktemp("pages") / "cache"))
    builder = cache.create_builder()
    for partition in datasets.RIDES.list_partitions(builder):
        rides = datasets.RIDES.read_table(builder, *partition)
        datasets.RIDES.write_table(
            builder, *partition, rows=rides.assign(trainer="Trainer " + rides["horse"].str[0])
        )
    cache.commit_snapshot(builder)
    return cache.directory


@pytest.fixture(scope="module")
def page_paths(cache_directory):
    """A path for each page. Its parameters come from a ride in the largest field."""
    snapshot = open_cache(cache_directory)
    race = read_table(snapshot, "races").query("tier == 'tracking'").nlargest(1, "runners").iloc[0]
    values = race.to_dict() | read_table(snapshot, "rides", race=race["race_id"]).iloc[0].to_dict()
    return [
        re.sub(r"<(\w+)>", lambda match: quote(values[match[1]], safe=""), page.path)
        for page in router.get_pages()
    ]


def test_no_page_has_a_serious_accessibility_violation_or_overflows_a_phone(
    open_page, cache_directory, page_paths
):
    page = open_page(cache_directory, "/nowhere", reduced_motion="reduce")
    page.add_style_tag(content="* { transition: none !important }")
    page.evaluate(AXE_SCRIPT)
    problems = []
    for path in page_paths:
        page.set_viewport_size({"width": 1280, "height": 768})
        assert page.evaluate(OPEN_PATH_JS, path) not in FAILURE_HEADINGS, path
        problems += [f"{path} {violation}" for violation in page.evaluate(FIND_VIOLATIONS_JS)]
        page.set_viewport_size({"width": 360, "height": 768})
        problems += [f"{path} overflows at {name}" for name in page.evaluate(FIND_OVERFLOW_JS)]
    assert not problems, "\n".join(problems)


def test_every_page_renders_in_firefox(start_server, cache_directory, page_paths, tmp_path):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    if executable is None:
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("This test needs Firefox on PATH")
    with open_firefox_session(executable, tmp_path) as firefox:
        firefox.open_url(f"{start_server(cache_directory)}/nowhere")
        for path in page_paths:
            assert firefox.evaluate_function(OPEN_PATH_JS, path) not in FAILURE_HEADINGS, path
            assert not firefox.errors, path
        firefox.evaluate_function("() => console.error('expected')")
        firefox.evaluate_function("() => new Promise((resolve) => setTimeout(resolve, 100))")
        assert firefox.errors == ["expected"]
