import re
from ipaddress import ip_network
from unittest.mock import Mock

import pytest

from horace.core.snapshot import Cache
from horace.dashboard.app import create_app
from horace.dashboard.server.login import PasswordAuthenticator

PASSWORD = "pâ:ss word"
CLIENT_ADDRESSES = ip_network("10.0.0.0/8").hosts()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"HORACE_PASSWORD": PASSWORD, "FLASK_DEBUG": "1", "DASH_DEBUG": "true"}.items():
            patch.setenv(name, value)
        server = create_app(Cache(tmp_path_factory.mktemp("cache"))).server
    server.add_url_rule("/fault", "fault", lambda: 1 / 0)
    return server


@pytest.mark.parametrize(
    "credentials",
    [{}, {"auth": ("owner", "")}, {"auth": (PASSWORD, "pâ")}, {"headers": {"Authorization": "Bearer x"}}],
)
def test_the_password_protects_every_route_but_the_health_check(server, credentials):
    def get_status(path, method):  # from a new address each time, to stay under the login limit
        environment = {"REMOTE_ADDR": str(next(CLIENT_ADDRESSES))}
        return (
            server.test_client()
            .open(path, method=method, environ_base=environment, **credentials)
            .status_code
        )

    statuses = {
        (rule.rule, get_status(re.sub("<.*?>", "x", rule.rule), method))
        for rule in server.url_map.iter_rules()
        for method in rule.methods
    }
    assert {entry for entry in statuses if entry[1] != 401} == {("/healthz", 200)}
    assert {("/_dash-update-component", 401), ("/", 401)} < statuses


def test_any_user_name_is_accepted_and_responses_are_private(server):
    client = server.test_client()
    index = client.get("/", auth=("anyone", PASSWORD), headers={"X-Forwarded-Proto": "https"})
    assert (index.status_code, index.headers["Cache-Control"]) == (200, "no-cache, private")
    assert "frame-ancestors 'none'" in index.headers["Content-Security-Policy"]
    assert index.headers["X-Content-Type-Options"] == "nosniff"
    assert "max-age" in index.headers["Strict-Transport-Security"]
    asset = client.get(re.search(r'src="(/assets/[^"]+)"', index.text)[1], auth=("", PASSWORD))
    assert (asset.cache_control.private, asset.cache_control.max_age) == (True, 365 * 24 * 3600)


def test_an_exception_shows_no_traceback_despite_debug_variables(server):
    response = server.test_client().get("/fault", auth=("", PASSWORD))
    assert response.status_code == 500
    assert "ZeroDivision" not in response.text


def test_an_oversized_request_is_refused(server):
    response = server.test_client().post("/_dash-update-component", json="x" * 5_000_000, auth=("", PASSWORD))
    assert response.status_code == 413


def log_in(server, address, password, **headers):
    environment = {"REMOTE_ADDR": address}
    return server.test_client().get("/", auth=("", password), headers=headers, environ_base=environment)


def test_without_a_proxy_forwarded_addresses_are_ignored_and_failures_are_logged(server, caplog):
    statuses = [
        log_in(server, "192.0.2.1", "guess", **{"X-Forwarded-For": f"198.51.100.{index}"}).status_code
        for index in range(11)
    ]
    assert statuses == [401] * 10 + [429]
    assert caplog.messages == [f"Failed login {count} of 10 from 192.0.2.1" for count in range(1, 11)]
    assert log_in(server, "192.0.2.2", PASSWORD).status_code == 200


def test_an_ipv6_network_is_one_client_and_its_lockout_expires(server):
    clock = Mock(return_value=0)
    authenticator = PasswordAuthenticator("oats", clock)

    def get_status(address, password):
        with server.test_request_context(auth=("", password), environ_base={"REMOTE_ADDR": address}):
            refusal = authenticator.authenticate_request()
            return refusal.status_code if refusal else 200

    assert {get_status(f"2001:db8::{index}", "hay") for index in range(10)} == {401}
    clock.return_value = 299
    assert (get_status("2001:db8::ff", "oats"), get_status("2001:db8:0:1::1", "oats")) == (429, 200)
    clock.return_value = 301
    assert get_status("2001:db8::ff", "oats") == 200
