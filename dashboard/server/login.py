"""HTTP basic authentication with one shared password, and a limit on each client's failed logins."""

import hmac
import logging
import threading
import time
from collections.abc import Callable
from ipaddress import IPv6Address, ip_address, ip_network

from cachetools import TTLCache
from flask import Response, request

MAX_FAILED_LOGINS = 10  # enough for typing errors and an open page that still sends an old password
LOCKOUT_SECONDS = 300  # from a client's last failed login, so at most 2,880 guesses a day
MAX_TRACKED_CLIENTS = 10_000  # about 3 MB
IPV6_PREFIX_BITS = 64  # one subscriber can use every address in such a network

_LOG = logging.getLogger(__name__)


class PasswordAuthenticator:
    def __init__(self, password: str, timer: Callable[[], float] = time.monotonic) -> None:
        self._password = password.encode()
        self._failure_counts: TTLCache[str, int] = TTLCache(MAX_TRACKED_CLIENTS, LOCKOUT_SECONDS, timer)
        self._lock = threading.Lock()

    def authenticate_request(self) -> Response | None:
        """Return the response that refuses the current request, or None if it has the password."""
        if request.authorization is None:  # a browser's first request, and not a failed login
            return _build_challenge()
        client = _get_client_key(request.remote_addr or "")
        with self._lock:
            failure_count = self._failure_counts.get(client, 0)
            if failure_count >= MAX_FAILED_LOGINS:  # the right password too, or guessing could go on
                message = f"Too many failed logins. Try again in {LOCKOUT_SECONDS // 60} minutes.\n"
                return Response(message, 429, {"Retry-After": str(LOCKOUT_SECONDS)}, "text/plain")
            if hmac.compare_digest((request.authorization.password or "").encode(), self._password):
                return None
            self._failure_counts[client] = failure_count + 1
        _LOG.warning("Failed login %d of %d from %s", failure_count + 1, MAX_FAILED_LOGINS, client)
        return _build_challenge()


def _build_challenge() -> Response:
    headers = {"WWW-Authenticate": 'Basic realm="HORACE", charset="UTF-8"'}
    return Response("Give this site's password, with any user name.\n", 401, headers, "text/plain")


def _get_client_key(remote_address: str) -> str:
    """Return the IPv4 address or IPv6 network whose failed logins are counted together."""
    try:
        address = ip_address(remote_address)
    except ValueError:
        return "an unknown address"
    if isinstance(address, IPv6Address):
        return str(address.ipv4_mapped or ip_network((int(address), IPV6_PREFIX_BITS), strict=False))
    return str(address)
