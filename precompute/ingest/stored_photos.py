"""The thumbnails and embeddings in a snapshot. They are inputs: the pictures themselves are not kept."""

from collections.abc import Collection

import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest.input_tables import extract_dates


def store_photos(builder: SnapshotBuilder, photos: pd.DataFrame, replaces: bool = True) -> None:
    """Add `photos` to their race days. Unless `replaces`, a start that has a photo keeps it."""
    for date, rows in photos.groupby(extract_dates(photos["race_id"])):
        parts = [datasets.PHOTOS.read_table(builder, str(date)), rows]
        day = pd.concat(part for part in parts if len(part)).drop_duplicates(
            RIDE_KEY, keep="last" if replaces else "first"
        )
        datasets.PHOTOS.write_table(builder, str(date), rows=day.sort_values(RIDE_KEY))


def remove_photos(builder: SnapshotBuilder, race_ids: Collection[str]) -> None:
    dates = set(extract_dates(pd.Series(list(race_ids), dtype="str")))
    for date in dates.intersection(datasets.PHOTOS.list_values(builder)):
        photos = datasets.PHOTOS.read_table(builder, date)
        datasets.PHOTOS.remove_partitions(builder, date)
        store_photos(builder, photos[~photos["race_id"].isin(race_ids)])


def merge_photos(builder: SnapshotBuilder, source: Snapshot, race_ids: Collection[str]) -> None:
    """Add the photos of `source` for the starts of `race_ids` that have none."""
    for date in datasets.PHOTOS.list_values(source):
        if datasets.PHOTOS.get_digest(source, date) != datasets.PHOTOS.get_digest(builder, date):
            photos = datasets.PHOTOS.read_table(source, date)
            store_photos(
                builder, photos[[race_id in race_ids for race_id in photos["race_id"]]], replaces=False
            )
