"""Serves the ES modules and the stylesheet under a content-hashed URL, and caches compressed scripts."""

import gzip
import hashlib
import posixpath
import re
from functools import cache
from importlib import import_module
from pathlib import Path
from threading import Lock
from urllib.parse import quote

from cachetools import LRUCache, cached
from dash import Dash
from flask import Response, abort, request

ASSETS_DIRECTORY = Path(import_module("horace.assets").__path__[0])
MAX_AGE_SECONDS = 365 * 24 * 3600
COMPRESSED_CACHE_BYTES = 8_000_000  # Dash's bundles and the assets total about 3 MB after compression

ENTRY_MODULE = "main.js"
_STATIC_IMPORT = re.compile(r'(?:import|from) "(\.[^"]+)"')
ICON = "shell/icon.svg"
MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
STYLESHEET = "all.css"
# In cascade order. They are served as one file, because every stylesheet request blocks rendering.
CSS_FILES = (
    *(f"shell/{name}.css" for name in ("controls", "app_shell", "grid", "components", "settings", "top_bar")),
    "shell/site_search.css",
    *(
        f"{name}.css"
        for name in ("explain", "photos", "search", "forecast", "form/form", "jockeys", "data_quality")
    ),
    *(f"replay/{name}.css" for name in ("map", "running_order", "pages", "panel", "replay_element")),
    *(f"replay/{name}.css" for name in ("timeline", "playback_controls")),
    *(f"{name}.css" for name in ("shell/plain_table", "form/notebook", "form/racecard")),
    "live/live.css",
)


@cache
def load_assets() -> dict[str, bytes]:
    """Return the content of the stylesheet, the icon and every module, by path relative to `assets/`."""
    files = {
        path.relative_to(ASSETS_DIRECTORY).as_posix(): path.read_bytes()
        for path in [ASSETS_DIRECTORY / ICON, *sorted(ASSETS_DIRECTORY.rglob("*.js"))]
    }
    return files | {STYLESHEET: b"\n".join((ASSETS_DIRECTORY / name).read_bytes() for name in CSS_FILES)}


@cache
def build_url_prefix() -> str:
    """Return `/assets/<hash of all assets>/`. Relative imports inherit the hash, as it is in the path."""
    return f"/assets/{hashlib.sha256(b''.join(load_assets().values())).hexdigest()[:12]}/"


def list_imported_modules(name: str) -> list[str]:
    """Return module `name` and all that it imports, other than by `import()`."""
    paths = _STATIC_IMPORT.findall(load_assets()[name].decode())
    imports = (posixpath.normpath(posixpath.join(posixpath.dirname(name), path)) for path in paths)
    return sorted({name}.union(*map(list_imported_modules, imports)))


def build_head_tags() -> str:
    """Return the icon and stylesheet links, and a preload link for each module that `ENTRY_MODULE` imports.

    Without preloading, the browser discovers imports one round trip at a time. The icon is a data URI,
    because Chromium requests an icon's URL again on every `history.replaceState`.
    """
    icon, prefix = quote(load_assets()[ICON]), build_url_prefix()
    return "\n".join(
        [
            f'<link rel="icon" href="data:image/svg+xml,{icon}">',
            f'<link rel="stylesheet" href="{prefix}{STYLESHEET}">',
            *(
                f'<link rel="modulepreload" href="{prefix}{name}">'
                for name in list_imported_modules(ENTRY_MODULE)
            ),
        ]
    )


def build_renderer_tag() -> str:
    """Return the script tag that replaces Dash's `{%renderer%}`. The entry module starts the renderer."""
    return f'<script id="_dash-renderer" type="module" src="{build_url_prefix()}{ENTRY_MODULE}"></script>'


def register_asset_routes(app: Dash) -> None:
    app.server.add_url_rule(f"{build_url_prefix()}<path:name>", "asset", _serve_asset)
    app.server.after_request(_compress_static_response)


def _serve_asset(name: str) -> Response:
    if name not in load_assets():
        abort(404)
    return Response(
        load_assets()[name],
        mimetype=MEDIA_TYPES[Path(name).suffix],
        headers={"Cache-Control": f"max-age={MAX_AGE_SECONDS}, immutable"},
    )


@cached(LRUCache(COMPRESSED_CACHE_BYTES, getsizeof=len), key=lambda path, _: path, lock=Lock())
def _compress_body(path: str, body: bytes) -> bytes:
    return gzip.compress(body, compresslevel=3)


def _compress_static_response(response: Response) -> Response:
    is_static = request.path.startswith(("/_dash-component-suites/", build_url_prefix()))
    if is_static and response.status_code == 200 and "gzip" in request.accept_encodings:
        response.data = _compress_body(request.path, response.data)
        response.content_encoding = "gzip"
    return response
