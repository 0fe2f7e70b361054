import numpy as np

from horace.core.snapshot import Cache
from horace.precompute import ingest
from horace.precompute.pipeline import sample_spool
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.race_samples import build_race_samples
from horace.precompute.simulator import simulate_season


def test_a_partly_spooled_batch_equals_a_new_one_and_is_read_once(tmp_path, monkeypatch):
    simulate_season(14, seed=1).write_csv_files(tmp_path / "inputs")
    builder = Cache(tmp_path / "cache").create_builder()
    (tmp_path / "ingest").mkdir()
    inputs = ingest.read_inputs(
        [tmp_path / "inputs"], ingest.ReadOptions(), tmp_path / "ingest", builder, print
    )
    ingest.merge_files(builder, inputs)
    circuit = CircuitInputs.from_tables(builder, "Simulated", ingest.load_standard_tables(builder))
    first_day, last_day = sorted(circuit.list_days("tracking"))
    circuit, spooled_inputs = circuit.select_days([first_day, last_day]), circuit.select_days([first_day])
    expected = build_race_samples(builder, circuit)

    (directory := tmp_path / "spool").mkdir()
    spool, built_days = sample_spool.SampleSpool(directory), []
    spool.write_batch(spooled_inputs, build_race_samples(builder, spooled_inputs))

    def record_days(builder, circuit):
        built_days.extend(circuit.position_digests)
        return build_race_samples(builder, circuit)

    monkeypatch.setattr(sample_spool, "build_race_samples", record_days)
    batch = spool.load_batch(builder, circuit)
    assert built_days == [last_day] and not any(directory.iterdir())
    assert (batch.wire_known, batch.rejections) == (expected.wire_known, expected.rejections)
    for sample, expected_sample in zip(batch.samples, expected.samples, strict=True):
        assert sample.race.race_id == expected_sample.race.race_id
        np.testing.assert_array_equal(sample.inputs.values, expected_sample.inputs.values)
        np.testing.assert_array_equal(sample.target, expected_sample.target)
