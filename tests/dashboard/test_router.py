import pytest

from horace.core.snapshot import Cache
from horace.dashboard import router
from horace.dashboard.app import create_app
from horace.dashboard.routing.page_definition import RouteTable


@pytest.mark.parametrize(
    ("path", "expected_rule", "expected_parameters"),
    [
        ("/", "/", {}),
        ("/jockeys/", "/jockeys", {}),
        ("/card/BEL/2019-06-08/", "/card/<track>/<date>", {"track": "BEL", "date": "2019-06-08"}),
        ("/horse/A%2F%2FB%2525", "/horse/<horse>", {"horse": "A//B%25"}),
        ("/horse//A", None, {}),
        ("/horse/", None, {}),
    ],
)
def test_a_path_matches_its_page_and_is_decoded_once(path, expected_rule, expected_parameters):
    page, parameters = RouteTable(router.get_pages()).match_path(path)
    assert (page and page.path, parameters) == (expected_rule, expected_parameters)


def test_every_app_registers_the_same_callbacks(tmp_path):
    clients = [create_app(Cache(tmp_path)).server.test_client() for _ in range(2)]
    first, second = (client.get("/_dash-dependencies").json for client in clients)
    assert first == second
    assert {"find-filter.data", "data-saved.data", "horse-projected.children"} < {
        entry["output"] for entry in first
    }


@pytest.mark.parametrize("path", ["/nowhere", "/horse/Nobody", "/trainer/Nobody", "/horse/a/b"])
def test_an_unknown_path_renders_not_found(render_page_json, season_cache, path):
    assert "Not found" in render_page_json(season_cache, path)


def test_an_empty_cache_renders_loading_instructions(render_page_json, tmp_path):
    assert "horace precompute FILES" in render_page_json(tmp_path, "/")


def test_invalid_query_values_fall_back_to_defaults(render_page_json, season_cache):
    keys = "circuit q show track surface distance going season since until trip tab places decay horses"
    query = "&".join(f"{key}=%27(%FF" for key in keys.split())
    for page in router.get_pages():
        if "<" not in page.path:
            assert "Simulated data" in render_page_json(season_cache, f"{page.path}?{query}")
