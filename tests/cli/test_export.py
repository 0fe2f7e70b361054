import csv
import io

import pandas as pd
import pytest

from horace.core.queries import export_writers

DOCUMENTED_COLUMNS = {
    "races": "race_id circuit track date number distance_m runners tier frame_seconds",
    "rides": "race_id program_number horse jockey odds finish official_finish wire_frame finish_seconds "
    "metres_run metres_off_rail aefp daefp daefp_scaled faults",
    "frames": "race_id program_number frame seconds scored metres_to_go position speed efp efp_rank "
    "efp_market efp_energy win_probability",
    "features": "race_id program_number frame",
    "shap": "race_id program_number frame stage base prediction",
    "jockeys": "circuit jockey rides wins aefp daefp_scaled rating rating_low rating_high ground_saved_m",
    "horses": "circuit horse rides wins aefp daefp_scaled",
    "pairs": "circuit horse jockey rides wins aefp daefp_scaled",
    "forecasts": "race_id program_number win_probability expected_value",
    "metrics": "circuit model stage metric value",
}


@pytest.mark.parametrize("table", DOCUMENTED_COLUMNS)
def test_each_table_starts_with_its_documented_columns_in_csv_and_parquet(
    horace, season, season_cache, tmp_path, table
):
    race_option = ["--race", season.cases["three_runners"]] if table in ("frames", "features", "shap") else []
    result = horace("export", table, "--cache", season_cache, *race_option)
    assert (result.code, result.err) == (0, "Simulated: these races are simulated.\n")
    csv_table = pd.read_csv(io.StringIO(result.out))
    assert " ".join(csv_table.columns).startswith(DOCUMENTED_COLUMNS[table])

    horace("export", table, "--cache", season_cache, *race_option, "-o", tmp_path / "out.parquet")
    parquet_table = pd.read_parquet(tmp_path / "out.parquet")
    assert parquet_table.shape == csv_table.shape
    assert len(parquet_table) > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["owners"], "There is no table 'owners'. Choose one of: races, rides,"),
        (["rides", "--race", "BEL-1"], "The cache has no race 'BEL-1'."),
        (["rides", "--circuit", "Mars"], "The cache has no circuit 'Mars'."),
        (["rides", "--decay", "nan"], "The decay must be from 0 to 0.1."),
        (["rides", "--since", "2025-13-01"], "since must be a date as YYYY-MM-DD, not '2025-13-01'."),
        (["rides", "--surface", "ice"], "There is no surface 'ice'. Choose one of: dirt, turf."),
        (["rides", "--season", "last"], "The season must be a year, recent or all, not 'last'."),
        (["races", "--rank", "aefp"], "The races table has no option 'rank'."),
        (["horses", "--decay", "0.05"], "The decay must be from 0 to 0.02."),
        (["jockeys", "--race", "BEL-1"], "aggregates whole circuits"),
        (["rides", "-o", "rides.xlsx"], "must end in .csv or .parquet"),
        (["rides", "-o", "no/such/rides.csv"], "There is no directory no/such."),
    ],
)
def test_a_bad_request_gets_one_message(horace, season_cache, arguments, message):
    result = horace("export", *arguments, "--cache", season_cache)
    assert (result.code, result.out) == (2, "")
    assert message in result.err


def test_an_empty_cache_says_how_to_fill_it(horace, tmp_path):
    result = horace("export", "races", "--cache", tmp_path)
    assert (result.code, result.out) == (2, "")
    assert "horace precompute" in result.err


def test_a_table_with_no_rows_has_its_header_and_says_what_it_needs(horace, season, season_cache):
    result = horace("export", "shap", "--cache", season_cache, "--race", season.cases["future"])
    assert (result.code, result.out.count("\n")) == (0, 1)
    assert "It needs tracking or sectional times" in result.err


def test_names_stay_text_in_a_spreadsheet():
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "O'Brien / Smith", "José Ñúñez", 'a "b", c', "1-1"]
    export_writers.write_csv(iter([pd.DataFrame({"jockey": names, "score": -1.5})]), sink := io.BytesIO())
    rows = list(csv.reader(io.StringIO(sink.getvalue().decode())))[1:]
    assert [name for name, _ in rows] == [*(f"'{name}" for name in names[:5]), *names[5:]]
    assert {score for _, score in rows} == {"-1.5"}


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    def iter_failing_chunks():
        yield pd.DataFrame({"a": [1]})
        raise OSError("disk full")

    (path := tmp_path / "out.csv").write_text("earlier")
    with pytest.raises(OSError, match="disk full"):
        export_writers.write_file(iter_failing_chunks(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
