"""Files as people save them give the clean file's tables, byte for byte."""

import gzip
import zipfile
from io import BytesIO, StringIO

import pandas as pd
import pytest

from horace.core.errors import InputError
from horace.precompute.ingest import csv_reader
from horace.precompute.parsing.options import ReadOptions
from tests.precompute.ingest_harness import NEW_YORK, RACE_TABLE, START_TABLE, IngestHarness


def table(text):
    return pd.read_csv(StringIO(text), parse_dates=["race_date"])


def save_workbook(write):
    write(buffer := BytesIO())
    return buffer.getvalue()


def build_zip(**files):
    def write(buffer):
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, contents in files.items():
                archive.writestr(name, contents)

    return save_workbook(write)


VARIANTS = {
    "semicolons and decimal commas": lambda text: table(text).to_csv(sep=";", decimal=",", index=False),
    "tabs in UTF-16": lambda text: text.replace(",", "\t").encode("utf-16"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "upper-case header": lambda text: (
        table(text).rename(columns=lambda name: name.upper().replace("_", " ")).to_csv()
    ),
    "columns reversed and added": lambda text: (
        table(text).iloc[:, ::-1].assign(note="a, b\nc").to_csv(index=False)
    ),
    "day first": lambda text: table(text).to_csv(index=False, date_format="%d/%m/%Y"),
    "titles and empty rows": lambda text: (
        "Spring meet\nExported, in full\n\n" + text.replace("\n", "\n\n,,\n")
    ),
    "pasted twice": lambda text: text + text,
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip in a zip": lambda text: build_zip(inner=build_zip(table=text), readme="Hello"),
    "workbook": lambda text: save_workbook(
        lambda buffer: table(text).to_excel(buffer, index=False, startrow=2, startcol=1)
    ),
    "Parquet": lambda text: save_workbook(table(text).to_parquet),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    harness = IngestHarness(tmp_path_factory.mktemp("clean"))
    harness.load_files(**NEW_YORK)
    return harness.input_digests


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_result(harness, clean, variant):
    harness.load_files(**{name: VARIANTS[variant](text) for name, text in NEW_YORK.items()})
    assert harness.input_digests == clean


def test_a_file_read_in_many_blocks_gives_the_clean_result(harness, clean, monkeypatch):
    monkeypatch.setattr(csv_reader, "BLOCK_BYTES", 128)
    harness.load_files(**NEW_YORK)
    assert harness.input_digests == clean


def test_an_unclear_date_names_the_option_that_settles_it(harness):
    ambiguous_text = RACE_TABLE.replace("2024-04-19", "04/05/2024").replace("2024-04-20", "04/06/2024")
    with pytest.raises(InputError, match=r"row 2 has '04/05/2024'.*day and month.*--date-order day-first"):
        harness.load_files(races=ambiguous_text)
    harness.load_files(races=ambiguous_text, options=ReadOptions(date_order="day-first"))
    assert harness.standard_tables.races["date"].tolist() == ["2024-05-04", "2024-06-04"]


def test_one_jockey_has_one_spelling_and_odd_names_stay_as_they_are(harness):
    names = ["ANN LEE", "ann  lee", "Ann Lee", "AnnLee", "Ann Lee ", "<img src=x onerror=alert(1)>", "=1+1"]
    starts = START_TABLE.partition("\n")[0] + "".join(
        f"\nAQU,2024-04-19,1,{n},120,{name},250,{n}" for n, name in enumerate(names, 1)
    )
    harness.load_files(races=RACE_TABLE, starts=starts)
    assert list(harness.get_start_values("jockey").values()) == ["Ann Lee"] * 5 + names[5:]
