"""An in-memory S3 service on loopback, with the faults that a real server can't be made to produce."""

import hashlib
import os
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from math import inf
from unittest import mock
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

from benchmarks.harness.s3_server import DUMMY_CREDENTIALS


class MockS3(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects = {}  # key -> (data, modification time)
        self.unavailable_until = 0  # every request gets 503 until this time.monotonic()
        self.write_interval_seconds = 0  # an earlier write to the same key gets 429, as on Cloudflare R2
        self.write_times = {}
        self.statuses = []


class _Handler(BaseHTTPRequestHandler):
    def handle_request(self):
        url = urlsplit(self.path)
        key = unquote(url.path).removeprefix("/").partition("/")[2]
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if time.monotonic() < self.server.unavailable_until:
            self.send_s3_error(503, "Service unavailable")
        elif self.command in ("PUT", "DELETE"):
            self.write_object(key, data)
        elif not key:
            self.list_objects(parse_qs(url.query).get("prefix", [""])[0])
        elif key in self.server.objects:
            self.send_body(200, *self.server.objects[key])
        else:
            self.send_s3_error(404, "No such key")

    do_GET = do_HEAD = do_PUT = do_DELETE = handle_request  # noqa: N815

    def write_object(self, key, data):
        server = self.server
        if time.monotonic() - server.write_times.get(key, -inf) < server.write_interval_seconds:
            return self.send_s3_error(429, "Reduce your request rate for the same object")
        server.write_times[key] = time.monotonic()
        if self.command == "DELETE":
            server.objects.pop(key, None)
            return self.send_body(204)
        if self.headers.get("If-None-Match") == "*" and key in server.objects:
            return self.send_s3_error(412, "Precondition failed")
        server.objects[key] = data, time.time()
        return self.send_body(200)

    def list_objects(self, prefix):
        contents = "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{len(data)}</Size><ETag>{_compute_etag(data)}</ETag>"
            f"<LastModified>{datetime.fromtimestamp(modified, UTC).isoformat()}</LastModified></Contents>"
            for key, (data, modified) in sorted(self.server.objects.items())
            if key.startswith(prefix)
        )
        self.send_body(200, f"<ListBucketResult>{contents}</ListBucketResult>".encode())

    def send_s3_error(self, status, message):
        self.send_body(status, f"<Error><Code>{status}</Code><Message>{message}</Message></Error>".encode())

    def send_body(self, status, body=b"", modified=0):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", _compute_etag(body))
        self.send_header("Last-Modified", formatdate(modified, usegmt=True))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_request(self, code):
        self.server.statuses.append(code)


def _compute_etag(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


@contextmanager
def run_mock_s3():
    """Start the service, and point this process and its children at it alone."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
    with MockS3() as server:
        endpoint = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}", "NO_PROXY": "127.0.0.1"}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            with mock.patch.dict(os.environ, inherited | DUMMY_CREDENTIALS | endpoint, clear=True):
                yield server
        finally:
            server.shutdown()
