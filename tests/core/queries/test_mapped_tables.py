import tempfile

import pyarrow as pa

from horace.core.queries import mapped_tables
from horace.core.queries.lru_cache import LruCache
from horace.core.queries.mapped_tables import concat_to_pandas, load_mapped_table


def test_a_table_is_computed_once_and_outlives_the_eviction_of_its_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(mapped_tables, "_FILES", LruCache(10_000))
    computed_keys = []

    def load_table(key):
        return load_mapped_table(key, lambda: computed_keys.append(key) or pa.table({"x": [key] * 1000}))

    tables = [load_table(key) for key in (1, 1, 2)]
    assert computed_keys == [1, 2]
    assert len(list(tmp_path.iterdir())) == 1
    assert [table["x"][-1].as_py() for table in tables] == [1, 1, 2]


def test_a_table_is_still_returned_if_no_file_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    assert load_mapped_table(tmp_path, lambda: pa.table({"x": [1]})).to_pydict() == {"x": [1]}


def test_years_with_different_columns_and_types_are_concatenated_in_order():
    tables = [pa.table({"x": [1.5]}), pa.table({"x": [2.5]}), pa.table({"x": ["three"], "y": [3]})]
    table = concat_to_pandas(tables)
    assert table["x"].to_dict() == {0: 1.5, 1: 2.5, 2: "three"}
    assert table["y"].isna().tolist() == [True, True, False]
