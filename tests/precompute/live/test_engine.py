"""Gmax races through the live engine, on a course that the cache has never seen."""

import json
import math
import threading
import time

import numpy as np
import pytest

from benchmarks.harness.gmax_feed import (
    OFF,
    format_timestamp,
    get_seconds,
    schedule_messages,
    simulate_race,
)
from benchmarks.harness.live_engine import get_finish_order, open_engine, play_schedule, use_season_models
from horace.core.errors import InputError
from horace.core.live.store import LiveStore
from horace.core.snapshot import Cache
from horace.precompute import ingest
from horace.precompute.live import engine as engine_module
from horace.precompute.live import race_setup
from horace.precompute.live.recordings import Archiver, Recorder
from horace.precompute.live.window_scorer import FeedCourse

RACE_KEY = "30202605011330"
POINTS, TIMES = simulate_race(RACE_KEY)
ORDER = sorted(TIMES, key=TIMES.get)


@pytest.fixture(autouse=True)
def _use_season_models(monkeypatch):
    use_season_models(monkeypatch)


@pytest.fixture
def play_messages(season_cache, tmp_path):
    """`play_messages(messages)` continues one engine, and returns the state of each race."""
    with open_engine(season_cache, tmp_path) as engine:

        def play_messages(messages, fault_rate=0.0):
            play_schedule(engine, schedule_messages(messages, fault_rate))
            return LiveStore(tmp_path).list_states()

        play_messages.engine = engine
        yield play_messages


def select_points(start_seconds=-math.inf, stop_seconds=math.inf, points=POINTS):
    return [point for point in points if start_seconds <= get_seconds(point) - OFF.timestamp() < stop_seconds]


def shift_points(points, seconds):
    return [
        point | {"T": format_timestamp(get_seconds(point) - OFF.timestamp() + seconds)} for point in points
    ]


def build_progress(seconds, running_seconds, **fields):
    return {"K": 5, "T": format_timestamp(seconds), "I": RACE_KEY, "R": running_seconds, **fields}


def assert_true_result(state, times=TIMES):
    assert state["status"] == "finished"
    assert get_finish_order(state) == sorted(times, key=times.get)
    finishers = [runner for runner in state["runners"] if runner["program_number"] in times]
    assert [runner["finish_seconds"] for runner in finishers] == pytest.approx(list(times.values()), abs=0.06)


def test_points_alone_give_order_gaps_and_estimates(play_messages):
    (state,) = play_messages(select_points(stop_seconds=0))
    assert (state["status"], len(state["runners"])) == ("waiting", 6)
    (state,) = play_messages(select_points(0, 30.1))
    assert state["status"] == "running"
    assert {"schematic", "no_card", "no_par"} <= set(state["notices"])
    assert [runner["metres_to_go"] for runner in state["runners"]] == pytest.approx(
        [point["P"] for point in select_points(30, 30.1)]
    )
    assert sum(runner["win_probability"] for runner in state["runners"]) == pytest.approx(1)
    leader, *_, last = sorted(state["runners"], key=lambda runner: runner["position"])
    assert leader["efp"] < 0.4 < 0.6 < last["efp"]
    assert_true_result(*play_messages(select_points(30.1)))


def test_simultaneous_races_survive_loss_duplicates_and_reordering(play_messages):
    races = [simulate_race(f"{course}202605011330", runner_count=4, seed=course) for course in (30, 46)]
    states = play_messages([point for points, _ in races for point in points], fault_rate=0.05)
    assert [get_finish_order(state) for state in states] == [
        sorted(times, key=times.get) for _, times in races
    ]
    assert play_messages.engine.source.drop_counts["duplicate"] > 10


@pytest.mark.parametrize("has_progress", [True, False])
def test_a_false_start_is_discarded(play_messages, has_progress):
    first_attempt = shift_points(select_points(stop_seconds=9), -30)
    reports = [build_progress(-29, 1), build_progress(-21, 0)] * has_progress
    assert play_messages([*first_attempt, *reports[:1]])[0]["frame_count"] > 10
    (state,) = play_messages([*reports[1:], *select_points(stop_seconds=0)])
    assert (state["status"], state["frame_count"]) == ("recalled", 0)
    assert_true_result(*play_messages([*select_points(0), *[build_progress(1, 1)] * has_progress]))


def test_a_start_signal_that_never_comes_is_not_needed(play_messages):
    assert_true_result(*play_messages(POINTS + [build_progress(seconds, 0) for seconds in range(-3, 40)]))


def test_a_race_joined_late_keeps_its_clock_and_order(play_messages):
    (state,) = play_messages([*select_points(15), build_progress(15, 15)])
    assert "joined_late" in state["notices"]
    assert_true_result(state)


def test_a_dead_tracker_and_a_whip_strike_cost_no_other_runner_its_place(play_messages):
    dead_id, struck_id = (f"{RACE_KEY}{number:0>2}" for number in ORDER[:2])
    points = [point for point in POINTS if point["I"] != dead_id or point["P"] > 300]
    index = next(index for index, point in enumerate(points) if point["I"] == struck_id and point["P"] < 60)
    points[index] = points[index] | {"V": 50.0, "P": 0.0, "Y": points[index]["Y"] + 0.0005}
    assert_true_result(
        *play_messages(points), {number: TIMES[number] for number in TIMES if number != ORDER[0]}
    )


