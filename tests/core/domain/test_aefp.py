import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.core.domain.aefp import EfpSequences


def build_sequences(*rides, steps=None):
    return EfpSequences(
        pa.table(
            {
                "race_id": [f"race {len(ride)}" for ride in rides],
                "program_number": [str(number) for number in range(len(rides))],
                "decay_steps": [steps or [float(i + 1) for i in range(len(ride))] for ride in rides],
                "efp": [[round(value * 10_000) for value in ride] for ride in rides],
            }
        )
    )


def test_scores_match_a_worked_example():
    # The weights are 0.9, 0.81 and 0.729, so the weighted sum is 0.45 + 0.324 + 0.0729 = 0.8469.
    scores = build_sequences([0.5, 0.4, 0.1]).compute_scores(0.1).iloc[0]
    assert scores["aefp"] == pytest.approx(1 / 3)
    assert scores["daefp"] == pytest.approx(0.8469 / 3)
    assert scores["daefp_scaled"] == pytest.approx(0.8469 / 2.439)


def test_calls_decay_by_the_time_that_has_passed():
    scores = build_sequences([0.6, 0.2], steps=[100.0, 200.0]).compute_scores(0.01).iloc[0]
    assert scores["daefp"] == pytest.approx((0.6 * 0.36603 + 0.2 * 0.13398) / 2, abs=1e-5)


_RIDES = st.lists(st.lists(st.integers(0, 100).map(lambda n: n / 100), min_size=1, max_size=40), min_size=1)


@given(_RIDES)
def test_without_decay_the_three_scores_are_the_mean(rides):
    scores = build_sequences(*rides).compute_scores(0)
    for name in ("aefp", "daefp", "daefp_scaled"):
        assert scores[name].tolist() == pytest.approx([np.mean(ride) for ride in rides], abs=1e-6)


@given(st.integers(1, 900), st.floats(0, 0.02))
def test_the_scaled_score_does_not_depend_on_the_length_of_the_race(frames, decay):
    assert build_sequences([0.3] * frames).compute_scores(decay)["daefp_scaled"].item() == pytest.approx(
        0.3, abs=1e-4
    )
