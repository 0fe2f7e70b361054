"""Upgrades of stored formats. They are applied in memory, so an old snapshot is served without a job."""

from typing import Any

FORMAT_VERSION = 2


def migrate_manifest(fields: dict[str, Any], number: int) -> dict[str, Any]:
    """The manifest `fields` of snapshot `number`, as the current format stores them."""
    if fields["format"] > 1:
        return fields
    blobs = dict(fields["blobs"])
    if "input/files" in blobs:
        # Format 1's file reports are its only record of what it has applied.
        blobs["reports/files"] = blobs["receipts/format-1"] = blobs.pop("input/files")
    # Format 1 did not record which snapshots removed races, so any may have.
    return fields | {"blobs": blobs, "updated": fields["created"], "last_retraction": number}
