"""A deployment from start to finish, on a real S3 server."""

import json
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.harness.nightly_job import NightlyJobHarness
from benchmarks.harness.processes import (
    PROJECT_ROOT,
    get_health,
    require_program,
    run_web_process,
    start_process,
    wait_for_success,
    wait_until,
)
from benchmarks.harness.s3_server import BUCKET_URI, run_s3_server
from horace.core.snapshot import Cache
from horace.core.snapshot.object_store_backend import ObjectStoreBackend

STORE_URI, INBOX_URI = f"{BUCKET_URI}/store", f"{BUCKET_URI}/inbox"


@pytest.fixture
def deployment(tmp_path):
    """Yield the S3 server's proxy, and the `bin` directory of a build relocated as Heroku's is."""
    require_program("weed")
    build_directory, app_directory = tmp_path / "build", tmp_path / "app"
    untracked = shutil.ignore_patterns(".*", "*.egg-info", "*-cache", "__pycache__", "node_modules", "build")
    shutil.copytree(PROJECT_ROOT, build_directory, ignore=untracked)
    subprocess.run([sys.executable, "-m", "venv", build_directory / ".python"], check=True)
    # Scripts must name the interpreter by its run-time path, so that path is a symlink during the build.
    app_directory.mkdir()
    (app_directory / ".python").symlink_to(build_directory / ".python")
    python = app_directory / ".python/bin/python"
    # uv links the pinned libraries from its cache, which saves pip from unpacking a gigabyte.
    pins = (build_directory / "requirements.txt").read_text().removesuffix(".\n")
    link_libraries = [sys.executable, "-m", "uv", "pip", "install", "-q", "--python", python, "-r", "-"]
    subprocess.run(link_libraries, input=pins, text=True, check=True)
    install = [python, "-m", "pip", "install", "-q", "--no-compile", "-r", "requirements.txt"]
    with subprocess.Popen(install, cwd=build_directory) as pip, run_s3_server(tmp_path / "s3") as proxy:
        assert pip.wait() == 0
        shutil.rmtree(app_directory)
        build_directory.rename(app_directory)
        yield proxy, python.parent


def test_a_deployed_site_loads_nightly_data_and_survives_a_store_outage(
    deployment, cache_before_last_day, new_race_ids, browser, tmp_path
):
    proxy, bin_directory = deployment
    assert (
        json.loads((PROJECT_ROOT / "app.json").read_text())["env"]["HORACE_PASSWORD"]["generator"] == "secret"
    )
    nightly_command = re.search(
        r"horace precompute s3://\S+", (PROJECT_ROOT / "docs/deployment.md").read_text()
    )[0]
    nightly_command = nightly_command.replace("s3://my-bucket", BUCKET_URI)
    race_id = min(new_race_ids)

    with ExitStack() as stack:
        base_url, _ = stack.enter_context(
            run_web_process(tmp_path / "web", STORE_URI, bin_directory, HORACE_PASSWORD="oats")
        )
        credentials = {"username": "owner", "password": "oats"}
        page = stack.enter_context(
            browser.new_context(base_url=base_url, http_credentials=credentials)
        ).new_page()
        wait_until(lambda: get_health(base_url).get("status") == "empty")
        assert stack.enter_context(browser.new_context()).request.get(base_url).status == 401
        page.goto("/")
        page.get_by_text("no races yet").wait_for()

        shutil.copytree(cache_before_last_day / "cache", tmp_path / "laptop/cache")
        wait_for_success(
            start_process(f"horace publish {STORE_URI}", tmp_path / "laptop", bin_directory=bin_directory)
        )
        for file in (cache_before_last_day / "inbox").iterdir():
            ObjectStoreBackend(INBOX_URI).write_bytes(file.name, file.read_bytes())
        disconnected_job = NightlyJobHarness(tmp_path / "cut", STORE_URI, INBOX_URI)
        assert "can't be used" in disconnected_job.run_with_disconnect(proxy, after_bytes=300_000)
        assert disconnected_job.get_added_race_ids() == set()

        log = wait_for_success(
            start_process(nightly_command, tmp_path / "scheduler", STORE_URI, bin_directory)
        )
        assert not re.search("[\r\x1b]", log)
        assert disconnected_job.get_added_race_ids() == new_race_ids
        assert "Nothing new" in wait_for_success(
            start_process(nightly_command, tmp_path / "next night", STORE_URI, bin_directory)
        )
        assert Cache(tmp_path / "owner", STORE_URI).list_snapshot_numbers() == [1, 2]
        wait_until(lambda: get_health(base_url).get("snapshot") == 2)

        proxy.disconnect_at_bytes = 0
        wait_until(lambda: get_health(base_url).get("status") == "stale")
        page.goto(f"/race/{race_id}")
        clock = page.locator("#replay-clock")
        page.get_by_role("button", name="Play", exact=True).click()
        expect(clock).not_to_have_text(clock.inner_text())
        expect(page.get_by_text("last good copy")).to_be_visible()
