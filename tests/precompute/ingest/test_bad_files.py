"""Each refusal names the file, the row, the cause and the remedy. Nothing else is ever raised."""

import gzip
import json
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from horace.core.errors import InputError
from horace.precompute.ingest import archives as unpack
from horace.precompute.parsing import limits
from horace.precompute.readers.plain_template import build_template_tables
from tests.precompute.ingest.test_ordinary_files import VARIANTS, build_zip
from tests.precompute.ingest_harness import (
    AQU,
    BEL,
    NEW_YORK,
    RACE_TABLE,
    START_TABLE,
    TRACKING_TABLE,
    IngestHarness,
)
from tests.precompute.readers.test_gmax import build_points
from tests.precompute.readers.test_hong_kong import RACES, RUNS

BARE_STARTS = START_TABLE.partition("\n")[2]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("", "it is empty. Save or download it again"),
        (RACE_TABLE.partition("\n")[0], "a header, in row 1, and no rows"),
        (TRACKING_TABLE[:-22], "row 5 has 4 of 7 columns. If the file is cut short, download it again"),
        (
            TRACKING_TABLE + ("AQU,2024-04-19,1,2,3,40.66953,-73.82910\n" * 60)[:-4],
            "stops in the middle of row 65",
        ),
        (build_zip(**{"xl/workbook.xml": "<a/>"}), "cut short or damaged"),
        (build_zip(mimetype="", content="<a/>"), "Save it as xlsx or CSV"),
        (gzip.compress(TRACKING_TABLE.encode())[:-20], "cut short or damaged"),
        (build_zip(races=RACE_TABLE)[:-30], "cut short or damaged"),
        (VARIANTS["Parquet"](RACE_TABLE)[:-30], "cut short or damaged"),
        (json.dumps(build_points()[:3])[:-30], "JSON is cut short or damaged at row 1"),
        ("name,age\nAnn,30\n", "not a kind of file that HORACE reads"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a kind of file that HORACE reads"),
        (TRACKING_TABLE.replace(",latitude", ",height"), "in row 1, has no latitude column. Add it"),
        (START_TABLE.replace("weight_carried,", ""), "has no weight_carried column"),
        ("track,date,race_number,program_number,horse\nST,2024-04-19,1,1,Ann\n", "leave its cells empty"),
        (RACE_TABLE.replace("purse,", ""), "9 names, but row 2 has 10 values"),
        (re.sub(r",\d\n", "\n", BARE_STARTS), "no header, and the 7 columns of row 1"),
        (
            TRACKING_TABLE.replace("40.", "north "),
            "latitude cannot be read in 4 rows (row 2 has 'north 66952'",
        ),
        (START_TABLE.replace("2024-04-19", ""), "race_date is empty in 3 rows (row 2 has ''). Fill it in"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_bad_file_is_refused_and_nothing_is_loaded(harness, contents, message):
    with pytest.raises(InputError) as error:
        harness.load_files(good=RACE_TABLE, bad=contents)
    assert str(error.value).startswith(f"{harness.inbox / 'bad'}: ")
    assert message in str(error.value)
    assert harness.snapshot.number == 0


def list_failed_files(result):
    return sorted(report.name for report in result.reports if report.status == "failed")


def test_in_a_folder_or_a_zip_the_rest_is_loaded(harness):
    harness.write_files(cut=TRACKING_TABLE[:-22], notes="Hello", bundle=build_zip(races=RACE_TABLE, empty=""))
    result = harness.load_files(harness.inbox)
    assert {report.name: report.status for report in result.reports} == {
        "inbox/bundle/empty": "failed",
        "inbox/bundle/races": "read",
        "inbox/cut": "failed",
        "inbox/notes": "ignored",
    }
    assert list_failed_files(harness.load_files(harness.inbox)) == ["inbox/bundle/empty", "inbox/cut"]
    harness.write_files(cut=TRACKING_TABLE)
    assert list_failed_files(harness.load_files(harness.inbox)) == ["inbox/bundle/empty"]
    assert len(harness.load_positions("2024-04-19")) == 3


def test_a_missing_path_and_a_folder_with_nothing_to_load_are_refused(harness):
    with pytest.raises(InputError, match="no such file or folder"):
        harness.load_files(harness.inbox / "absent")
    harness.write_files(notes="Hello")
    with pytest.raises(InputError, match=r"no racing data to load(?s:.*)inbox/notes"):
        harness.load_files(harness.inbox)


@pytest.mark.parametrize(
    ("name", "contents", "reason"),
    [
        (
            "starts",
            START_TABLE + "AQU,2024-04-19,1,2,124,Tom Fry,1130,1\n",
            "rows 4 and 7 disagree on the jockey",
        ),
        (
            "starts",
            START_TABLE + "".join(f"AQU,2024-04-19,1,{n},124,A,100,\n" for n in range(3, 71)),
            "71 runners",
        ),
        ("races", RACE_TABLE.replace(",650,", ",65000,"), "130,759 m is outside the limits"),
        ("tracking", TRACKING_TABLE.replace("2  ,2,", "2  ,900000,"), "limit of 30,000 frames"),
    ],
    ids=["two jockeys", "runners", "distance", "frames"],
)
def test_one_broken_race_is_set_aside_and_named(harness, name, contents, reason):
    result = harness.load_files(**{name: contents})
    assert re.search(f"Set aside {AQU}: .*{reason}", harness.summary)
    assert set(result.parsed_files[0].tables["races"]["race_id"]) == {BEL}
    assert harness.load_positions("2024-04-19").empty


def test_a_row_without_a_fix_is_a_gap(harness):
    harness.load_files(tracking=TRACKING_TABLE.replace("40.66951,-73.82912", "0,0").replace("40.66941", ""))
    assert harness.load_positions("2024-04-19")["latitude"].tolist() == [40.66952]
    assert f"usable time and position: 2 (in {AQU})" in harness.summary


def test_sizes_past_the_limits_are_refused(harness, monkeypatch):
    monkeypatch.setattr(unpack, "MIN_SUSPECT_BYTES", 10_000)
    for oversized_archive in (gzip.compress(bytes(10**7)), build_zip(zeros=bytes(10**7))):
        with pytest.raises(InputError, match="500 times its size"):
            harness.load_files(bomb=oversized_archive)
    with pytest.raises(InputError, match="3 archives deep"):
        harness.load_files(nest=build_zip(a=build_zip(b=build_zip(c=build_zip(d=RACE_TABLE)))))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match=r"over the limit.*Split it"):
        harness.load_files(races=RACE_TABLE)


SAMPLES = [
    *(text.encode() for text in (*NEW_YORK.values(), RACES, RUNS, json.dumps(build_points()[:30]))),
    *(table[:12].to_csv(index=False).encode() for table in build_template_tables().values()),
    *(VARIANTS[variant](START_TABLE) for variant in ("workbook", "Parquet", "gzip")),
]
SCRAPS = [
    b"",
    b",",
    b"\n",
    b'"',
    b"-",
    b"0",
    b"99999999999999999999",
    b"1e99",
    b"\xff",
    b"\0",
    b"nan",
    b"SCR",
]


@settings(max_examples=25)
@given(st.sampled_from(SAMPLES), st.floats(0, 1), st.integers(0, 12), st.sampled_from(SCRAPS))
def test_damage_anywhere_loads_or_is_refused(tmp_path_factory, sample, offset, length, garbage):
    harness, at = IngestHarness(tmp_path_factory.getbasetemp()), int(offset * len(sample))
    with suppress(InputError):
        harness.load_files(damaged=sample[:at] + garbage + sample[at + length :])
        assert harness.standard_tables.races["race_id"].is_unique
