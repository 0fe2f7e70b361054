"""`horace photos`: encode the new pictures, refit each circuit's head, and commit."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.errors import InputError
from horace.core.snapshot import Cache, Snapshot, SnapshotBuilder, datasets
from horace.precompute import job
from horace.precompute.aggregates.photo_scores import refresh_photo_scores
from horace.precompute.ingest.stored_photos import store_photos
from horace.precompute.photos.listing import PictureFile, list_pictures
from horace.precompute.photos.vision import PhotoEncoder, load_image
from horace.precompute.progress import Progress

MAX_FILE_BYTES = 50_000_000


@dataclass
class PhotoResult:
    snapshot: Snapshot
    new_count: int = 0
    unchanged_count: int = 0
    problems: dict[Path, str] = field(default_factory=dict)  # why each picture was skipped


def run_photo_job(cache: Cache, directory: Path, encoder: PhotoEncoder, progress: Progress) -> PhotoResult:
    pictures, problems = list_pictures(directory)
    result = PhotoResult(cache.load_latest(), problems=problems)
    photos = _encode_new_pictures(pictures, encoder, result, progress)
    result.new_count = len(photos)

    def add_photos(builder: SnapshotBuilder) -> None:
        store_photos(builder, photos)
        with progress.track_step("Fitting and validating"):
            for circuit in datasets.RIDES.list_values(builder):
                refresh_photo_scores(builder, circuit, encoder.backbone_name)

    result.snapshot = job.update_snapshot(cache, add_photos, progress=progress).snapshot
    return result


def _encode_new_pictures(
    pictures: Sequence[PictureFile], encoder: PhotoEncoder, result: PhotoResult, progress: Progress
) -> pd.DataFrame:
    starts = set(
        datasets.RIDES.read_table(result.snapshot, columns=RIDE_KEY).itertuples(index=False, name=None)
    )
    stored_columns = [*RIDE_KEY, "digest", "backbone"]
    stored = set(
        datasets.PHOTOS.read_table(result.snapshot, columns=stored_columns).itertuples(index=False, name=None)
    )
    rows = []
    paths_by_start: dict[tuple[str, str], Path] = {}
    with progress.track_step("Cropping and embedding pictures", len(pictures)) as advance:
        for picture in pictures:
            start = picture.race_id, picture.program_number
            try:
                if start not in starts:
                    raise InputError(f"the cache has no runner {start[1]} in {start[0]}. Load its card first")
                if start in paths_by_start:
                    raise InputError(f"{paths_by_start[start].name} shows the same start. Remove one")
                key = (*start, _hash_file(picture.path), encoder.backbone_name)
                if key in stored:
                    result.unchanged_count += 1
                else:
                    rows.append((*key, *_encode_picture(picture.path, encoder)))
                paths_by_start[start] = picture.path
            except InputError as error:
                result.problems[picture.path] = str(error)
            advance()
    return pd.DataFrame(rows, columns=[*stored_columns, "thumbnail", "regions"])


def _hash_file(path: Path) -> str:
    if not path.is_file():
        raise InputError("there is no such file. Correct its row in the list")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is over the limit of {MAX_FILE_BYTES // 10**6} MB. Resize it")
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _encode_picture(path: Path, encoder: PhotoEncoder) -> tuple[bytes, bytes]:
    image = load_image(path)
    if (box := encoder.find_horse(image)) is None:
        raise InputError("no horse was found in it")
    encoded = encoder.encode_crop(image, box)
    return encoded.thumbnail, encoded.region_embeddings.tobytes()
