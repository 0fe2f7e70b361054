"""A manifest: the JSON document that makes a set of blobs a snapshot."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from horace.core.errors import CacheError
from horace.core.snapshot.migrations import FORMAT_VERSION, migrate_manifest


class DamagedManifestError(CacheError):
    """Unlike a manifest that is unreachable or in a newer format, it will never be readable."""


@dataclass(frozen=True)
class Manifest:
    blobs: dict[str, str]  # path to SHA-256 digest
    created: datetime
    updated: datetime  # when race data last changed
    last_retraction: int = 0  # earlier snapshots may hold races that `forget` or `undo` removed
    restores: int | None = None  # the snapshot that an undo went back to

    def to_bytes(self) -> bytes:
        fields = {
            "format": FORMAT_VERSION,
            "blobs": self.blobs,
            "created": self.created.isoformat(),
            "updated": self.updated.isoformat(),
            "last_retraction": self.last_retraction,
            "restores": self.restores,
        }
        return json.dumps(fields).encode()

    @classmethod
    def from_bytes(cls, data: bytes, number: int, label: str) -> Self:
        """Parse the manifest of snapshot `number`, in any released format. Errors name it by `label`."""
        try:
            fields = json.loads(data)
            if fields["format"] > FORMAT_VERSION:
                raise CacheError(
                    f"{label} is in format {fields['format']}, from a newer HORACE, and this one reads up to "
                    f"format {FORMAT_VERSION}. Upgrade HORACE to open it."
                )
            fields = migrate_manifest(fields, number)
            return cls(
                dict(fields["blobs"]),
                datetime.fromisoformat(fields["created"]),
                datetime.fromisoformat(fields["updated"]),
                fields["last_retraction"],
                fields.get("restores"),
            )
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedManifestError(
                f"{label} is damaged. Restore the previous one with `horace undo`."
            ) from error
