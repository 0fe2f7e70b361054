"""Temporary files that pass race samples from training to scoring, so that each is built once.

A sample includes its race's forecast, so a spool is valid only until the forecasts are refreshed.
Scored rows wait there too, so that the job does not hold a year of them beside its workers.
"""

import pickle
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

import pyarrow as pa

from horace.core.snapshot import SnapshotBuilder
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.race_samples import RaceSampleBatch, build_race_samples


@dataclass(frozen=True)
class SampleSpool:
    directory: Path  # private to the job, with one file for each day or table

    def write_batch(self, circuit: CircuitInputs, batch: RaceSampleBatch) -> None:
        """Store `batch`, the samples of `circuit`, without tracked races' inputs: a season's are 2 GB."""
        days: defaultdict[str, RaceSampleBatch] = defaultdict(RaceSampleBatch)
        for sample in batch.samples:
            is_tracked = sample.trajectory.tier == "tracking"
            days[sample.race.date].samples.append(replace(sample) if is_tracked else sample)
        for race_id, is_known in batch.wire_known.items():
            days[circuit.dates[race_id]].wire_known[race_id] = is_known
        for race_id, reason in batch.rejections.items():
            days[circuit.dates[race_id]].rejections[race_id] = reason
        for date, day in days.items():
            with (self.directory / date).open("wb") as file:
                pickle.dump(day, file)

    def load_batch(self, builder: SnapshotBuilder, circuit: CircuitInputs) -> RaceSampleBatch:
        """Return what `build_race_samples` would. It builds only the days that are not in the spool."""
        dates = set(circuit.races["date"])
        paths = [path for date in sorted(dates) if (path := self.directory / date).exists()]
        missing_dates = dates - {path.name for path in paths}
        batch = (
            build_race_samples(builder, circuit.select_days(missing_dates))
            if missing_dates
            else RaceSampleBatch()
        )
        for path in paths:
            with path.open("rb") as file:
                day = pickle.load(file)
            path.unlink()
            batch.samples += day.samples
            batch.wire_known |= day.wire_known
            batch.rejections |= day.rejections
        batch.samples.sort(key=lambda sample: sample.race.date)
        return batch

    def write_table(self, table: pa.Table) -> Path:
        """Store `table` for `pop_table`."""
        path = self.directory / f"{uuid4()}.arrows"
        with pa.OSFile(str(path), "wb") as file, pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        return path

    def remove_batches(self) -> None:
        for path in self.directory.iterdir():
            path.unlink()


def pop_table(path: Path) -> pa.Table:
    """Read and delete a file of `SampleSpool.write_table`."""
    with pa.OSFile(str(path)) as file:
        table = pa.ipc.open_stream(file).read_all()
    path.unlink()
    return table
