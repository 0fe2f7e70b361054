"""The features of each runner at each frame. Importing a feature module registers its features."""

from horace.core.features import conditions, energy, ground, position, rivals, traffic  # noqa: F401
from horace.core.features.registry import FEATURES, GROUPS, Feature, FeatureContext, compute_features

__all__ = ["FEATURES", "GROUPS", "Feature", "FeatureContext", "compute_features"]
