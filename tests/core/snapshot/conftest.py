import pytest

from horace.core.snapshot import Cache


@pytest.fixture(params=["without a store", "with a store"])
def cache(request, tmp_path):
    return Cache(tmp_path / "cache", str(tmp_path / "store") if request.param == "with a store" else None)


@pytest.fixture
def create_machine_cache(tmp_path):
    """Returns a factory of caches that have separate directories and share one store."""
    return lambda name: Cache(tmp_path / name, str(tmp_path / "store"))
