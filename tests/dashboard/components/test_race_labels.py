import pytest

from horace.dashboard.components.race_labels import format_race_conditions


@pytest.mark.parametrize(
    ("race_type", "race_class", "expected"),
    [("maiden", 5.0, " · Maiden"), (None, 4.0, " · Class 4"), (None, None, "")],
)
def test_the_class_is_shown_only_without_a_race_type(race_type, race_class, expected):
    race = {
        "distance_m": 1400,
        "course": "turf",
        "going": None,
        "race_type": race_type,
        "race_class": race_class,
    }
    assert format_race_conditions(race, "metric") == f"1,400 m turf{expected}"
