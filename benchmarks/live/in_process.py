"""Benchmarks of the live engine that need neither a socket nor a clock."""

import gc
import time
from itertools import groupby

import numpy as np
import psutil

from benchmarks.harness.gmax_feed import schedule_messages
from benchmarks.harness.live_engine import open_engine, play_schedule
from benchmarks.live import inputs
from horace.core.live.store import LiveStore
from horace.core.queries.races import load_race_detail
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.precompute.live.recordings import Recorder


def iter_frame_batches(points):
    return (list(batch) for _, batch in groupby(schedule_messages(points), lambda item: item[0]))


def measure_agreement(cache, options):
    """Compare live EFP, as first shown and once final, with that of the job on the same points."""
    store, results, all_points = LiveStore(cache), [], []
    for race_key in inputs.REAL_ORDERS:
        all_points += (points := inputs.load_real_race(options.gmax_directory, race_key))
        first_shown, revision = [], ""
        with open_engine(cache, cache) as engine:
            for batch in iter_frame_batches(points):
                play_schedule(engine, batch)
                update = store.read_update(engine.races[race_key].race_id, revision, len(first_shown))
                if update.frames is not None:
                    first_shown = [] if update.layout else first_shown
                    first_shown += list(update.frames[len(first_shown) - update.first_frame :])
                    revision = update.state["revision"]
        update = store.read_update(update.state["race_id"], "", 0)
        assert "schematic" not in update.state["notices"]
        results.append((update.state, {"final": update.frames, "as first shown": np.array(first_shown)}))
    inputs.load_points(cache, all_points)
    repository = SnapshotRepository(Cache(cache).load_latest())
    for state, frames_by_label in results:
        expected = load_race_detail(repository, state["race"]["circuit"], state["race_id"]).frames["efp"]
        for label, frames in frames_by_label.items():
            count = min(len(frames), len(expected))
            errors = np.abs(frames[:count, state["series"].index("efp")] - expected[:count])
            errors = errors[~np.isnan(expected[:count])]
            print(
                f"{state['race_id']}, {label}: {np.mean(errors <= 0.02):.2%} of {len(errors):,} "
                f"runner-frames are within 0.02 of the job's EFP. The maximum is {np.nanmax(errors):.4f}"
            )


def measure_frame_cost(cache, _options):
    """CPU time to parse, record, score and store each frame of 14 runners at 5 Hz, over 4,000 m."""
    batches, cpu_ms = list(iter_frame_batches(inputs.simulate_full_field(0, inputs.LONG_M)[0])), []
    with open_engine(cache, cache, recorder=Recorder(cache / "recordings")) as engine:
        for batch in batches:
            started = time.process_time()
            play_schedule(engine, batch)
            cpu_ms.append(1000 * (time.process_time() - started))
    assert "schematic" not in LiveStore(cache).list_states()[0]["notices"]
    for seconds in (10, 40, 100, 160, 220):
        median_ms = np.median(cpu_ms[5 * seconds :][:100])
        print(f"From {seconds} s to {seconds + 20} s: a median of {median_ms:.1f} ms of CPU a frame")


def measure_memory(cache, options):
    """Resident memory over `race_count` races of 14 runners at 5 Hz, sent in batches of 4 s."""
    with open_engine(cache, cache, recorder=Recorder(cache / "recordings")) as engine:
        for index in range(options.race_count):
            play_schedule(engine, schedule_messages(inputs.simulate_full_field(index)[0]), batch_seconds=4)
            assert next(reversed(engine.races.values())).is_finished
            if (index + 1) % max(options.race_count // 8, 1) == 0:
                gc.collect()
                print(
                    f"After {index + 1} races: {psutil.Process().memory_info().rss / 1e6:.0f} MB", flush=True
                )
