from dataclasses import replace
from io import BytesIO

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from horace.core.snapshot import SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import DAILY, MONTHLY, TEN_DAILY

MONTHS = [f"{year}-{month:02}" for year in (2019, 2020) for month in (1, 2, 6, 11, 12)]


class MemoryBlobStore(dict):
    def write_blob(self, data):
        self[digest := str(hash(data))] = data
        return digest

    def open_blob(self, digest):
        return BytesIO(self[digest])


def create_builder():
    return SnapshotBuilder(MemoryBlobStore(), 0, {}, None)


def build_rows(months, value):
    race_ids = [f"ST-A1-{month}-15-{number}" for month in sorted(months) for number in (1, 10)]
    return pd.DataFrame({"race_id": pd.Series(race_ids, dtype="str"), "value": value})


@given(
    st.sampled_from([MONTHLY, TEN_DAILY, DAILY]),
    st.lists(st.tuples(st.sampled_from(["", *MONTHS]), st.sets(st.sampled_from(MONTHS))), max_size=5),
    st.sampled_from(["", "2020", *MONTHS]),
    st.sampled_from(["2020", *MONTHS]),
)
def test_any_sequence_of_replacements_reads_as_one_table(label_length, replacements, since, before):
    builder, expected, dataset = create_builder(), {}, replace(datasets.RACES, label_length=label_length)
    for value, (first_month, months) in enumerate(replacements):
        dataset.replace_months(builder, "A", rows=build_rows(months, value), since=first_month)
        expected = {month: old for month, old in expected.items() if month < first_month}
        expected |= {month: value for month in sorted(months) if month >= first_month}

    def list_rows(rows):
        return [(row["race_id"][6:13], row["value"]) for row in rows.to_dict("records")][::2]

    assert list_rows(dataset.read_table(builder, "A")) == list(expected.items())
    assert dataset.list_values(builder, "A") == sorted({month[:4] for month in expected})
    selected = dataset.read_months(builder, "A", since=since, before=before)
    assert list_rows(selected) == [item for item in expected.items() if since <= item[0] < before]
    for month, value in expected.items():
        race = dataset.read_table(builder, "A", month[:4], race_id=f"ST-A1-{month}-15-10")
        assert race["value"].tolist() == [value]


@pytest.mark.parametrize("month", ["2020-11", "2020-12", "2021-01"])
def test_a_recent_month_leaves_the_blobs_of_earlier_ones_alone(month):
    builder = create_builder()
    datasets.RACES.replace_months(builder, "A", rows=build_rows(MONTHS, 0))
    assert [name[2:] for name in builder.list_names()] == [
        *[("2019",), ("2020",), ("2020", "2020-11"), ("2020", "2020-12")]
    ]
    earlier_blobs = {
        path: digest for path, digest in builder.blobs.items() if path[-7:] < month or "-" not in path
    }
    datasets.RACES.replace_months(builder, "A", rows=build_rows([month], 1), since=month)
    assert builder.blobs.keys() - earlier_blobs.keys() == {f"races/A/{month[:4]}/{month}"}
    assert earlier_blobs.items() <= builder.blobs.items()
    assert all(datasets.find_dataset(name) is datasets.RACES for name in builder.list_names())
