"""Thumbnails, and what the photo head made of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.snapshot import datasets


@dataclass(frozen=True)
class Photo:
    race_id: str
    program_number: str
    date: str
    thumbnail: bytes  # JPEG
    place_probability: float | None
    region_shap: Sequence[float]  # log odds of a place for a square grid, row by row; empty without a head


def load_photos(repository: SnapshotRepository, circuit: str, rides: pd.DataFrame, limit: int) -> list[Photo]:
    """The photos of the latest `limit` of `rides` that have one. `rides` needs RIDE_KEY and `date`."""
    snapshot, photos = repository.snapshot, list[Photo]()
    dates = set(datasets.PHOTOS.list_values(snapshot)).intersection(rides["date"])
    for date in sorted(dates, reverse=True):
        rows = rides[RIDE_KEY].merge(
            datasets.PHOTOS.read_table(snapshot, date, columns=[*RIDE_KEY, "thumbnail"])
        )
        for row in rows.merge(_load_scores(repository, circuit), how="left", on=RIDE_KEY).itertuples():
            is_scored = pd.notna(row.place_probability)
            scores = (row.place_probability, row.region_shap.tolist()) if is_scored else (None, [])
            photos.append(Photo(row.race_id, row.program_number, date, row.thumbnail, *scores))
        if len(photos) >= limit:
            break
    return photos[:limit]


@cached_query
def _load_scores(repository: SnapshotRepository, circuit: str) -> pd.DataFrame:
    return datasets.PHOTO_SCORES.read_table(repository.snapshot, circuit).astype(
        dict.fromkeys(RIDE_KEY, "str")
    )


def load_photo_validation(repository: SnapshotRepository, circuit: str) -> dict[str, Any]:
    """The report of `validate_photos` with the count of `photos`, or an empty dict if there are none."""
    return datasets.PHOTO_VALIDATION.read_json(repository.snapshot, circuit, default={})


def has_photo_skill(validation: dict[str, Any]) -> bool:
    return "comparisons" in validation and validation["comparisons"]["base_rate"]["is_better"]
