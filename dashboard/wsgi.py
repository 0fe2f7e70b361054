"""The web server's entry points. They are called after the fork, so each process opens the cache itself."""

import gc
import logging
import os
from pathlib import Path

import pyarrow as pa
from flask import Flask

from horace.core.queries.jockeys import list_jockeys
from horace.core.snapshot import Cache
from horace.core.snapshot.object_store_backend import PAGE_TIMEOUTS, ObjectStoreBackend
from horace.dashboard import router
from horace.dashboard.app import create_app
from horace.dashboard.components import urls
from horace.dashboard.server import snapshot_provider
from horace.dashboard.server.asgi import BufferedWSGIAdapter


def create_asgi_app(thread_count: int) -> BufferedWSGIAdapter:
    return BufferedWSGIAdapter(create_wsgi_app(), thread_count)


def create_wsgi_app() -> Flask:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("horace").setLevel(logging.INFO)
    cache = Cache(Path(os.environ["HORACE_CACHE"]), os.environ.get("HORACE_STORE"))
    if cache.store:
        cache.primary_backend = ObjectStoreBackend(cache.store, PAGE_TIMEOUTS)
    app = create_app(cache)
    gc.freeze()  # a full collection of the libraries' objects would pause a request for 150 ms
    snapshot_provider.start_polling(app, _warm_up_pages)
    return app.server


def _warm_up_pages() -> None:
    """Render one page of each kind, to fill the query caches before the first request."""
    for url in [*(page.path for page in router.get_pages() if "<" not in page.path), *_list_sample_urls()]:
        path, _, search = url.partition("?")
        router.render_page({"path": path, "search": search, "units": ""})
        pa.default_memory_pool().release_unused()  # or the peaks of successive pages would add up


def _list_sample_urls() -> list[str]:
    """Return URLs in the default circuit whose queries read every year of it."""
    repository = snapshot_provider.get_request_repository()
    if not (circuits := repository.list_circuits()):
        return []
    races = repository.load_races(circuits[0])
    race_id = races["race_id"].iloc[-1]
    jockeys = list_jockeys(repository, circuits[0])[:1]
    return [
        urls.build_race_url(race_id),
        urls.build_racecard_url(race_id),
        *(f"{urls.build_jockey_url(name, circuits[0])}&since={races['date'].min()}" for name in jockeys),
        *(f"{path}?season=all" for path in ("/stables", "/pace")),
        "/forecast?view=backtest",
    ]
