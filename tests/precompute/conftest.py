import pytest

from tests.precompute.ingest_harness import IngestHarness


@pytest.fixture
def harness(tmp_path):
    return IngestHarness(tmp_path)
