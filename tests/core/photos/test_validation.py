import numpy as np
import pandas as pd
import pytest

from horace.core.photos.attribution import compute_region_shap
from horace.core.photos.head import fit_head
from horace.core.photos.validation import validate_photos

PHOTO_COUNT, HORSE_COUNT, DAY_COUNT = 900, 90, 30


def generate_rides(rng, place_probabilities, horses):
    is_placed = rng.random(PHOTO_COUNT) < place_probabilities
    return pd.DataFrame(
        {
            "date": [f"2024-05-{1 + index % DAY_COUNT:02}" for index in range(PHOTO_COUNT)],
            "horse": horses.astype(str),
            "runners": 12,
            "is_placed": is_placed,
            "forecast_probability": 1 / 12,
            "market_probability": np.where(
                is_placed, 0.3, 0.02
            ),  # it knows the result, so nothing can add to it
        }
    )


def test_recognizing_a_horse_is_not_reported_as_skill():
    rng = np.random.default_rng(0)
    horses = rng.integers(HORSE_COUNT, size=PHOTO_COUNT)
    rides = generate_rides(rng, rng.choice([0.02, 0.9], HORSE_COUNT, p=[0.7, 0.3])[horses], horses)
    report = validate_photos(rides, rng.normal(size=(HORSE_COUNT, 100))[horses])
    assert not report["comparisons"]["base_rate"]["is_better"]
    assert report["forecast_weight"] == 0


def test_a_real_signal_is_calibrated_and_joins_the_forecast():
    rng = np.random.default_rng(1)
    embeddings = rng.normal(size=(PHOTO_COUNT, 5))
    rides = generate_rides(rng, 1 / (1 + np.exp(1.8 - 1.5 * embeddings[:, 0])), np.arange(PHOTO_COUNT))
    report = validate_photos(rides, embeddings)
    assert report["comparisons"]["forecast"]["is_better"]
    assert (
        report["comparisons"]["odds"]["log_loss"] - report["comparisons"]["odds"]["log_loss_with_photo"]
        < 0.01
    )
    assert report["forecast_weight"] > 0.5
    calibration = pd.DataFrame(report["calibration"])
    assert calibration["predicted"].mean() == pytest.approx(calibration["observed"].mean(), abs=0.05)


def test_region_values_add_up_to_the_score():
    rng = np.random.default_rng(2)
    regions = rng.normal(size=(60, 4, 3))
    head, _ = fit_head(regions.mean(axis=1), regions[:, 0, 0] > 0.5, np.arange(60))
    values = compute_region_shap(head, regions, regions.mean(axis=0))
    np.testing.assert_allclose(values.sum(axis=1), head.compute_scores(regions.mean(axis=1)), atol=1e-12)
