"""`horace live`: score races while they are being run, for the dashboard's /live page."""

import logging
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from horace.cli.options import CacheOption, open_cache
from horace.core.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Callable

    from horace.core.queries.repository import SnapshotRepository
    from horace.core.snapshot import Cache

HORACE_COMMAND = (sys.executable, "-P", "-c", "from horace.cli.main import main; main()")
SNAPSHOT_POLL_SECONDS = 10.0
JOB_NICENESS = 15


def run_live(
    cache_directory: CacheOption,
    udp_port: Annotated[
        int | None,
        typer.Option("--udp", metavar="PORT", min=0, max=65535, help="Read Gmax datagrams on this port."),
    ] = None,
    file_path: Annotated[
        Path | None,
        typer.Option(
            "--file",
            metavar="PATH",
            exists=True,
            dir_okay=False,
            help="Follow a file of Gmax or plain positions.",
        ),
    ] = None,
    race_id: Annotated[
        str | None, typer.Option("--replay", metavar="RACE_ID", help="Play a stored race as if it were live.")
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address for --udp. Any but loopback needs --allow.")
    ] = "127.0.0.1",
    allowed_addresses: Annotated[
        list[str] | None,
        typer.Option("--allow", metavar="ADDRESS", help="A source address or network for --udp. Repeatable."),
    ] = None,
    rate: Annotated[float, typer.Option(min=0.1, max=100, help="The pace of --replay.")] = 1.0,
    archive: Annotated[bool, typer.Option(help="Load each finished race with `horace precompute`.")] = True,
) -> None:
    """Score races while they are being run. `horace serve` on the same cache shows them at /live."""
    if [udp_port, file_path, race_id].count(None) != 2:
        raise InputError("Give one of --udp PORT, --file PATH and --replay RACE_ID.")

    from horace.core.live.store import LIVE_DIRECTORY, LiveStore
    from horace.precompute.live.engine import LiveEngine
    from horace.precompute.live.file_source import FileSource
    from horace.precompute.live.messages import Source
    from horace.precompute.live.recordings import Archiver, Recorder
    from horace.precompute.live.replay_source import ReplaySource
    from horace.precompute.live.udp_source import UdpSource

    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("horace").setLevel(logging.INFO)
    live_directory, recorder, archiver = cache_directory / LIVE_DIRECTORY, None, None
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        get_repository = _start_snapshot_polling(open_cache(cache_directory))
        source: Source
        if udp_port is not None:
            source = stack.enter_context(udp_source := UdpSource(udp_port, host, allowed_addresses or ()))
            recorder = Recorder(live_directory / "recordings")
            stack.enter_context(recorder.acquire_lock())
            activity = f"Listening on {host}, UDP port {udp_source.port}"
        elif file_path:
            source, activity = FileSource(file_path), f"Following {file_path}"
        else:
            source, activity = ReplaySource(get_repository(), str(race_id), rate), f"Playing {race_id}"
        if archive and race_id is None:
            archiver = Archiver(live_directory / "finished", partial(_run_job, cache_directory))
        writer = stack.enter_context(LiveStore(cache_directory).open_writer())
        print(f"{activity} (Ctrl+C stops it). Watch at /live of `horace serve`.", file=sys.stderr, flush=True)
        LiveEngine(source, writer, get_repository, recorder, archiver).run_loop()


def _start_snapshot_polling(cache: Cache) -> Callable[[], SnapshotRepository]:
    """Return a function that gives the latest snapshot's repository without waiting for a store."""
    import threading
    import time

    from horace.core.queries.lru_cache import LruCache
    from horace.core.queries.repository import QUERY_CACHE_BYTES, SnapshotRepository
    from horace.core.snapshot.poller import SnapshotPoller

    first_snapshot, poller, query_cache = (
        cache.load_latest(),
        SnapshotPoller(cache),
        LruCache(QUERY_CACHE_BYTES),
    )

    def poll_forever() -> None:
        while True:
            time.sleep(SNAPSHOT_POLL_SECONDS)
            poller.poll_once()

    threading.Thread(target=poll_forever, name="snapshots", daemon=True).start()
    return lambda: SnapshotRepository(poller.current or first_snapshot, query_cache)


def _run_job(cache_directory: Path, path: Path) -> bool:
    """Run the job on `path` in a low-priority process, so that it does not delay the races in progress."""
    import psutil

    process = subprocess.Popen([*HORACE_COMMAND, "precompute", path.resolve(), f"--cache={cache_directory}"])
    with suppress(psutil.NoSuchProcess):
        psutil.Process(process.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", JOB_NICENESS))
    return process.wait() == 0
