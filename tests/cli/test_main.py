"""How a command ends after an unexpected exception or SIGTERM."""

import os
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version

import psutil
import pytest

from horace.precompute import job

TIMEOUT_SECONDS = 120


def test_an_unexpected_exception_exits_2_with_a_short_message_and_a_log(horace, tmp_path, monkeypatch):
    def raise_error(*_, **__):
        raise ValueError("planted " * 1000)

    monkeypatch.setattr(job, "run_precompute", raise_error)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    result = horace("precompute", "--retrain", "--cache", tmp_path / "cache")
    (log_path,) = tmp_path.glob("horace-error-*.log")
    assert result.code == 2
    assert "ValueError: planted" in result.err
    assert str(log_path) in result.err
    assert len(result.err) < 500
    assert "in raise_error" in log_path.read_text()


@pytest.mark.skipif(os.cpu_count() < 2, reason="One core starts no worker")
def test_sigterm_leaves_no_temporary_directory_or_worker(season_directory, tmp_path):
    (temporary_directory := tmp_path / "tmp").mkdir()
    command = [
        sys.executable,
        "-c",
        "from horace.cli.main import main; main()",
        "precompute",
        season_directory,
    ]
    process = psutil.Popen(
        [*command, "--cache", tmp_path / "cache"],
        env=os.environ | {"TMPDIR": str(temporary_directory)},
        stderr=subprocess.DEVNULL,
    )
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while len(children := process.children()) < 3:  # two workers and the resource tracker
        assert process.poll() is None
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert list(temporary_directory.iterdir())
    process.terminate()
    assert process.wait(TIMEOUT_SECONDS) == 143
    assert list(temporary_directory.iterdir()) == []
    _, alive = psutil.wait_procs(children, timeout=5)
    assert [child for child in alive if child.status() != psutil.STATUS_ZOMBIE] == []


def test_version_is_that_of_the_installed_package(horace):
    result = horace("--version")
    assert (result.code, result.out) == (0, f"HORACE {version('horace')}\n")
