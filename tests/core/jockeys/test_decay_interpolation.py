import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.core.jockeys import decay_interpolation, efp_aggregates


def build_curves_table(*sequences):
    efp = [np.round(10_000 * np.array(sequence)).astype(np.uint16) for sequence in sequences]
    steps = [np.arange(1, len(sequence) + 1, dtype=np.float32) for sequence in sequences]
    keys = {"race_id": ["R"] * len(efp), "program_number": list(map(str, range(len(efp))))}
    return pa.table(
        keys | {"decay_steps": steps, "efp": efp, "efp_energy": [10_000 - sequence for sequence in efp]}
    )


@given(st.floats(0, 0.02), st.integers(1, 2200), st.integers(0, 99))
def test_any_decay_agrees_with_the_definition_for_races_of_up_to_ten_minutes(decay, frames, seed):
    efp = (0.5 + np.random.default_rng(seed).normal(0, 0.02, frames).cumsum()).clip(0, 1).round(4)
    expected = np.average(efp, weights=(1 - decay) ** np.arange(1, frames + 1))
    table = decay_interpolation.evaluate_at_nodes(build_curves_table(efp))
    tolerance = 1e-5 if frames < 600 else 5e-4
    assert decay_interpolation.interpolate_daefp_scaled(table, "efp", decay).item() == pytest.approx(
        expected, abs=tolerance
    )
    assert decay_interpolation.interpolate_daefp_scaled(table, "efp_energy", decay).item() == pytest.approx(
        1 - expected, abs=tolerance
    )
    assert decay_interpolation.interpolate_daefp_scaled(table, "efp", 0).item() == table["efp_0"].item()


def test_the_weight_halves_in_one_half_life():
    seconds = decay_interpolation.compute_half_life_seconds(0.003)
    assert seconds == pytest.approx(66.2, abs=0.05)  # 230.7 frames of 0.287 s
    assert decay_interpolation.compute_weight_profile(2 * seconds, 0.003, interval_count=1) == pytest.approx(
        [0.5]
    )


def test_curves_are_summed_by_jockey_at_shares_of_the_race():
    rides = pd.DataFrame({"race_id": "R", "program_number": ["0", "1"], "jockey": ["A", "B"]})
    sums = efp_aggregates.sum_efp_curves(
        build_curves_table([0.5, 0.3, 0.0], [0.5, 0.9, 1.0]), rides
    ).set_index("jockey")
    assert sums.loc["A", efp_aggregates.CURVE_COLUMNS].tolist()[::5] == pytest.approx(
        [0.5, 0.4, 0.3, 0.15, 0]
    )
    assert sums.loc["B", efp_aggregates.FIELD_CURVE_COLUMNS].tolist()[::10] == pytest.approx([0.5, 0.6, 0.5])
