"""The Procfile's web process, with slow clients and behind nginx."""

import re
import socket
import ssl
import subprocess
from base64 import b64encode
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPSConnection
from urllib.parse import urlsplit

import pytest

from benchmarks.harness.processes import (
    PROJECT_ROOT,
    find_free_ports,
    get_health,
    open_stalled_connections,
    require_program,
    run_web_process,
    wait_until,
)


def send_request(connection, path="/", password=None, headers=(), body=None):
    headers = dict(headers)
    if password:
        headers["Authorization"] = f"Basic {b64encode(f'owner:{password}'.encode()).decode()}"
    with closing(connection):
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        response.read()
        return response


@pytest.fixture(scope="module")
def base_url(tmp_path_factory):
    with run_web_process(tmp_path_factory.mktemp("web"), None, HORACE_PASSWORD="oats") as (url, _):
        wait_until(lambda: get_health(url))
        yield url


@pytest.fixture(scope="module")
def proxy(base_url, tmp_path_factory):
    """nginx with the manual's `location` block. Yields its HTTP port, HTTPS port and a TLS context."""
    require_program("nginx")
    directory = tmp_path_factory.mktemp("nginx")
    certificate_command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem "
        "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(certificate_command.split(), cwd=directory, check=True, capture_output=True)
    location = re.search(r"location / \{.*?\}", (PROJECT_ROOT / "docs/deployment.md").read_text(), re.DOTALL)[
        0
    ]
    http_port, https_port = find_free_ports(2)
    temp_paths = [f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")]
    (directory / "nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; events {{}}
        http {{
            access_log off; {" ".join(temp_paths)}
            server {{
                listen 127.0.0.1:{http_port}; listen 127.0.0.1:{https_port} ssl;
                ssl_certificate cert.pem; ssl_certificate_key key.pem;
                {location.replace("http://127.0.0.1:8050", base_url)}
            }}
        }}""")

    def is_listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", https_port)):
            return True

    with ExitStack() as stack:
        command = ["nginx", "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        wait_until(is_listening, timeout_seconds=10)
        yield http_port, https_port, ssl.create_default_context(cafile=directory / "cert.pem")


def test_http_is_redirected_before_the_password_is_requested(proxy):
    http_port, https_port, context = proxy
    headers = {"Host": "racing.example", "X-Forwarded-Proto": "https"}
    plain = send_request(HTTPConnection("127.0.0.1", http_port), "/horse/A%20B?t=1%262", headers=headers)
    assert (plain.status, plain.headers["Location"]) == (308, "https://racing.example/horse/A%20B?t=1%262")
    assert "WWW-Authenticate" not in plain.headers
    assert send_request(HTTPConnection("127.0.0.1", http_port), "/healthz").status == 200
    anonymous, authenticated = (
        send_request(HTTPSConnection("127.0.0.1", https_port, context=context), password=password)
        for password in (None, "oats")
    )
    assert (anonymous.status, authenticated.status) == (401, 200)
    assert "max-age" in authenticated.headers["Strict-Transport-Security"]


def test_a_client_cannot_evade_the_login_limit_or_lock_out_another(proxy):
    _, https_port, context = proxy

    def log_in(source, password, forwarded_for):
        connection = HTTPSConnection("127.0.0.1", https_port, source_address=(source, 0), context=context)
        return send_request(connection, password=password, headers={"X-Forwarded-For": forwarded_for}).status

    assert [log_in("127.0.0.2", "hay", f"127.0.0.{index}") for index in range(3, 14)] == [401] * 10 + [429]
    assert log_in("127.0.0.2", "oats", "127.0.0.3") == 429
    assert log_in("127.0.0.3", "oats", "127.0.0.2") == 200


@pytest.mark.parametrize("stage", ["connect", "header", "body"])
def test_the_site_responds_with_200_stalled_connections(base_url, stage):
    with open_stalled_connections(base_url, stage, 200):
        for path in ("/healthz", "/"):
            assert (
                send_request(HTTPConnection(urlsplit(base_url).netloc, timeout=20), path, "oats").status
                == 200
            )


def test_a_chunked_body_is_read_and_an_oversized_one_is_refused(base_url):
    def post_callback(body):
        connection, headers = HTTPConnection(urlsplit(base_url).netloc), {"Content-Type": "application/json"}
        return send_request(connection, "/_dash-update-component", "oats", headers, body).status

    callback = (
        b'{"output": "..top-bar.children...page.children..", "changedPropIds": [], "outputs": '
        b'[{"id": "top-bar", "property": "children"}, {"id": "page", "property": "children"}], "inputs": '
        b'[{"id": "address", "property": "data", "value": {"path": "/", "search": "", "units": ""}}]}'
    )
    assert post_callback(iter([b" " * 100_000, callback])) == 200
    assert post_callback(callback.ljust(4_000_001)) == 413
