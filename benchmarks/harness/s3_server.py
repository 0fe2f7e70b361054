"""A real S3 server on loopback, behind a TCP proxy that can drop connections."""

import json
import os
import socket
import socketserver
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from math import inf
from unittest import mock

from benchmarks.harness.processes import find_free_ports, wait_until
from horace.core.errors import CacheError
from horace.core.snapshot.object_store_backend import ObjectStoreBackend

DUMMY_CREDENTIALS = {
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_REGION": "us-east-1",
}
BUCKET_URI = "s3://racing"


class TcpProxy(socketserver.ThreadingTCPServer):
    """Relays to `port`, and drops every connection once `bytes_sent` reaches `disconnect_at_bytes`."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.port, self.bytes_sent, self.disconnect_at_bytes = port, 0, inf

    def finish_request(self, client, client_address):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)) as upstream:
            threading.Thread(target=self._relay_bytes, args=(upstream, client), daemon=True).start()
            self._relay_bytes(client, upstream)

    def _relay_bytes(self, source, sink):
        with suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while (data := source.recv(65536)) and self.bytes_sent < self.disconnect_at_bytes:
                self.bytes_sent += len(data)
                sink.sendall(data)
        with suppress(OSError):
            sink.shutdown(socket.SHUT_RDWR)


@contextmanager
def run_s3_server(data_directory):
    """Start SeaweedFS, make it the only S3 endpoint of this process and its children, and yield the proxy."""
    data_directory.mkdir(parents=True)
    identity = {
        "name": "owner",
        "actions": ["Admin"],
        "credentials": [{"accessKey": "dummy", "secretKey": "dummy"}],
    }
    (data_directory / "keys.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{service}.port{kind}" for service in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, find_free_ports(len(names)), strict=True))
    command = [
        *("weed", "server", "-s3", "-dir=.", "-s3.config=keys.json", "-s3.port.iceberg=0"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-volume.max=50"),
        *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock", "-volume.minFreeSpace=0"),
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("AWS_", "HORACE_"))
    }
    with ExitStack() as stack:
        log = stack.enter_context((data_directory / "log").open("w"))
        server = stack.enter_context(
            subprocess.Popen(command, cwd=data_directory, stdout=log, stderr=log, env=inherited)
        )
        stack.callback(server.kill)
        proxy = stack.enter_context(TcpProxy(ports["s3.port"]))
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        stack.callback(proxy.shutdown)
        endpoint = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{proxy.server_address[1]}",
            "NO_PROXY": "127.0.0.1",
        }
        retries = {"HORACE_RETRY_SECONDS": "1"}  # the proxy stays disconnected until the job has failed
        stack.enter_context(
            mock.patch.dict(os.environ, inherited | DUMMY_CREDENTIALS | endpoint | retries, clear=True)
        )
        wait_until(_accepts_writes)
        yield proxy


def _accepts_writes():
    """SeaweedFS creates a bucket on the first write, and blocks the second until 20 s after startup."""
    with suppress(CacheError):
        for key in ("first", "second"):
            ObjectStoreBackend(BUCKET_URI).write_bytes(key, b"ready")
        return True
    return False
