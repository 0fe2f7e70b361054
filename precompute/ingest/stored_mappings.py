"""The mappings in a snapshot, each stored under the signature of a header that it has read."""

from collections.abc import Mapping

from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.mapping.column_mapping import ColumnMapping


def load_mappings(snapshot: Snapshot) -> dict[str, ColumnMapping]:
    entries = datasets.MAPPINGS.read_json(snapshot, default={})
    return {
        signature: ColumnMapping.from_text(entry["name"], entry["text"])
        for signature, entry in entries.items()
    }


def add_mappings(builder: SnapshotBuilder, mappings: Mapping[str, ColumnMapping]) -> None:
    if mappings:
        entries = {
            signature: {"name": mapping.name, "text": mapping.text} for signature, mapping in mappings.items()
        }
        datasets.MAPPINGS.write_json(
            builder, document=datasets.MAPPINGS.read_json(builder, default={}) | entries
        )
