"""A stored course is reused exactly while its inputs are unchanged."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import utm

from horace.core.domain.schemas import RACES, SECTIONS, STARTS
from horace.core.snapshot import Cache
from horace.precompute.pipeline import courses, race_samples, summary_tables
from horace.precompute.pipeline.circuit_inputs import CircuitInputs
from tests.core import synthetic_course

DATE, NAME = "2020-01-01", ("courses", "Oval", "2020-01-01")
RACE_IDS = [f"OVAL-{DATE}-{number}" for number in (1, 2)]


def build_positions():
    """The first race's inside runner is 1 m off the rail, and the second's is 4 m off."""
    grids = (synthetic_course.build_points([16, 15.9, 15.8], lanes) for lanes in ([1, 2, 3], [4, 5, 6]))
    tables = (
        synthetic_course.build_positions(grid).assign(race_id=key)
        for key, grid in zip(RACE_IDS, grids, strict=True)
    )
    return pd.concat(tables, ignore_index=True)


@pytest.fixture
def builder(tmp_path):
    return Cache(tmp_path).create_builder()


@pytest.fixture
def circuit():
    metadata = {"circuit": "Oval", "track": "OVAL", "date": DATE, "distance_m": 1200, "units": "metric"}
    races = pd.DataFrame({"race_id": RACE_IDS, "number": [1, 2], "simulated": True, **metadata})
    starts = pd.DataFrame({"race_id": np.repeat(RACE_IDS, 3), "program_number": list("123123")})
    return CircuitInputs(
        "Oval",
        RACES.validate(races.assign(frame_seconds=synthetic_course.FRAME_SECONDS)),
        STARTS.validate(starts).assign(market_probability=np.nan),
        pd.DataFrame(columns=list(SECTIONS.columns)),
        {DATE: "digest"},
    )


def test_a_fingerprint_ignores_rounding_error(circuit):
    exact, rounded, changed = (
        replace(circuit, starts=circuit.starts.assign(market_probability=value)).build_index()
        for value in (0.3, 0.1 + 0.2, 0.300001)
    )
    assert exact == rounded != changed


@pytest.fixture
def is_reused(builder, circuit):
    """`is_reused(changed_circuit)` is whether the courses stored for `circuit` survive the change."""
    builder.write_table(("reviews", "Oval", "2020"), pd.DataFrame({"race_id": RACE_IDS, "tier": "tracking"}))
    summary_tables.write_summary_tables(builder, circuit)
    builder.write_bytes(NAME, b"courses")

    def check_reuse(changed_circuit):
        assert changed_circuit.build_index()["days"] != circuit.build_index()["days"]
        courses.remove_stale_courses(builder, changed_circuit, circuit.build_index())
        return NAME in builder

    return check_reuse


@pytest.mark.parametrize(
    ("column", "value", "expected"),
    [
        *((f"wire_{axis}_{end}", 40.0, False) for axis in ("latitude", "longitude") for end in (1, 2)),
        *((column, 10.0, False) for column in ("distance_m", "run_up_m", "frame_seconds")),
        *(("direction", "right", False), ("course", "inner turf", False), ("surface", "turf", False)),
        *(("going", "soft", True), ("purse", 5.0, True)),
    ],
)
def test_a_corrected_race_invalidates_the_courses_that_depend_on_it(
    circuit, is_reused, column, value, expected
):
    races = circuit.races.copy()
    races.loc[1, column] = value
    assert is_reused(replace(circuit, races=races)) == expected


def test_a_result_keeps_the_courses(circuit, is_reused):
    assert is_reused(replace(circuit, starts=circuit.starts.assign(finish=[1.0, 2.0, 3.0] * 2)))


@pytest.mark.parametrize("change", ["positions", "scratching", "removed race"])
def test_a_change_to_the_days_tracking_invalidates_the_pooled_rail(circuit, is_reused, change):
    changes = {
        "positions": {"position_digests": {DATE: "another"}},
        "scratching": {"starts": circuit.starts.iloc[1:]},
        "removed race": {"races": circuit.races.head(1), "starts": circuit.starts.head(3)},
    }
    assert not is_reused(replace(circuit, **changes[change]))


def test_a_track_on_a_zone_boundary_has_one_zone_and_a_pooled_rail(builder, circuit, monkeypatch):
    positions = build_positions()
    positions["longitude"] += -72 - positions.groupby("race_id")["longitude"].median().mean()
    medians = positions.groupby("race_id")[["latitude", "longitude"]].median().to_numpy()
    assert {utm.latlon_to_zone_number(*median) for median in medians} == {18, 19}
    monkeypatch.setattr(courses.ingest, "load_positions", lambda *_: positions)
    courses.assign_zones(builder, circuit)
    wide_race = race_samples.build_race_samples(builder, circuit).samples[1]
    assert np.nanmedian(wide_race.trajectory.interpolated.metres_off_rail[:, 0]) == pytest.approx(4, abs=0.3)
