"""The built wheel, imported without the checkout."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

PROJECT_ROOT = Path(__file__).parents[1]
PACKAGES = ("assets", "cli", "core", "dashboard", "precompute")

# Renders every page and requests every asset, using only the wheel's modules.
SMOKE_TEST_SCRIPT = """
import re, sys
from pathlib import Path
sys.meta_path[:] = [finder for finder in sys.meta_path if "editable" not in repr(finder)]
sys.path[:] = [path for path in sys.path if "editable" not in path]
from horace.cli.main import main
from horace.core.snapshot import Cache
from horace.dashboard import app, router
server = app.create_app(Cache(Path(sys.argv[1]))).server
client = server.test_client()
assets = re.findall(r'(?:src|href)="(/assets/[^"]+)', client.get("/").text)
assert all(client.get(asset).status_code == 200 for asset in assets)
with server.test_request_context():
    for page in router.get_pages():
        if "<" not in page.path:
            location = {"path": page.path, "search": "", "units": ""}
            assert "can't be shown" not in str(router.render_page(location))
print(len(assets), app.__file__, *sorted({"catboost", "shap", "pandera", "sklearn"} & set(sys.modules)))
"""


@pytest.fixture(scope="module")
def site_packages(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    for name in PACKAGES:
        shutil.copytree(
            PROJECT_ROOT / name, directory / "source" / name, ignore=shutil.ignore_patterns("__pycache__")
        )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(PROJECT_ROOT / name, directory / "source")
    build = [sys.executable, "-m", "uv", "build", "--wheel", "--out-dir"]
    subprocess.run([*build, directory, directory / "source"], check=True, capture_output=True)
    zipfile.ZipFile(next(directory.glob("*.whl"))).extractall(directory / "site")
    return directory / "site"


def test_the_wheel_holds_every_module_and_asset(site_packages):
    def list_files(root):
        paths = (path for name in PACKAGES for path in (root / name).rglob("*.*"))
        return {path.relative_to(root) for path in paths if path.suffix != ".pyc"}

    assert list_files(site_packages / "horace") == list_files(PROJECT_ROOT)


def test_the_wheel_serves_its_pages_and_assets_without_loading_a_model(site_packages, season_cache, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(site_packages)}
    process = subprocess.run(
        [sys.executable, "-c", SMOKE_TEST_SCRIPT, season_cache],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, process.stderr
    asset_count, module_path, *model_libraries = process.stdout.split()
    assert (int(asset_count) >= 2, Path(module_path).is_relative_to(site_packages), model_libraries) == (
        True,
        True,
        [],
    )
