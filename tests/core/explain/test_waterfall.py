import pandas as pd
import pytest

from horace.core.explain.waterfall import compute_waterfalls
from horace.core.features import FEATURES


def test_waterfall_ranks_effects_and_sums_the_rest_over_the_stored_features_only():
    names = list(FEATURES)[:8]
    shap_values = [100, -800, 300, 0, -500, 200, 600, -50]  # ten-thousandths of EFP: negative helps
    row = {"seconds": 12.0, "base": 0.5, "prediction": 0.485}
    row |= {name: float(index) for index, name in enumerate(names)}
    row |= {f"shap_{name}": value for name, value in zip(names, shap_values, strict=True)}
    (waterfall,) = compute_waterfalls(pd.DataFrame([row]))
    expected_effects = {1: 8, 6: -6, 4: 5, 2: -3, 5: -2, 0: -1}
    assert waterfall.top_effects == [
        (names[i], i, pytest.approx(effect)) for i, effect in expected_effects.items()
    ]
    assert (waterfall.base, waterfall.other_effect, waterfall.other_feature_count) == (50, 0.5, 2)


def test_reasons_are_the_change_since_five_seconds_earlier_by_group():
    frames = pd.DataFrame({"seconds": [0.0, 2, 4, 6, 8], "base": 0.5, "prediction": 0.5})
    shap_values = {
        "gap_to_leader": [-3000, -3000, -3000, -3000, -3100],  # the largest effect, which barely changes
        "gaining": [0, 100, 0, 0, -300],
        "speed": [0, 0, 0, 0, -200],
        "off_rail": [500, 500, 0, 0, 500],
    }
    for name, values in shap_values.items():
        frames[name], frames[f"shap_{name}"] = 1.0, values
    first, *_, last = compute_waterfalls(frames)
    assert (first.since_seconds, last.since_seconds) == (None, 2)
    assert [(reason.label, reason.effect) for reason in first.reasons] == [
        ("Place in the field", 30),
        ("Trip", -5),
    ]
    assert [(reason.label, reason.effect) for reason in last.reasons] == [
        ("Speed now", 6),
        ("Place in the field", 1),
    ]
    assert last.reasons[0].features == [("gaining", 1, 4), ("speed", 1, 2)]
