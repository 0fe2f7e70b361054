"""SHAP values of a photo's score, by region of the picture."""

import numpy as np
import shap

from horace.core.domain.array_types import FloatArray
from horace.core.photos.head import PhotoHead


def compute_region_shap(
    head: PhotoHead, region_embeddings: FloatArray, mean_regions: FloatArray
) -> FloatArray:
    """Each region's share of the score in log odds, as (photos, regions).

    `region_embeddings` is (photos, regions, dimensions), and `mean_regions` the training photos' mean.
    A photo's embedding is the mean of its regions', so the head is linear in them and these values are exact.
    """
    photo_count, region_count, _ = region_embeddings.shape
    weights = np.tile(head.weights / region_count, region_count)
    explainer = shap.LinearExplainer((weights, head.base_log_odds), mean_regions.reshape(1, -1))
    values = explainer.shap_values(region_embeddings.reshape(photo_count, -1))
    return values.reshape(region_embeddings.shape).sum(axis=2)
