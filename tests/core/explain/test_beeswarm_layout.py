import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from horace.core.explain.beeswarm_layout import SHADES, assign_shades, compute_dot_offsets


@given(st.lists(st.floats(-50, 50), max_size=60))
def test_dots_stay_in_their_row_and_none_hides_another(effects):
    offsets = compute_dot_offsets(np.array(effects), dot_width=1.0)
    assert (np.abs(offsets) <= 1).all()
    assert len(set(zip(effects, offsets, strict=True))) == len(effects)


def test_a_lone_dot_sits_on_the_line_and_a_stack_is_balanced():
    assert compute_dot_offsets(np.array([9.0, 0.1, 0.2, -0.1]), dot_width=1.0).tolist() == [0, 0, 0.25, -0.25]


def get_shade_labels(values):
    return [SHADES[index] for index in assign_shades(np.array(values, float))]


def test_values_are_shaded_by_thirds():
    assert get_shade_labels([5, 1, np.nan, 900]) == ["Middling", "Low", "Not known", "High"]
    assert get_shade_labels([7, 7]) == ["Middling"] * 2
    assert get_shade_labels([np.nan]) == ["Not known"]


def test_yes_is_high_and_no_is_low_however_rare():
    assert get_shade_labels([0, 0, 0, 0, 0, 1]) == ["Low"] * 5 + ["High"]
