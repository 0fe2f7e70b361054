"""Runs the WSGI app behind an event loop, so that a slow client holds a socket but never a thread."""

from tempfile import SpooledTemporaryFile
from typing import Any

from a2wsgi import WSGIMiddleware

from horace.dashboard.server.security import MAX_REQUEST_BYTES

MEMORY_BUFFER_BYTES = 65_536  # for each request body; the rest goes to a temporary file
DOWNLOAD_THREAD_COUNT = 2  # each holds one chunk of an export in memory


class BufferedWSGIAdapter(WSGIMiddleware):
    """An ASGI app that receives the whole request body before it takes one of `thread_count` threads."""

    def __init__(self, app: Any, thread_count: int) -> None:
        # With an unbounded send queue, a thread does not wait for a client that reads slowly.
        super().__init__(app, workers=thread_count, send_queue_size=0)
        # A download can exceed the memory, so it does wait for its client, on a thread that no page needs.
        self._download_app = WSGIMiddleware(app, workers=DOWNLOAD_THREAD_COUNT, send_queue_size=1)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            return await super().__call__(scope, receive, send)
        with SpooledTemporaryFile(MEMORY_BUFFER_BYTES) as body:
            has_more = True
            while has_more and body.tell() <= MAX_REQUEST_BYTES:  # past the limit, Flask responds with 413
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body.write(message.get("body", b""))
                has_more = message.get("more_body", False)
            framing = (b"content-length", b"transfer-encoding")
            headers = [header for header in scope["headers"] if header[0] not in framing]
            headers.append((b"content-length", b"%d" % body.tell()))
            body.seek(0)

            async def receive_buffered() -> Any:
                return {"type": "http.request", "body": body.read()}

            is_download = scope["path"].startswith("/api/") and scope["path"].endswith((".csv", ".json"))
            run_app = self._download_app if is_download else super().__call__
            return await run_app(scope | {"headers": headers}, receive_buffered, send)
