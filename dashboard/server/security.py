"""Request hooks for authentication, and for the security and cache headers."""

import os
from collections.abc import Container

from dash import Dash
from flask import Response, request
from werkzeug.middleware.proxy_fix import ProxyFix

from horace.core.errors import HoraceError
from horace.dashboard.server.login import PasswordAuthenticator

MAX_REQUEST_BYTES = 4_000_000  # far more than any callback sends

_HEADERS = {
    "Cross-Origin-Opener-Policy": "same-origin",
    "Permissions-Policy": "camera=(), geolocation=(), microphone=()",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def install_security(app: Dash, public_paths: Container[str]) -> None:
    """Require `HORACE_PASSWORD`, if it is set, on every path but `public_paths`, and add the headers.

    Call it after every clientside callback is registered, because the content policy lists their hashes.
    """
    password = os.environ.get("HORACE_PASSWORD", "")
    policy = (  # Plotly's WebGL traces, and scripts that drive a browser, need eval
        f"default-src 'self'; script-src 'self' 'unsafe-eval' {' '.join(app.csp_hashes())}; "
        "style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; font-src 'self' data:; "
        "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    )

    authenticator = PasswordAuthenticator(password)

    def require_password() -> Response | None:
        if not password or request.path in public_paths:
            return None
        if _get_forwarded_scheme() == "http":  # before the challenge, or the password travels unencrypted
            return Response(status=308, headers={"Location": f"https://{request.url.partition('://')[2]}"})
        return authenticator.authenticate_request()

    def add_headers(response: Response) -> Response:
        response.headers.update({**_HEADERS, "Content-Security-Policy": policy})
        if (_get_forwarded_scheme() or request.scheme) == "https":
            response.headers["Strict-Transport-Security"] = "max-age=31536000"
        response.headers.setdefault("Cache-Control", "no-cache")
        if password:  # or a shared proxy could hand it to someone without the password
            response.cache_control.public = False
            response.cache_control.private = True
        return response

    server = app.server
    server.config.update(DEBUG=False, MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    # Each proxy appends its peer to X-Forwarded-For. Earlier entries are the client's own claims.
    server.wsgi_app = ProxyFix(
        server.wsgi_app, x_for=int(os.environ.get("HORACE_PROXY_COUNT") or 0), x_proto=0
    )
    # At the head of Flask's lists, these run first on the way in and last on the way out.
    server.before_request_funcs[None].insert(0, require_password)
    server.after_request_funcs[None].insert(0, add_headers)
    server.register_error_handler(HoraceError, lambda error: Response(str(error), 503, mimetype="text/plain"))


def _get_forwarded_scheme() -> str:
    """Return the scheme that the client used to reach the first proxy, or "" if no proxy reports one."""
    return request.headers.get("X-Forwarded-Proto", "").partition(",")[0].strip().lower()
