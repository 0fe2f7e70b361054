"""The starter model, for a circuit with too few races of its own. `starter_training.py` fits it."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from horace.core.models.fold_models import FoldModels, SerializedModels

METADATA_ENTRY = "metadata.json"


@dataclass(frozen=True)
class StarterModel:
    """One fit serves every fold, because no simulated race is on a real day."""

    parts: SerializedModels
    metadata: dict[str, Any]  # the input schema, and a summary of the training rows

    @cached_property
    def models(self) -> FoldModels:
        return FoldModels.from_bytes(self.parts, self.metadata)


@cache
def load_starter_model(tier: str) -> StarterModel:
    with ZipFile(_get_archive_path(tier)) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    metadata = json.loads(entries.pop(METADATA_ENTRY))
    return StarterModel(entries, metadata)


def write_starter_model(tier: str, starter: StarterModel) -> None:
    """Replace the package's archive for `tier`. It has no timestamps, so equal models give equal bytes."""
    with ZipFile(_get_archive_path(tier), "w") as archive:
        for name, data in (starter.parts | {METADATA_ENTRY: json.dumps(starter.metadata).encode()}).items():
            archive.writestr(ZipInfo(name), data, ZIP_DEFLATED)


def _get_archive_path(tier: str) -> Path:
    return Path(__file__).with_name(f"starter_{tier}.zip")
