"""Parallel processing of batches of days. Most of the work holds the GIL, so it uses processes."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pyarrow as pa
from threadpoolctl import threadpool_limits

from horace.core.errors import HoraceError
from horace.core.snapshot import SnapshotBuilder
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from horace.precompute.pipeline.sample_spool import SampleSpool

JOB_BYTES = 800 * 2**20  # the parent process's peak on a season of tracking
WORKER_BYTES = 600 * 2**20
MAX_WORKERS = 4  # a container may report the host's cores rather than its own share
MIN_PARALLEL_BATCHES = 6  # with fewer, starting the workers takes longer than they save


def compute_worker_count(core_count: int, available_bytes: int) -> int:
    """Return how many workers fit beside the job. With 1, the job does the work in its own process."""
    return max(1, min(MAX_WORKERS, core_count, (available_bytes - JOB_BYTES) // WORKER_BYTES))


def get_available_bytes(root: Path = Path("/")) -> int:
    """Return the machine's available memory, or the limit of a container or systemd unit if that is lower."""
    mount = root / "sys/fs/cgroup"
    limit_files = [mount / "memory.max", mount / "memory/memory.limit_in_bytes"]  # cgroup v2 and v1
    with suppress(OSError):
        group = Path((root / "proc/self/cgroup").read_text().partition("0::/")[2].strip())
        limit_files += [mount / ancestor / "memory.max" for ancestor in (group, *group.parents)]
    limits = [psutil.virtual_memory().available]
    for file in limit_files:
        with suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return min(limits)


class WorkerPool(ProcessPoolExecutor):
    """No process starts until there is enough work for it."""

    def __init__(self) -> None:
        self.worker_count = compute_worker_count(os.process_cpu_count() or 1, get_available_bytes())
        super().__init__(self.worker_count, multiprocessing.get_context("spawn"), _initialize_worker)
        self._spool_directory = TemporaryDirectory(prefix="horace-samples-")
        self.sample_spool = SampleSpool(Path(self._spool_directory.name))

    def __exit__(self, *_: object) -> None:
        self.shutdown(cancel_futures=True)
        self._spool_directory.cleanup()

    def map_batches[T](
        self,
        function: Callable[[SnapshotBuilder, CircuitInputs], T],
        builder: SnapshotBuilder,
        circuit: CircuitInputs,
        batches: Sequence[list[str]],
    ) -> Iterator[T]:
        """Yield `function`'s result for each of `batches`, in order, and apply its writes to `builder`."""
        task = partial(_run_on_builder_copy, function, replace(builder, blobs=dict(builder.blobs)))
        batch_inputs = map(circuit.select_days, batches)
        is_parallel = self.worker_count > 1 and len(batches) >= MIN_PARALLEL_BATCHES
        results = self.map(task, batch_inputs) if is_parallel else map(task, batch_inputs)
        try:
            for result, written_blobs, removed_paths in results:
                builder.blobs.update(written_blobs)
                for path in removed_paths:
                    del builder.blobs[path]
                yield result
        except BrokenExecutor as error:
            raise HoraceError(
                "A worker process was killed, probably out of memory. A first load needs 2 GB."
            ) from error


def _run_on_builder_copy[T](
    function: Callable[[SnapshotBuilder, CircuitInputs], T], base: SnapshotBuilder, circuit: CircuitInputs
) -> tuple[T, dict[str, str], set[str]]:
    builder = replace(base, blobs=dict(base.blobs))
    result = function(builder, circuit)
    return result, dict(builder.blobs.items() - base.blobs.items()), base.blobs.keys() - builder.blobs.keys()


def _initialize_worker() -> None:
    """Limit the worker to one thread, ignore SIGINT, and exit when the parent does, even if it is killed."""

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threadpool_limits(1)
    pa.set_memory_pool(pa.system_memory_pool())  # so that Arrow and NumPy reuse each other's freed memory
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
