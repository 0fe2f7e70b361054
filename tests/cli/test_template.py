import numpy as np

from horace.core.domain.race import build_races
from horace.core.tracking.race_day import build_day_trajectories
from tests.precompute.ingest_harness import IngestHarness


def test_the_examples_load_and_agree_with_each_other(horace, tmp_path):
    harness = IngestHarness(tmp_path)
    assert horace("template", harness.inbox).code == 0
    assert [report.status for report in harness.load_files(harness.inbox).reports] == ["read"] * 3
    tables = harness.standard_tables
    assert (len(tables.races), len(tables.starts), len(tables.sections)) == (3, 11, 12)
    assert tables.races["simulated"].all()
    race = next(build_races(tables.races, tables.starts.assign(market_probability=np.nan)))
    trajectory = build_day_trajectories([race], harness.load_positions("2025-05-17"), {}, {}).trajectories[
        race.race_id
    ]
    assert list(trajectory.wire_frame.argsort().argsort() + 1) == list(
        harness.get_start_values("finish", race.race_id).values()
    )


def test_a_users_file_is_never_overwritten(horace, tmp_path):
    (tmp_path / "sections.csv").write_text("mine")
    result = horace("template", tmp_path)
    assert (result.code, "already exists" in result.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
