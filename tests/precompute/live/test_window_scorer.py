"""Scoring on a sliding window gives the job's values."""

import numpy as np
import pytest

from benchmarks.harness.live_engine import open_engine
from horace.core.live.store import LiveStore
from horace.core.queries.races import load_race_detail
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.core.tracking import causal_pass
from horace.core.tracking.gap_filling import MAX_GAP_SECONDS
from horace.precompute.live import replay_source

BATCH_SECONDS = 3.0


@pytest.mark.parametrize("case", ["lost_signal", "fourteen_runners"])
def test_a_replayed_race_has_the_estimates_of_the_job(season, season_cache, tmp_path, monkeypatch, case):
    repository, race_id = SnapshotRepository(Cache(season_cache).load_latest()), season.cases[case]
    window_sizes, project_onto_course = [], causal_pass.project_onto_course
    monkeypatch.setattr(
        causal_pass,
        "project_onto_course",
        lambda grid, course: window_sizes.append(len(grid.frame)) or project_onto_course(grid, course),
    )
    source = replay_source.ReplaySource(repository, race_id)
    with open_engine(season_cache, tmp_path, source) as engine:
        seconds = 0
        while not source.is_exhausted:
            engine.process_messages(source.take_messages(seconds := seconds + BATCH_SECONDS))

    update, stored = (
        LiveStore(tmp_path).read_update(race_id, "", 0),
        load_race_detail(repository, "Simulated", race_id),
    )
    runners, live = (
        update.state["runners"],
        dict(zip(update.state["series"], update.frames.transpose(1, 0, 2), strict=True)),
    )
    assert [runner["horse"] for runner in runners] == stored.rides["horse"].tolist()
    scored_count = (~np.isnan(stored.frames["efp"])).any(axis=1).sum() - 1
    # With hindsight, the job drops a runner at its last fix. Live, the gap is first extrapolated.
    has_same_field = (
        np.isnan(live["efp"][:scored_count]) == np.isnan(stored.frames["efp"][:scored_count])
    ).all(axis=1)
    assert (~has_same_field).sum() * update.state["frame_seconds"] <= MAX_GAP_SECONDS
    for name in ("efp", "efp_market", "efp_energy", "win_probability"):
        expected = stored.frames[name][:scored_count]
        errors = np.abs(live[name][:scored_count] - expected)[~np.isnan(expected) & has_same_field[:, None]]
        assert np.mean(errors < 0.002) > 0.99, name
    finish_seconds = [runner["finish_seconds"] for runner in runners]
    np.testing.assert_allclose(finish_seconds, stored.rides["finish_seconds"], atol=0.25)
    assert max(window_sizes) < 45 / update.state["frame_seconds"] < len(update.frames)
