"""Drives a stock Firefox over WebDriver BiDi, which Playwright does only for its own patched build."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

TIMEOUT_SECONDS = 90
PREFERENCES = 'user_pref("network.dns.disabled", true);\n'  # Firefox then reaches only IP addresses


class FirefoxSession:
    """One tab. `errors` collects its uncaught exceptions and console errors."""

    def __init__(self, socket):
        self.errors = []
        self._socket, self._command_ids = socket, count()
        self._send_command("session.new", capabilities={})
        self._send_command("session.subscribe", events=["log.entryAdded"])
        self._context = self._send_command("browsingContext.create", type="tab")["context"]

    def open_url(self, url):
        self._send_command("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate_function(self, function, argument=None):
        """Call the JavaScript `function` with the JSON value `argument`, and return its awaited result."""
        response = self._send_command(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert response["type"] == "success", response
        return json.loads(response["result"]["value"])

    def _send_command(self, method, **parameters):
        command_id = next(self._command_ids)
        self._socket.send(json.dumps({"id": command_id, "method": method, "params": parameters}))
        while (message := json.loads(self._socket.recv(TIMEOUT_SECONDS))).get("id") != command_id:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def open_firefox_session(executable, profile_directory):
    (profile_directory / "user.js").write_text(PREFERENCES)
    command = [
        executable,
        "--headless",
        "--no-remote",
        "--remote-debugging-port=0",
        "--profile",
        profile_directory,
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(match[0] for line in process.stderr if (match := re.search(r"ws://\S+", line)))
            with connect(f"{url}/session", proxy=None, ping_interval=None) as socket:
                yield FirefoxSession(socket)
        finally:
            process.terminate()
