"""Gmax datagrams from a UDP socket. The feed has no authentication, so source addresses are checked."""

import socket
import threading
import time
from collections import Counter, deque
from collections.abc import Sequence
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network
from typing import Self

from horace.core.errors import InputError
from horace.precompute.live import gmax_messages
from horace.precompute.live.messages import Message

RECEIVE_BUFFER_BYTES = 4_000_000
MAX_DATAGRAM_BYTES = 16_384  # an array of 70 points is about 10,000
MAX_BYTES_PER_SECOND = 1_000_000  # two copies of four 14-runner races at 5 Hz count as 112,000
MAX_BURST_BYTES = 4_000_000
MIN_COUNTED_BYTES = 200  # for each datagram, which also bounds their rate
SOCKET_TIMEOUT_SECONDS = 0.2  # how soon the thread notices a request to stop

_LOOPBACK = ("127.0.0.0/8", "::1")


def parse_allow_list(host: str, addresses: Sequence[str]) -> list[IPv4Network | IPv6Network]:
    """Return the networks to accept datagrams from. Only a loopback `host` has a default: loopback."""
    try:
        is_loopback = ip_address(host).is_loopback
        networks = [ip_network(address) for address in addresses or _LOOPBACK]
    except ValueError as error:
        raise InputError(f"{error}. --host takes an IP address, and --allow an address or network.") from None
    if not is_loopback and not addresses:
        raise InputError(
            f"Other machines can reach {host}, and the feed has no authentication. "
            "List the addresses that it is sent from with --allow."
        )
    return networks


class UdpSource:
    """A context manager. Its thread only filters and queues, so that scoring never delays the socket."""

    is_exhausted = False
    describe_race = staticmethod(gmax_messages.describe_race)

    def __init__(self, port: int, host: str = "127.0.0.1", allowed_addresses: Sequence[str] = ()) -> None:
        self.drop_counts = Counter[str]()
        self._networks = parse_allow_list(host, allowed_addresses)
        self._datagrams = deque[bytes]()
        self._stop_requested = threading.Event()
        self._thread = threading.Thread(target=self._receive_datagrams, name="udp", daemon=True)
        self._socket = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
            self._socket.bind((host, port))
        except OSError as error:
            self._socket.close()
            raise InputError(f"Can't listen on {host}, UDP port {port}: {error.strerror}.") from error
        self._socket.settimeout(SOCKET_TIMEOUT_SECONDS)
        self.port: int = self._socket.getsockname()[1]

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_requested.set()
        self._thread.join()
        self._socket.close()

    def read_messages(self) -> list[Message]:
        datagrams = [self._datagrams.popleft() for _ in range(len(self._datagrams))]
        return [
            message for data in datagrams for message in gmax_messages.parse_datagram(data, self.drop_counts)
        ]

    def _receive_datagrams(self) -> None:
        budget_bytes, refilled_at = float(MAX_BURST_BYTES), time.monotonic()
        while not self._stop_requested.is_set():
            try:
                data, (sender, *_) = self._socket.recvfrom(65_535)
            except TimeoutError:
                continue
            now, cost_bytes = time.monotonic(), max(len(data), MIN_COUNTED_BYTES)
            budget_bytes = min(budget_bytes + (now - refilled_at) * MAX_BYTES_PER_SECOND, MAX_BURST_BYTES)
            refilled_at, address = now, ip_address(sender)
            address = getattr(address, "ipv4_mapped", None) or address
            if not any(address in network for network in self._networks):
                self.drop_counts["source address not in --allow"] += 1
            elif len(data) > MAX_DATAGRAM_BYTES:
                self.drop_counts[f"datagram over {MAX_DATAGRAM_BYTES:,} bytes"] += 1
            elif cost_bytes > budget_bytes or len(self._datagrams) >= MAX_BURST_BYTES // MIN_COUNTED_BYTES:
                self.drop_counts[f"over {MAX_BYTES_PER_SECOND:,} bytes a second"] += 1
            else:
                budget_bytes -= cost_bytes
                self._datagrams.append(data)
