from pathlib import Path

import pandas as pd
import pytest

from horace.core.snapshot import Cache, datasets
from horace.core.snapshot.dataset_types import TableDataset


@pytest.fixture
def builder(tmp_path):
    builder = Cache(tmp_path).create_builder()
    for circuit, year in [("A", "2019"), ("A", "2018"), ("A/B", "2019")]:
        rows = pd.DataFrame({"race_id": [f"{circuit}-{year}-1", f"{circuit}-{year}-2"]})
        datasets.FORM_RACES.write_table(builder, circuit, year, rows=rows)
        datasets.FORM_RIDES.write_table(builder, circuit, year, rows=rows)
    return builder


def test_a_prefix_selects_partitions_of_one_dataset_in_order(builder):
    assert ("form", "A", "races", "2018") in builder
    assert datasets.FORM_RACES.list_values(builder) == ["A", "A/B"]
    assert datasets.FORM_RACES.list_partitions(builder, "A") == [("A", "2018"), ("A", "2019")]
    race_ids = datasets.FORM_RACES.read_table(builder, "A")["race_id"]
    assert race_ids.tolist() == ["A-2018-1", "A-2018-2", "A-2019-1", "A-2019-2"]
    assert len(datasets.FORM_RACES.read_table(builder, "A", "2019", race_id="A-2019-2")) == 1


def test_a_missing_partition_reads_as_an_empty_table_with_the_declared_columns(builder):
    rows = datasets.FORM_RIDES.read_table(builder, "A", "2020")
    assert rows.empty
    assert list(rows) == ["race_id", "program_number", "figure", "usual_early_position"]


def test_a_wrong_number_of_partition_values_is_rejected(builder):
    with pytest.raises(ValueError, match="each partition field"):
        datasets.FORM_RACES.write_table(builder, "A", rows=pd.DataFrame())
    with pytest.raises(ValueError, match="fewer partition fields"):
        datasets.FORM_RACES.read_table(builder, "A", "2019", "extra")


def test_removing_partitions_leaves_other_datasets(builder):
    datasets.FORM_RACES.remove_partitions(builder)
    assert not datasets.FORM_RACES.has_partition(builder)
    assert len(datasets.FORM_RIDES.list_partitions(builder)) == 3


def test_removing_a_circuit_leaves_an_input_table_of_the_same_name(builder):
    datasets.INPUT_TABLES.write_table(builder, "A", "2019", rows=pd.DataFrame({"race_id": ["x"]}))
    datasets.remove_circuit(builder, "A")
    assert [name[:2] for name in builder.list_names()] == [("form", "A/B"), ("form", "A/B"), ("input", "A")]


def test_everything_that_the_job_stores_matches_a_declared_schema(season_cache):
    snapshot = Cache(season_cache).load_latest()
    assert [name for name in snapshot.list_names() if datasets.find_dataset(name) is None] == []
    for dataset in datasets.DATASETS:
        if isinstance(dataset, TableDataset):
            for partition in dataset.list_partitions(snapshot)[-1:]:
                table = dataset.read_arrow(snapshot, *partition)
                assert {*dataset.key, *dataset.columns} <= set(table.column_names), dataset.path
                assert not table.select(dataset.key).to_pandas().duplicated().any(), dataset.path


def test_every_dataset_is_documented():
    manual = (Path(__file__).parents[3] / "docs" / "snapshot.md").read_text()
    paths = [dataset.path.replace("{", "<").replace("}", ">") for dataset in datasets.DATASETS]
    assert [path for path in paths if f"`{path}`" not in manual] == []
