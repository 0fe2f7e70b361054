"""A live engine that is driven by its caller, with no clock and no socket."""

import json
from collections import Counter
from contextlib import contextmanager
from itertools import groupby

from horace.core.live.store import LiveStore
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import Cache
from horace.precompute.live import gmax_messages, race_setup
from horace.precompute.live.engine import LiveEngine

# The program numbers in the running order, from the top of the screen.
READ_RUNNING_ORDER = """async () => {
  await Promise.allSettled(document.getAnimations().map((animation) => animation.finished));
  return [...document.querySelectorAll(".replay-order .runner .cloth")]
    .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
    .map((cloth) => cloth.textContent);
}"""


class GmaxSource:
    describe_race = staticmethod(gmax_messages.describe_race)

    def __init__(self):
        self.drop_counts = Counter()


def use_season_models(monkeypatch):
    """Score every circuit with the season's models, and not the starter model."""
    load_models = race_setup.load_models
    monkeypatch.setattr(
        race_setup, "load_models", lambda repository, _, date: load_models(repository, "Simulated", date)
    )


@contextmanager
def open_engine(cache_directory, live_directory, source=None, **options):
    repository = SnapshotRepository(Cache(cache_directory).load_latest())
    with LiveStore(live_directory).open_writer() as writer:
        yield LiveEngine(source or GmaxSource(), writer, lambda: repository, **options)


def play_schedule(engine, schedule, batch_seconds=2.0):
    """Pass the messages of `schedule` to `engine` as datagrams, in batches of `batch_seconds`."""
    for _, batch in groupby(schedule, lambda item: item[0] // batch_seconds):
        data = "\n".join(json.dumps(message) for _, message in batch).encode()
        engine.process_messages(gmax_messages.parse_datagram(data, engine.source.drop_counts))


def get_finish_order(state):
    finishers = [runner for runner in state["runners"] if runner["finish"] > 0]
    return [runner["program_number"] for runner in sorted(finishers, key=lambda runner: runner["finish"])]
