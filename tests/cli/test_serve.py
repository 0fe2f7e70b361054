import socket

import pytest

from benchmarks.harness.processes import get_health, start_process, wait_for_success, wait_until
from horace.cli import serve
from horace.core.errors import InputError
from horace.core.snapshot import Cache
from tests.core.snapshot.json_snapshots import commit_json


def test_it_serves_on_loopback_and_picks_up_a_new_snapshot(tmp_path):
    (tmp_path / "gunicorn.conf.py").write_text("raise SystemExit('a stranger ran')")
    process = start_process("horace serve --port 0", tmp_path)
    try:
        url = process.stderr.readline().split()[3]
        assert url.startswith("http://127.0.0.1:")
        wait_until(lambda: get_health(url).get("status") == "empty")
        commit_json(Cache(tmp_path / "cache"), a=1)
        wait_until(lambda: get_health(url).get("snapshot") == 1)
    finally:
        process.terminate()
    assert "Serving snapshot 1." in wait_for_success(process)


def test_a_port_in_use_gets_a_clear_message(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as occupied_socket,
        pytest.raises(InputError, match="another --port"),
    ):
        serve.run_server(tmp_path, occupied_socket.getsockname()[1])


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.1"])
@pytest.mark.parametrize("environment", [{}, {"HORACE_PASSWORD": ""}, {"HORACE_PUBLIC": "0"}])
def test_a_reachable_site_needs_a_password_or_to_be_public(address, environment):
    with pytest.raises(InputError, match=r"HORACE_PASSWORD .* HORACE_PUBLIC=1"):
        serve.resolve_access_settings(address, environment)


@pytest.mark.parametrize(
    ("address", "environment", "expected"),
    [
        ("127.0.0.1", {}, "1"),
        ("0.0.0.0", {"HORACE_PUBLIC": "1"}, "0"),
        ("0.0.0.0", {"HORACE_PASSWORD": "oats"}, "0"),
        ("0.0.0.0", {"HORACE_PASSWORD": "oats", "DYNO": "web.1"}, "1"),
        ("::1", {"HORACE_PROXY_COUNT": "2"}, "2"),
    ],
)
def test_a_proxy_is_trusted_only_where_clients_must_pass_through_one(address, environment, expected):
    assert serve.resolve_access_settings(address, environment) == {"HORACE_PROXY_COUNT": expected}
