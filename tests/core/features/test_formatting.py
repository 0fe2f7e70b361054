import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from horace.core.features import FEATURES, formatting


@pytest.mark.parametrize(
    ("name", "value", "units", "expected"),
    [
        ("gap_to_leader", 7.56, "imperial", "3.1 lengths behind the leader"),
        ("gap_to_leader", 7.56, "metric", "3.1 lengths behind the leader"),
        ("gap_to_leader", 0.0, "metric", "with the lead"),
        ("gap_to_field", -4.88, "metric", "2.0 lengths ahead of the field"),
        ("speed", 17.8816, "imperial", "40.0 mph"),
        ("speed", 17.5, "metric", "63.0 km/h"),
        ("gaining", -0.5, "metric", "1.8 km/h slower than the field"),
        ("acceleration", -0.25, "metric", "−0.90 km/h a second"),
        ("off_rail", 3.048, "imperial", "10 ft off the rail"),
        ("leader_to_go", 1207.0, "imperial", "6.0 furlongs"),
        ("leader_to_go", 1207.0, "metric", "1,207 m"),
        ("run_up", 15.24, "imperial", "50 ft"),
        ("weight_against_field", -1.81, "imperial", "4 lb less than the field"),
        ("position", 0.25, "metric", "25% of rivals ahead"),
        ("turf", 1.0, "metric", "yes"),
        ("race_class", 3.0, "metric", "grade 3"),
        ("rival3_ahead", np.nan, "metric", "no such rival"),
        ("going", np.nan, "metric", "not known"),
    ],
)
def test_a_value_reads_in_racing_terms(name, value, units, expected):
    assert formatting.format_feature_value(name, value, units) == expected


def test_a_place_reads_as_an_ordinal_when_the_field_is_known():
    assert formatting.format_feature_value("position", 2 / 7, "metric", runners=8) == "3rd of 8"
    assert formatting.format_feature_value("standing", 0.93, "metric", runners=13) == "about 12th of 13"


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.floats(width=32), st.sampled_from(["imperial", "metric"]))
def test_every_feature_formats_any_value(value, units):
    for name in FEATURES:
        text = formatting.format_feature_value(name, value, units)
        assert text and not {"nan", "inf"} & set(text.split()) and "_" not in text
        assert formatting.format_feature_unit(name, units)


def test_a_shap_value_that_lowers_efp_helps():
    assert formatting.convert_shap_to_effect(np.array([-310, 50], np.int16)).tolist() == [3.1, -0.5]
    assert formatting.format_effect(3.1) == "helps by 3.1 points"
    assert formatting.format_effect(-0.5) == "hurts by 0.5 points"
    assert formatting.format_effect(0.01) == "makes no difference"
