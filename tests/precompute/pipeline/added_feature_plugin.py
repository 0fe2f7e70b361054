"""A pytest plugin that registers one more feature, before any other module reads the registry."""

from horace.core.features import FEATURES
from horace.core.features.registry import register_feature

register_feature("double_speed", "energy", "Double speed", "m/s")(lambda context: 2 * context["speed"])
for _name in list(FEATURES)[:-1]:  # puts the new feature first, which shifts the row of every other input
    FEATURES[_name] = FEATURES.pop(_name)
