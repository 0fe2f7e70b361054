import pandas as pd

from horace.core.forecast.constants import GROUP_LABELS
from horace.core.forecast.group_effects import compute_visible_effect_sizes, find_main_effects

RUNNERS = pd.DataFrame(0.0, range(3), [f"effect_{group}" for group in GROUP_LABELS]).assign(
    effect_ability=[0.3, 0.2, 0.09], effect_draw=[-0.2, -0.4, -0.05], effect_jockey=0.004
)


def test_the_main_effect_is_the_largest_notable_one_of_either_sign():
    actual = find_main_effects(RUNNERS)
    assert actual[:2].to_numpy().tolist() == [["ability", 0.3], ["draw", -0.4]]
    assert actual.iloc[2].isna().all()


def test_effects_that_round_to_no_change_are_omitted():
    assert compute_visible_effect_sizes(RUNNERS).to_dict() == {"ability": 0.3, "draw": 0.4}