def test_a_race_resumes_after_an_outage(play_messages):
    assert_true_result(*play_messages(select_points(stop_seconds=12) + select_points(25)))


def test_a_finished_race_can_be_sent_again(play_messages):
    assert_true_result(*play_messages(POINTS))
    assert play_messages(select_points(stop_seconds=9))[0]["status"] == "running"


def test_warnings_are_reported_and_withdrawn_runners_are_left_out(play_messages):
    (state,) = play_messages([*select_points(stop_seconds=9), build_progress(1, 1, W=12, F=list("12345"))])
    assert [notice for notice in state["notices"] if "warning" in notice] == [
        "start_warning",
        "number_warning",
    ]
    assert [runner["program_number"] for runner in state["runners"]] == list("12345")


def test_a_wrong_clock_does_not_advance_the_race(play_messages):
    play_messages(select_points(stop_seconds=10))
    (state,) = play_messages(shift_points(POINTS[:1], 900))
    assert state["frame_count"] == 20
    assert_true_result(*play_messages(select_points(10)))


def test_a_course_that_the_runners_leave_is_replaced_by_the_feed_distance(play_messages, monkeypatch):
    other_course = FeedCourse.__base__(**vars(FeedCourse.from_distance(600)))
    monkeypatch.setattr(race_setup, "load_course", lambda *_: other_course)
    (state,) = play_messages(POINTS)
    assert "schematic" in state["notices"]
    assert_true_result(state)


def test_races_and_runners_are_bounded(play_messages, monkeypatch):
    monkeypatch.setattr(engine_module, "MAX_RACES", 2)
    runners = [POINTS[0] | {"I": f"{RACE_KEY}{number:02}"} for number in range(1, 100)]
    states = play_messages(runners + [POINTS[0] | {"I": f"{course}20260501133001"} for course in (46, 47)])
    assert [len(state["runners"]) for state in states] == [70, 1]
    assert play_messages.engine.source.drop_counts == {"over 70 runners": 29, "over 2 races": 1}


def test_a_restart_recovers_and_the_job_reads_the_finished_race(season_cache, tmp_path):
    recorder, job_inputs, has_run = Recorder(tmp_path / "recordings"), [], threading.Event()

    def run_job(path):
        snapshot = Cache(tmp_path / "cache").create_builder()
        (tmp_path / "spool").mkdir()
        files = ingest.read_inputs([path], ingest.ReadOptions(), tmp_path / "spool", snapshot, lambda _: None)
        ingest.merge_files(snapshot, files)
        job_inputs.append(ingest.load_positions(snapshot, "2026-05-01"))
        has_run.set()
        return True

    with open_engine(season_cache, tmp_path / "whole") as engine:
        play_schedule(engine, schedule_messages(POINTS))
    with open_engine(season_cache, tmp_path, recorder=recorder) as engine:
        play_schedule(engine, schedule_messages(select_points(stop_seconds=20)))
    (recording,) = recorder.list_open_recordings()
    with recording.open("a") as file:
        file.write('{"T":"2026-05-01T13:3')  # the process died during a write
    with open_engine(
        season_cache, tmp_path, recorder=recorder, archiver=Archiver(tmp_path / "job", run_job)
    ) as engine:
        engine.recover_races()
        play_schedule(engine, schedule_messages(select_points(20)))

    (state,) = LiveStore(tmp_path).list_states()
    assert_true_result(state)
    recovered, whole = (
        LiveStore(directory).read_update(state["race_id"], "", 0).frames
        for directory in (tmp_path, tmp_path / "whole")
    )
    np.testing.assert_allclose(recovered[:75], whole[:75], atol=1e-3)
    assert recorder.list_open_recordings() == []
    assert has_run.wait(60)
    assert set(job_inputs[0]["race_id"]) == {state["race_id"]}
    assert job_inputs[0].groupby("program_number").size().min() > 2 * min(TIMES.values())


def test_an_idle_race_is_released(play_messages, monkeypatch):
    play_messages(select_points(stop_seconds=9))
    later = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: later)
    play_messages.engine.process_messages([])
    assert play_messages.engine.races == {}


def test_only_one_process_records_to_a_cache(tmp_path):
    with Recorder(tmp_path).acquire_lock(), pytest.raises(InputError, match="Another"):
        Recorder(tmp_path).acquire_lock().__enter__()


def test_a_real_race_finishes_in_the_right_order_despite_faults(shared, season_cache, tmp_path):
    points = json.loads((shared / "data/gmax/Race46201911261320.json").read_text())
    with open_engine(season_cache, tmp_path) as engine:
        play_schedule(engine, schedule_messages(points, 0.05), batch_seconds=5)
    assert get_finish_order(*LiveStore(tmp_path).list_states()) == ["1", "2", "9", "4", "10"]
