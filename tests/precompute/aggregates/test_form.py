import shutil

import numpy as np
import pandas as pd
import pytest

from horace.core.snapshot import Cache, datasets
from horace.precompute.aggregates import form
from horace.precompute.aggregates.scope import RefreshScope

CIRCUIT = "Simulated"


@pytest.fixture
def builder(season_cache, tmp_path):
    return Cache(shutil.copytree(season_cache, tmp_path / "cache")).create_builder()


def test_figures_follow_the_horses_true_form_across_races(builder, season):
    rides = datasets.FORM_RIDES.read_table(builder, CIRCUIT).merge(season.truth)
    assert rides["figure"].notna().mean() > 0.8
    assert rides["figure"].corr(rides["form"], method="spearman") > 0.5


def test_a_second_refresh_changes_nothing(builder):
    before = dict(builder.blobs)
    form.refresh_form(builder, CIRCUIT, RefreshScope())
    assert builder.blobs == before


@pytest.mark.parametrize(
    "null_columns", [["horse"], ["finish_seconds", "early_position"], ["finish", "target", "finish_seconds"]]
)
@pytest.mark.parametrize("one_race", [False, True])
def test_refresh_handles_null_columns(builder, null_columns, one_race):
    [year] = datasets.RIDES.list_values(builder, CIRCUIT)
    rides = datasets.RIDES.read_table(builder, CIRCUIT, year)
    rides = rides[rides["race_id"] == rides["race_id"].iloc[0]] if one_race else rides
    datasets.RIDES.write_table(
        builder,
        CIRCUIT,
        year,
        rows=rides.assign(**{key: pd.Series(np.nan, rides.index, rides[key].dtype) for key in null_columns}),
    )
    form.refresh_form(builder, CIRCUIT, RefreshScope())
    figures = datasets.FORM_RIDES.read_table(builder, CIRCUIT)["figure"]
    assert len(figures) == len(rides)
    assert figures.notna().any() == (null_columns == ["horse"] and not one_race)
    assert datasets.FORM_FIT.read_json(builder, CIRCUIT)["exponent"] is None
