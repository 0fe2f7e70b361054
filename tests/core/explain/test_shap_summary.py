"""The summaries, checked against the explained frames that they summarise."""

import numpy as np
import pandas as pd
import pytest

from horace.core.domain.keys import RIDE_KEY
from horace.core.explain.shap_summary import WHOLE_RACE, ShapSummary
from horace.core.snapshot import Cache, datasets
from horace.dashboard.panels.explain.summary_text import format_stage_summary
from horace.precompute.aggregates import explanations


@pytest.fixture(scope="module")
def snapshot(season_cache):
    return Cache(season_cache).load_latest()


@pytest.fixture(scope="module")
def blob_name(snapshot):
    return snapshot.list_names("stages")[0]


def test_a_sampled_frame_is_an_explained_frame(snapshot, blob_name):
    sample = snapshot.read_table(("swarm", blob_name[1], "tracking", "efp"))
    explained = snapshot.read_tables(
        "explained", blob_name[1], columns=[*RIDE_KEY, "seconds", "speed", "shap_speed"]
    )
    joined = sample.merge(explained, on=[*RIDE_KEY, "seconds"], suffixes=("", "_explained"))
    assert len(joined) == len(sample) > 2000
    assert (joined["shap_speed"] == joined["shap_speed_explained"]).all()
    assert joined["value_speed"].equals(joined["speed"])
    assert sample.head(100)["race_id"].nunique() > 40


def test_years_add_up_and_the_sample_stays_bounded(snapshot, blob_name, tmp_path, monkeypatch):
    _, circuit, year, *model = blob_name[:5]
    builder = Cache(tmp_path).create_builder()
    for dataset, suffix in ((datasets.STAGE_SHAP, model), (datasets.RIDES, ()), (datasets.RACES, ())):
        table = dataset.read_table(snapshot, circuit, year, *suffix)
        for is_first_half, rows in table.groupby(table["race_id"].str[-1] < "5"):
            dataset.write_table(builder, circuit, str(int(year) + is_first_half), *suffix, rows=rows)
    monkeypatch.setattr(explanations, "SAMPLED_FRAMES", 500)
    monkeypatch.setattr(explanations, "MIN_SAMPLED_FRAMES", 100)
    single_year, two_years = (
        explanations.aggregate_shap(source, circuit, model)[::2] for source in (snapshot, builder)
    )
    assert len(two_years[1]) == 500 and len(single_year[0]) == len(two_years[0])
    pd.testing.assert_frame_equal(*(tables[1].reset_index(drop=True) for tables in (single_year, two_years)))
    pd.testing.assert_frame_equal(
        *(ShapSummary(*tables, []).importance for tables in (single_year, two_years)), rtol=1e-5
    )


@pytest.fixture
def summary():
    """Each length behind the leader costs single_year point from +5, and nothing else counts for much."""
    gap = np.linspace(0, 24.4, 1001)
    cells = pd.DataFrame(
        {"stage": ["early", "late"], "distance_m": 1200.0, "rides": 10, "frames": [100, 300]}
        | {"gap_to_leader": [10_000, 90_000], "speed": [30_000, 30_000], "turf": 0}
    )
    sample = pd.DataFrame(
        {"stage": "late", "value_gap_to_leader": gap, "shap_gap_to_leader": 100 * (gap / 2.44 - 5)}
        | {"progress": np.linspace(0.01, 0.99, 1001), "group_energy": 50, "field_size": 8}
    )
    sample["group_position"] = np.where(sample["progress"] < 0.5, 50, 150)
    return ShapSummary(cells, sample, np.arange(len(sample)))


def test_importance_weighs_every_frame_alike(summary):
    assert summary.importance.to_dict("index") == {
        "gap_to_leader": {"early": 1.0, "late": 3.0, WHOLE_RACE: 2.5},
        "speed": {"early": 3.0, "late": 1.0, WHOLE_RACE: 1.5},
    }


def test_group_shares_follow_the_race(summary):
    assert summary.compute_shares_by_progress()["position"].tolist() == [0.5] * 6 + [0.75] * 6


def test_the_summary_text_names_the_top_feature_and_its_direction(summary):
    assert format_stage_summary(summary, "late", "metric") == (
        "“Gap to the leader” matters most: 1.0 lengths behind the leader helps by 4.0 points, and 9.0 "
        "lengths behind the leader hurts by 4.0 points. Where a horse is placed carries "
        "75% of the explanation."
    )
