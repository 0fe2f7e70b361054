"""Simulated Gmax races, and a sender of datagrams to a loopback port, for the live tests and benchmarks."""

import json
import random
import socket
import time
from datetime import UTC, datetime, timedelta

import numpy as np

from horace.core.replay.course_geometry import CourseGeometry

OFF = datetime(2026, 5, 1, 13, 30, 20, tzinfo=UTC)
PRE_OFF_SECONDS, RUN_OUT_SECONDS = 3, 6
METRES_PER_DEGREE = 111_250.0


def format_timestamp(seconds_after_off):
    return (OFF + timedelta(seconds=float(seconds_after_off))).isoformat(timespec="milliseconds")[:-8] + "Z"


def get_seconds(message):
    return datetime.fromisoformat(message["T"]).timestamp()


def simulate_race(race_key, runner_count=6, distance_m=600.0, rate_hz=2, seed=0):
    """Return the points of a race on an oval that starts at OFF, and each program number's true time."""
    rng = np.random.default_rng(seed)
    seconds = np.arange(-PRE_OFF_SECONDS * rate_hz, distance_m / 12 * rate_hz)[:, None] / rate_hz
    surges = 0.4 * np.sin(seconds / 6 + rng.uniform(0, 7, runner_count))
    top_speed = 16.5 + rng.permutation(np.linspace(-0.3, 0.3, runner_count)) + surges
    to_go = distance_m - (top_speed * -np.expm1(-np.maximum(seconds, 0) / 1.2) / rate_hz).cumsum(axis=0)
    speed = -np.gradient(to_go, axis=0) * rate_hz
    times = [np.interp(0, -runner_to_go, seconds[:, 0]) for runner_to_go in to_go.T]
    geometry = CourseGeometry.build_schematic(distance_m, 1)
    xy = geometry.to_xy(to_go, 1 + 0.8 * np.arange(runner_count)) + rng.normal(0, 0.05, to_go.shape)
    points = [
        {
            "K": 0,
            "T": format_timestamp(seconds[frame, 0]),
            "I": f"{race_key}{runner + 1:02}",
            "X": round(-1 + xy[frame, runner].real / METRES_PER_DEGREE / np.cos(np.radians(52)), 7).item(),
            "Y": round(52 + xy[frame, runner].imag / METRES_PER_DEGREE, 7).item(),
            "V": round(speed[frame, runner], 2).item(),
            "P": max(round(to_go[frame, runner], 1).item(), 0.0),
            "SF": None,
        }
        for frame, runner in np.argwhere((seconds <= max(times) + RUN_OUT_SECONDS) & (to_go > -150))
    ]
    return points, {str(runner + 1): float(time) for runner, time in enumerate(times)}


def schedule_messages(messages, fault_rate=0.0, seed=0):
    """Return (seconds after the first, message) in sending order.

    Loss, duplication and a delay of up to 0.8 s, which reorders messages, each affect `fault_rate` of them.
    """
    rng, first_seconds = random.Random(seed), min(map(get_seconds, messages))
    schedule = [
        (get_seconds(message) - first_seconds + rng.uniform(0, 0.8) * (rng.random() < fault_rate), message)
        for message in messages
        if rng.random() >= fault_rate
        for _ in range(1 + (rng.random() < fault_rate))
    ]
    return sorted(schedule, key=lambda item: item[0])


def send_schedule(schedule, port, rate=1.0, started_at=None):
    """Send each message once to `port` on loopback, at `rate` times its pace from the time `started_at`."""
    started_at = started_at or time.time()
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        for seconds, message in schedule:
            time.sleep(max(started_at + seconds / rate - time.time(), 0))
            sender.sendto(json.dumps(message).encode(), ("127.0.0.1", port))
