"""`horace serve`: the dashboard on a production web server."""

import os
import socket
import sys
from collections.abc import Callable, Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated

import typer

from horace.cli.options import CacheOption
from horace.core.errors import InputError

DEFAULT_PORT = 8050
THREAD_COUNT = 4  # in one process, because each further process would cost 150 MB
KEEP_ALIVE_SECONDS = 95  # longer than Heroku's router keeps an idle connection, so it never reuses a dead one

# By default, Arrow and glibc keep what each thread has freed, and the process grows past 1 GB.
ALLOCATOR_SETTINGS = {
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    "MALLOC_ARENA_MAX": "1",
    "MALLOC_MMAP_THRESHOLD_": "262144",
    "MALLOC_TRIM_THRESHOLD_": "4194304",
}

PortOption = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on. 0 takes a free one.")]


def serve_dashboard(
    cache_directory: CacheOption,
    port: PortOption = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 is all of them.")
    ] = "127.0.0.1",
) -> None:
    """Serve the dashboard. It picks up each new snapshot by itself."""
    run_server(cache_directory, port, host, os.environ.get("HORACE_STORE"))


def run_server(
    cache_directory: Path,
    port: int = DEFAULT_PORT,
    host: str = "127.0.0.1",
    store: str | None = None,
    on_listening: Callable[[str], object] | None = None,
) -> None:
    """Serve until stopped. gunicorn replaces this process, which frees the caller's memory."""
    listener = _open_listener(host, port)
    bound_address, port = listener.getsockname()[:2]
    try:
        os.environ.update(resolve_access_settings(bound_address, os.environ))
    except InputError:
        listener.close()
        raise
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    print(f"HORACE is at {url} (Ctrl+C stops it)", file=sys.stderr, flush=True)
    if on_listening:
        on_listening(url)
    os.environ.update(HORACE_CACHE=str(cache_directory), HORACE_STORE=store or "")
    if sys.platform == "win32":
        _run_waitress(listener)
    else:
        _exec_gunicorn(listener)


def resolve_access_settings(bound_address: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment variables to add for a site on `bound_address`. Refuse an unprotected one."""
    is_loopback = ip_address(bound_address).is_loopback
    if not (is_loopback or environment.get("HORACE_PASSWORD") or environment.get("HORACE_PUBLIC") == "1"):
        raise InputError(
            f"Other machines can reach {bound_address}. Set HORACE_PASSWORD to protect the site, "
            "or HORACE_PUBLIC=1 to let anyone read it."
        )
    # Remote clients can reach loopback, or a Heroku dyno, only through a proxy.
    proxy_count = environment.get("HORACE_PROXY_COUNT") or (
        "1" if is_loopback or "DYNO" in environment else "0"
    )
    if not proxy_count.isdecimal():
        raise InputError(f"HORACE_PROXY_COUNT must be 0 or a positive integer, not {proxy_count!r}.")
    return {"HORACE_PROXY_COUNT": proxy_count}


def _open_listener(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Can't listen on {host}: {error.strerror}. Try another --port or --host."
        ) from error


def _run_waitress(listener: socket.socket) -> None:
    import waitress

    from horace.dashboard.wsgi import create_wsgi_app

    waitress.serve(
        create_wsgi_app(),
        sockets=[listener],
        threads=THREAD_COUNT,
        connection_limit=500,  # select() on Windows takes 512 sockets
        clear_untrusted_proxy_headers=False,  # the app applies HORACE_PROXY_COUNT
    )


def _exec_gunicorn(listener: socket.socket) -> None:
    listener.set_inheritable(True)
    options = [
        f"--bind=fd://{listener.fileno()}",
        "--workers=1",
        "--worker-class=asgi",  # the threaded worker holds a thread for each incomplete request
        "--asgi-lifespan=off",
        f"--keep-alive={KEEP_ALIVE_SECONDS}",
        "--graceful-timeout=5",
        "--log-level=warning",
        "--no-control-socket",
        "--config=python:horace.cli",  # an empty one, or it would run any gunicorn.conf.py in this directory
    ]
    app_factory = f"horace.dashboard.wsgi:create_asgi_app({THREAD_COUNT})"
    command = [sys.executable, "-P", "-m", "gunicorn", *options, app_factory]
    os.execve(sys.executable, command, ALLOCATOR_SETTINGS | dict(os.environ))
