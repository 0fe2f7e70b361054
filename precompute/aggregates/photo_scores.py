"""A circuit's photo head: its validation report, and each photographed start's score and SHAP overlay."""

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.domain.results import get_official_finish
from horace.core.photos.attribution import compute_region_shap
from horace.core.photos.head import fit_head
from horace.core.photos.validation import validate_photos
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.aggregates.forecasts import refresh_forecasts

PLACES = 3
REGION_COUNT = 49
_RIDE_COLUMNS = [
    *RIDE_KEY,
    "date",
    "horse",
    "runners",
    "finish",
    "official_finish",
    "win_share",
    "market_probability",
]


def refresh_photo_scores(builder: SnapshotBuilder, circuit: str, backbone: str) -> None:
    """Refit on the photos that `backbone` embedded, and update the forecasts of races without a result."""
    previous_digest = datasets.PHOTO_SCORES.get_digest(builder, circuit)
    datasets.PHOTO_SCORES.remove_partitions(builder, circuit)
    datasets.PHOTO_VALIDATION.remove_partitions(builder, circuit)
    if (rides := _load_rides(builder, circuit, backbone)).empty:
        return
    embeddings = np.stack(rides.pop("embedding"))
    has_result = rides["win_share"].notna().to_numpy()
    results = rides[has_result]
    report = validate_photos(results, embeddings[has_result]) if has_result.any() else None
    fitted = report and fit_head(
        embeddings[has_result], results["is_placed"].to_numpy(), results["horse"].factorize()[0]
    )
    datasets.PHOTO_VALIDATION.write_json(builder, circuit, document={"photos": len(rides), **(report or {})})
    if report and fitted:
        head, _ = fitted
        # Two passes over the days, because all the regions together are 49 times the size of `embeddings`.
        day_sums = [_load_regions(builder, day).sum(axis=0) for _, day in results.groupby("date")]
        mean_regions = np.sum(day_sums, axis=0) / len(results)
        overlays = [
            pd.Series(
                list(compute_region_shap(head, _load_regions(builder, day), mean_regions).astype("f4")),
                day.index,
            )
            for _, day in rides.groupby("date")
        ]
        scores = rides[RIDE_KEY].assign(
            place_probability=head.predict_probabilities(embeddings),
            forecast_adjustment=report["forecast_weight"] * head.compute_scores(embeddings),
            region_shap=pd.concat(overlays),
        )
        datasets.PHOTO_SCORES.write_table(builder, circuit, rows=scores)
    if datasets.PHOTO_SCORES.get_digest(builder, circuit) != previous_digest:
        refresh_forecasts(builder, circuit, retrain=False)


def _decode_regions(blobs: pd.Series) -> np.ndarray:
    """As (photos, regions, dimensions)."""
    return np.frombuffer(b"".join(blobs), "<f2").reshape(len(blobs), REGION_COUNT, -1).astype(float)


def _load_regions(snapshot: Snapshot, day: pd.DataFrame) -> np.ndarray:
    photos = datasets.PHOTOS.read_table(snapshot, day["date"].iloc[0], columns=[*RIDE_KEY, "regions"])
    return _decode_regions(day[RIDE_KEY].merge(photos)["regions"])


def _load_rides(snapshot: Snapshot, circuit: str, backbone: str) -> pd.DataFrame:
    """The circuit's photographed starts, with each one's mean `embedding`."""
    rides = datasets.RIDES.read_table(snapshot, circuit, columns=_RIDE_COLUMNS)
    days = []
    for date in sorted(set(datasets.PHOTOS.list_values(snapshot)) & set(rides["date"].unique())):
        photos = datasets.PHOTOS.read_table(snapshot, date, columns=[*RIDE_KEY, "backbone", "regions"])
        if len(photos := photos[photos["backbone"] == backbone]):
            days.append(
                photos[RIDE_KEY].assign(embedding=list(_decode_regions(photos["regions"]).mean(axis=1)))
            )
    if not days:
        return rides[:0]
    forecasts = datasets.FORECAST_RUNNERS.read_table(snapshot, circuit, columns=[*RIDE_KEY, "strength"])
    weights = np.exp(forecasts.pop("strength").astype(float))  # which leaves out any earlier photo adjustment
    forecasts["forecast_probability"] = weights / weights.groupby(forecasts["race_id"]).transform("sum")
    rides = rides.merge(pd.concat(days)).merge(forecasts, how="left")
    return rides.assign(
        is_placed=get_official_finish(rides) <= PLACES,
        horse=rides["horse"].fillna(rides["race_id"] + rides["program_number"]),
    )
