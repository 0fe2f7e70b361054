"""Real `horace` processes, started as a scheduler or a platform would start them."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

PROJECT_ROOT = Path(__file__).resolve().parents[2]
BIN_DIRECTORY = Path(sys.executable).parent


def require_program(name):
    """Skip the test if `name` is not on PATH. In CI, fail it."""
    if not shutil.which(name):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs `{name}` on PATH")


@contextmanager
def open_stalled_connections(base_url, stage, count):
    """Hold `count` connections to `base_url` that stop sending at `stage`: connect, header or body."""
    header = b"POST /_dash-update-component HTTP/1.1\r\nHost: horace\r\nContent-Length: 1000\r\n"
    data = {"connect": b"", "header": header, "body": header + b"\r\n{"}[stage]
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(socket.create_connection(("127.0.0.1", urlsplit(base_url).port))).sendall(
                data
            )
        yield


def find_free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def wait_until(condition, timeout_seconds=90, interval_seconds=0.1):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} was still false after {timeout_seconds} s"
        time.sleep(interval_seconds)
    return result


def start_process(command, root_directory, store=None, bin_directory=BIN_DIRECTORY, **variables):
    """Start shell `command` with its cache, temporary files and working directory in `root_directory`."""
    (root_directory / "tmp").mkdir(parents=True, exist_ok=True)
    environment = os.environ | variables
    environment |= {
        "HORACE_CACHE": str(root_directory / "cache"),
        "HORACE_STORE": store or "",
        "TMPDIR": str(root_directory / "tmp"),
    }
    environment["PATH"] = f"{bin_directory}{os.pathsep}{environment['PATH']}"
    return subprocess.Popen(
        f"exec {command}", shell=True, cwd=root_directory, env=environment, stderr=subprocess.PIPE, text=True
    )


def wait_for_exit(process):
    """Return the exit status and stderr of `process`, and assert that stderr has no traceback."""
    log = process.communicate(timeout=300)[1]
    assert "Traceback" not in log, log
    return process.returncode, log


def wait_for_success(process):
    status, log = wait_for_exit(process)
    assert status == 0, log
    return log


@contextmanager
def run_web_process(root_directory, store, bin_directory=BIN_DIRECTORY, **variables):
    """Run the Procfile's command on loopback, and yield its base URL and process."""
    command = (PROJECT_ROOT / "Procfile").read_text().removeprefix("web:").strip()
    (port,) = find_free_ports(1)
    process = start_process(
        command, root_directory, store, bin_directory, PORT=str(port), HORACE_HOST="127.0.0.1", **variables
    )
    try:
        yield f"http://127.0.0.1:{port}", process
    finally:
        process.send_signal(signal.SIGTERM)
        wait_for_success(process)


def get_peak_memory_mb(pid):
    """Return the sum of the peak RSS of `pid` and its descendants. Linux only."""
    with suppress(OSError):
        match = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return (int(match[1]) / 1024 if match else 0) + sum(map(get_peak_memory_mb, children))
    return 0


def get_health(base_url):
    """Return the JSON of /healthz, or {} if the request fails."""
    with (
        suppress(OSError),
        build_opener(ProxyHandler({})).open(f"{base_url}/healthz", timeout=10) as response,
    ):
        return json.load(response)
    return {}
