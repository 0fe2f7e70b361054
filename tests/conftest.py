"""One small simulated season and one browser, shared by every test."""

import gc
import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from playwright.sync_api import sync_playwright
from threadpoolctl import threadpool_limits

from horace.core.snapshot import Cache
from horace.precompute import job
from horace.precompute.pipeline import worker_pool
from horace.precompute.simulator import simulate_season

SHARED = Path(__file__).resolve().parents[2] / "shared"
# The headless shell opens a page in half the CPU time of the full browser.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# The ingest tests need no season, so one process runs them while another builds it for the first file.
FIRST_PATHS = (
    "tests/deployment/test_end_to_end.py",
    "tests/precompute/ingest",
    "tests/dashboard",
    "tests/deployment",
    "tests/precompute",
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _clear_user_settings():
    """A developer's own cache or store must never receive a test's races."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("HORACE_CACHE", "HORACE_STORE", "HORACE_PASSWORD"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _run_single_threaded():
    """The test processes already use every core, so workers and BLAS threads would add only overhead."""
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setattr(worker_pool, "get_available_bytes", lambda: 0)
        yield


def pytest_collection_modifyitems(items):
    """Run `FIRST_PATHS` first, so that no process is left with a long file after the others have finished."""

    def get_priority(item):
        return next(
            (i for i, path in enumerate(FIRST_PATHS) if item.nodeid.startswith(path)), len(FIRST_PATHS)
        )

    items.sort(key=get_priority)


def pytest_collection_finish():
    gc.set_threshold(50_000)  # pandas allocates many short-lived objects


def build_cache_with_workers(cache_directory, input_directory):
    """Other tests rescore these races without workers, and compare the results."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(worker_pool, "compute_worker_count", lambda *_: 2)
        job.run_precompute(Cache(cache_directory), [input_directory])


@pytest.fixture(scope="session")
def season():
    return simulate_season(races=112, seed=7)


@pytest.fixture(scope="session")
def season_directory(season, build_shared_directory):
    return build_shared_directory("season", season.write_csv_files)


@pytest.fixture(scope="session")
def build_shared_directory(tmp_path_factory, worker_id):
    """`build_shared_directory(name, populate)` calls `populate(directory)` once across test processes.

    Each process gets its own copy: tests copy caches, and that drops SQLite's locks for the whole process.
    """
    root = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def build_directory(name, populate):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.ready").exists():
                populate(root / name)
                gc.collect()  # closes the cache's connections, so that its files are complete
                (root / f"{name}.ready").touch()
            return shutil.copytree(root / name, tmp_path_factory.mktemp(name), dirs_exist_ok=True)

    return build_directory


@pytest.fixture(scope="session")
def season_cache(request, build_shared_directory):
    """The season after the real job. Copy it before changing it.

    To skip the job while working on a page, name a cache of this season in HORACE_TEST_CACHE.
    """
    if prebuilt := os.environ.get("HORACE_TEST_CACHE"):
        return Path(prebuilt)
    return build_shared_directory(
        "season-cache",
        lambda directory: build_cache_with_workers(directory, request.getfixturevalue("season_directory")),
    )


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("The real data cannot be shipped, and ../shared is not here")
    return SHARED


@pytest.fixture(scope="session")
def new_york_cache(shared, build_shared_directory):
    """The real 2019 season, with its three tracked races. HORACE_TEST_NEW_YORK names a prebuilt one."""
    if prebuilt := os.environ.get("HORACE_TEST_NEW_YORK"):
        return Path(prebuilt)
    return build_shared_directory(
        "new-york-cache", lambda directory: job.run_precompute(Cache(directory), [shared / "data" / "nyra"])
    )


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        skip_or_fail = pytest.fail if os.environ.get("CI") else pytest.skip
        skip_or_fail("The browser tests need Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
