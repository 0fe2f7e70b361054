"""Deterministic serialization of CatBoost models."""

from pathlib import Path
from tempfile import TemporaryDirectory

from catboost import CatBoost


def serialize_model(model: CatBoost, file_format: str = "cbm") -> bytes:
    """Return bytes that depend only on the trees. It deletes `model`'s metadata, such as timestamps."""
    metadata = model.get_metadata()
    for key in list(metadata):
        del metadata[key]
    with TemporaryDirectory() as directory:
        model.save_model(path := Path(directory, "model"), file_format)
        return path.read_bytes()


def deserialize_model(model_bytes: bytes) -> CatBoost:
    return CatBoost().load_model(blob=model_bytes)
