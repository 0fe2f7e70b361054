"""The storage format: content-addressed blobs, numbered manifests, and the datasets that they name."""

from horace.core.snapshot.cache import Cache
from horace.core.snapshot.snapshot import Snapshot, SnapshotBuilder

__all__ = ["Cache", "Snapshot", "SnapshotBuilder"]
