"""The datagram parser, the UDP socket and the file follower."""

import json
import random
import socket
from collections import Counter

import pytest

from benchmarks.harness.gmax_feed import simulate_race
from benchmarks.harness.processes import wait_until
from horace.core.errors import InputError
from horace.precompute.live import udp_source
from horace.precompute.live.file_source import FileSource
from horace.precompute.live.gmax_messages import describe_race, parse_datagram
from horace.precompute.live.messages import ProgressReport
from horace.precompute.live.race_feed import RaceFeed
from horace.precompute.live.udp_source import UdpSource, parse_allow_list

POINTS, _ = simulate_race("30202605011330")
POINT = json.dumps(POINTS[0])
PROGRESS = '{"K":5,"T":"2026-05-01T13:30:21.0Z","I":"30202605011330","R":1.0,"F":["2","1"],"W":8}'
FUZZ_VALUES = [
    *(None, True, -1, 0, 5, 1e308, 10**400, float("nan"), float("inf"), "", "\ud800", "٣" * 16, [], [[]], {}),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59Z", "0" * 16, "3020260501133000", "3000010101000001"),
    *(["1"] * 99, [None], "../../x", 3020260501133001, "2026-05-01T13:30:25Z"),
]


def send_datagrams(source, datagrams, sender_address="127.0.0.1"):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.bind((sender_address, 0))
        for data in datagrams:
            sender.sendto(data.encode(), ("127.0.0.1", source.port))


@pytest.mark.parametrize("template", ["[{},{}]", "{}\n{}\n", '{}{{"K":9}}\r\n{{broken\n{}'])
def test_a_datagram_may_hold_an_array_or_lines(template):
    point, report = parse_datagram(template.format(POINT, PROGRESS).encode(), Counter())
    assert (point.race_key, point.program_number, point.metres_to_go) == ("30202605011330", "1", 600)
    assert report[2:5] == (1.0, 8, ("2", "1"))
    assert parse_datagram(f"{point.line}\n{report.line}".encode(), Counter()) == [point, report]


def test_real_progress_messages_are_read(shared):
    reports = parse_datagram((shared / "data/gmax-live-progress.jsonl").read_bytes(), Counter())
    assert [(type(report), report.running_seconds) for report in reports] == [
        (ProgressReport, seconds) for seconds in (0, 46.72, 17.96)
    ]


def test_fuzzed_datagrams_raise_nothing():
    rng, drop_counts, feeds = random.Random(18), Counter(), {}
    datagrams = [b'{"a":' * 3000, b'{"a":' + b"[" * 16000, b'{"K":' + b"1" * 9000 + b"}", b"{" * 16000, b""]
    for _ in range(5000):
        fields = rng.choice([rng.choice(POINTS), json.loads(PROGRESS)])
        datagrams.append(json.dumps(fields | {rng.choice([*fields]): rng.choice(FUZZ_VALUES)}).encode())
        data, index = json.dumps(fields).encode(), rng.randrange(130)
        datagrams.append(data[:index] + rng.randbytes(rng.randrange(3)) + data[index + rng.randrange(3) :])
    for data in datagrams:
        for message in parse_datagram(data, drop_counts):
            assert json.loads(message.line)
            feeds.setdefault(message.race_key, RaceFeed(False)).add_message(message)
    assert all(describe_race(race_key).race_row["race_id"] for race_key in feeds)
    assert min(drop_counts["invalid JSON"], drop_counts["invalid fields"]) > 500
    assert len(feeds["30202605011330"].points["1"]) > 50


def test_only_listed_addresses_are_accepted():
    with UdpSource(0, allowed_addresses=["127.0.0.2"]) as source:
        send_datagrams(source, [POINT], "127.0.0.3")
        send_datagrams(source, [PROGRESS], "127.0.0.2")
        assert [type(message) for message in wait_until(source.read_messages, 10)] == [ProgressReport]
        assert source.drop_counts == {"source address not in --allow": 1}


@pytest.mark.parametrize(
    ("host", "addresses", "expected"),
    [("0.0.0.0", [], "with --allow"), ("localhost", [], "IP address"), ("127.0.0.1", ["all"], "IP address")],
)
def test_an_unprotected_or_invalid_address_is_refused(host, addresses, expected):
    with pytest.raises(InputError, match=expected):
        parse_allow_list(host, addresses)


def test_size_and_rate_are_bounded(monkeypatch):
    monkeypatch.setattr(udp_source, "MAX_BURST_BYTES", 1000)
    monkeypatch.setattr(udp_source, "MAX_BYTES_PER_SECOND", 1)
    with UdpSource(0) as source:
        send_datagrams(source, [POINT + " " * 17_000, *[POINT] * 8])
        wait_until(lambda: source.drop_counts.total() == 4, 10)
        assert len(source.read_messages()) == 5
        assert source.drop_counts["datagram over 16,384 bytes"] == 1


def follow_text(path, text, chunk_size):
    path.write_bytes(b"")
    source, messages, data = FileSource(path), [], text.encode()
    for start in range(0, len(data), chunk_size):
        with path.open("ab") as file:
            file.write(data[start : start + chunk_size])
        messages += source.read_messages()
    return source, messages


@pytest.mark.parametrize("indent", [None, 2])
def test_a_gmax_file_is_followed_across_partial_writes_and_truncation(tmp_path, indent):
    source, messages = follow_text(tmp_path / "feed", json.dumps(POINTS[:50], indent=indent), 37)
    assert [message.longitude for message in messages] == [point["X"] for point in POINTS[:50]]
    (tmp_path / "feed").write_text(PROGRESS)
    assert [type(message) for message in source.read_messages()] == [ProgressReport]
    assert not source.drop_counts.total()


def test_a_plain_file_is_followed(tmp_path):
    header = "track;date;race;program_number;horse;distance_m;seconds;lat;lon"
    rows = [
        f"Åby;2026-05-01;3;{number};Häst {number};1600;{seconds};57,6;12.0"
        for seconds in (0, 1)
        for number in (1, 2)
    ]
    text = "\ufeff" + "\r\n".join([header, *rows, "Åby;2026-05-01;3;1;Häst 1;1600;2;x;12.0", ""])
    source, messages = follow_text(tmp_path / "feed", text, 31)
    assert [message[1:5] for message in messages] == [
        (number, seconds, 57.6, 12) for seconds in (0, 1) for number in "12"
    ]
    description = source.describe_race(messages[0].race_key)
    assert (description.race_row["distance_m"], description.file_header) == (1600, f"{header}\n")
    assert description.starts["horse"].tolist() == ["Häst 1", "Häst 2"]
    assert source.drop_counts.total() == 1


def test_a_file_of_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="plain results"):
        follow_text(tmp_path / "feed", "track,date,race,program_number,finish\nA,2026-05-01,1,1,1\n", 99)
