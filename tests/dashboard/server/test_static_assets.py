import gzip
import re
from urllib.parse import urljoin

import pytest

from horace.core.snapshot import Cache
from horace.dashboard.app import create_app
from horace.dashboard.server import static_assets


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    return create_app(Cache(tmp_path_factory.mktemp("empty"))).server.test_client()


def test_the_preloaded_modules_are_exactly_those_that_the_entry_module_imports(client):
    index = client.get("/").text
    pending, imported = re.findall(r'type="module" src="([^"]+)"', index), set()
    while pending:
        if (url := pending.pop()) not in imported:
            imported.add(url)
            response = client.get(url)
            assert (response.status_code, response.mimetype) == (200, "text/javascript"), url
            pending += [urljoin(url, path) for path in re.findall(r' "(\.[^"]+\.js)"', response.text)]
    assert len(imported) > 1
    assert imported == set(re.findall(r'rel="modulepreload" href="([^"]+)"', index))


def test_the_stylesheet_includes_every_css_file_and_its_urls_resolve(client):
    url = re.search(r'rel="stylesheet" href="([^"]+)"', client.get("/").text)[1]
    stylesheet = client.get(url).data
    for path in static_assets.ASSETS_DIRECTORY.rglob("*.css"):
        assert stylesheet.count(path.read_bytes()) == 1, path
    (image_path,) = re.findall(r'url\("?([^")]+)', stylesheet.decode())
    assert client.get(urljoin(url, image_path)).mimetype == "image/svg+xml"


def test_a_module_is_compressed_and_immutable(client):
    url = static_assets.build_url_prefix() + "main.js"
    response = client.get(url, headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(response.data) == (static_assets.ASSETS_DIRECTORY / "main.js").read_bytes()
    assert (response.cache_control.immutable, response.cache_control.max_age) == (True, 365 * 24 * 3600)


def test_another_version_or_an_unknown_name_is_not_served(client):
    assert client.get("/assets/000000000000/main.js").status_code == 404
    assert client.get(static_assets.build_url_prefix() + "missing.js").status_code == 404
