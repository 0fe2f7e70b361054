import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from horace.core.models.coherence import center_efp
from horace.core.models.win_probability import compute_win_probabilities


def test_a_field_is_shifted_and_a_clipped_runners_excess_is_shared():
    assert center_efp(np.array([[0.3, 0.6, 0.9], [0, 0.8, 0.9]])) == pytest.approx(
        np.array([[0.2, 0.5, 0.8], [0, 0.7, 0.8]])
    )


@given(arrays(float, (3, 6), elements=st.floats(-0.2, 1.2)), arrays(float, (3, 6), elements=st.floats(-9, 9)))
def test_efp_averages_a_half_and_is_possible_given_the_win_probability(efp, scores):
    efp[:, 2] = scores[:, 2] = np.nan
    win_probability = compute_win_probabilities(scores)
    centred = center_efp(efp, win_probability)
    assert np.nanmean(centred, axis=1) == pytest.approx(0.5) and np.isnan(centred[:, 2]).all()
    assert not (centred > 1 - win_probability + 1e-9).any()
    assert not (centred < (1 - win_probability) / 4 - 1e-9).any()


def test_a_nan_win_probability_sets_no_bound():
    efp = np.array([[0.3, 0.6, 0.9]])
    assert center_efp(efp, np.full_like(efp, np.nan)) == pytest.approx(np.array([[0.2, 0.5, 0.8]]))
