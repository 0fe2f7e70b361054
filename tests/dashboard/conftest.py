"""Fixtures that run the dashboard on a cache directory, with or without a browser."""

import json
import logging
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect
from plotly.io.json import to_json_plotly
from werkzeug.serving import make_server

from horace.core.snapshot import Cache
from horace.dashboard import router
from horace.dashboard.app import create_app

TIMEOUT_MS = 30_000


@pytest.fixture(scope="session")
def start_server():
    """`start_server(cache_directory)` returns the base URL of a dashboard on that cache."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    servers = {}

    def get_server_url(cache_directory):
        if cache_directory not in servers:
            servers[cache_directory] = make_server(
                "127.0.0.1", 0, create_app(Cache(cache_directory)).server, threaded=True
            )
            threading.Thread(target=servers[cache_directory].serve_forever, args=(0.05,), daemon=True).start()
        return f"http://127.0.0.1:{servers[cache_directory].port}"

    yield get_server_url
    for server in servers.values():
        server.shutdown()


@pytest.fixture
def open_page(browser, start_server, caplog):
    """`open_page(cache_directory, path, **options)` opens a page and waits for its heading.

    The options are those of Playwright's `new_context`. The test fails on any console error, any error that
    the server logs, any dialog and any request to another host.
    """
    expect.set_options(timeout=TIMEOUT_MS)
    contexts, errors = [], []

    def open_page(cache_directory, path="/", **options):
        base_url = start_server(cache_directory)
        context = browser.new_context(
            base_url=base_url, **{"viewport": {"width": 1366, "height": 768}, **options}
        )
        contexts.append(context)
        context.set_default_timeout(TIMEOUT_MS)

        def check_host(request):
            if urlsplit(request.url).scheme in ("http", "https") and not request.url.startswith(
                f"{base_url}/"
            ):
                errors.append(f"request to {request.url}")

        context.on("request", check_host)
        context.on("console", lambda message: message.type == "error" and errors.append(message.text))
        context.on("weberror", lambda error: errors.append(str(error.error)))
        context.on("dialog", lambda dialog: (errors.append(f"dialog {dialog.message}"), dialog.dismiss()))
        page = context.new_page()
        page.goto(path)
        page.locator("h1").first.wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    logged_errors = [
        record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR
    ]
    assert not errors + logged_errors


@pytest.fixture
def app_context():
    """`with app_context(cache_directory):` makes `get_request_repository` available to a test."""
    return lambda cache_directory: create_app(Cache(cache_directory)).server.app_context()


@pytest.fixture
def render_page_json(app_context, caplog):
    """`render_page_json(cache_directory, url)` renders without a browser, and fails on a logged error."""

    def render_url(cache_directory, url):
        url_parts = urlsplit(url)
        with app_context(cache_directory):
            _, page = router.render_page({"path": url_parts.path, "search": url_parts.query, "units": ""})
        assert not [record for record in caplog.records if record.levelno >= logging.ERROR]
        return json.dumps(json.loads(to_json_plotly(page)), ensure_ascii=False)

    return render_url
