import os
import re

from horace.precompute import ingest
from tests.precompute.ingest_harness import (
    AQU,
    BEL,
    NEW_YORK,
    RACE_TABLE,
    START_TABLE,
    TRACKING_TABLE,
    IngestHarness,
)

HEADER = START_TABLE.partition("\n")[0]
RESULT = {"1": 2, "1A": 3, "2": 1}
# The morning's card, with other odds and a horse that was later scratched.
CARD = re.sub(r",\d\n", ",\n", START_TABLE.replace("1130", "600")) + "AQU,2024-04-19,1,3,120,Tom Fry,900,\n"


def test_files_give_the_same_tables_in_any_order(harness, tmp_path):
    harness.load_files(tracking=TRACKING_TABLE)
    harness.load_files(starts=START_TABLE)
    assert (
        set(ingest.load_waiting_races(harness.snapshot))
        == ingest.load_race_ids(harness.snapshot)
        == {AQU, BEL}
    )
    assert harness.standard_tables.races.empty
    harness.load_files(races=RACE_TABLE)
    single_run = IngestHarness(tmp_path)
    single_run.load_files(**NEW_YORK)
    assert harness.input_digests == single_run.input_digests
    assert not ingest.load_waiting_races(harness.snapshot)


def test_a_card_never_erases_or_adds_to_a_result(tmp_path):
    card, result = {"card": CARD}, {"result": START_TABLE}
    for loads in ([card, result], [result, card], [card | result], [result | card]):
        harness = IngestHarness(tmp_path)
        for files in loads:
            harness.load_files(races=RACE_TABLE, **files)
        assert harness.get_start_values("finish") == RESULT
        assert harness.get_start_values("odds")["2"] == 11.3


def test_a_corrected_result_changes_only_its_own_runners(harness):
    harness.load_files(**NEW_YORK)
    harness.load_files(
        fixed=f"{HEADER}\nAQU,2024-04-19,1,1,120,Kit Roe,250,1\nAQU,2024-04-19,1,2,124,,1130,DNF\n"
    )
    assert harness.get_start_values("finish") == {"1": 1, "1A": 3, "2": None}
    assert harness.get_start_values("jockey") == {"1": "Kit Roe", "1A": "O'Brien / Smith", "2": "Ann Lee"}
    assert harness.get_start_values("finish", BEL) == {"1": 1, "2": 2}


def test_a_fragment_of_a_field_does_not_drop_the_rest(harness):
    harness.load_files(**NEW_YORK)
    harness.load_files(fragment=f"{HEADER}\nAQU,2024-04-19,1,1A,118,Kit Roe,250,3\n")
    assert harness.get_start_values("finish") == RESULT
    assert harness.get_start_values("jockey")["1A"] == "Kit Roe"


def test_new_positions_replace_their_own_runner_and_touch_no_other_day_or_year(harness):
    harness.load_files(**NEW_YORK, second=TRACKING_TABLE.replace("2024-04-19,1,", "2024-04-19,2,"))
    before = harness.input_digests
    header = TRACKING_TABLE.partition("\n")[0]
    harness.load_files(
        new=f"{header}\nAQU,2024-04-19,1,1,5,40.7,-73.8\nAQU,2024-04-19,1,2,1,40.7,-73.8\nAQU,2025-01-01,1,1,1,40.7,-73.8\n"
    )
    assert harness.load_positions("2024-04-19")["frame"].tolist() == [1, 5, 1, 1, 1, 2]
    assert {name for name in before if before[name] != harness.input_digests[name]} == {
        "input/positions/2024-04-19",
        "input/waiting",
    }


def test_a_folder_loaded_again_is_not_read_and_changes_nothing(harness):
    files = harness.write_files(**NEW_YORK, notes="Hello", cut=TRACKING_TABLE[:-22])
    harness.load_files(harness.inbox)
    before = harness.snapshot.blobs
    os.utime(files[0], (0, 0))
    assert not harness.load_files(harness.inbox).parsed_files
    assert harness.snapshot.blobs == before
    assert (
        len(harness.load_files(harness.inbox, options=ingest.ReadOptions(frame_seconds=0.25)).parsed_files)
        == 3
    )


def test_an_old_file_takes_its_races_back_only_with_reapply(harness):
    harness.load_files(**NEW_YORK)
    harness.load_files(wrong=START_TABLE.replace("1130", "5"))
    harness.load_files(harness.inbox / "starts")
    assert harness.get_start_values("odds")["2"] == 0.05
    assert f"{AQU}: Skipped" in harness.summary
    assert BEL not in harness.summary
    harness.load_files(harness.inbox / "starts", reapply=True)
    assert harness.get_start_values("odds")["2"] == 11.3


def test_a_frame_length_changes_nothing_else_and_outlasts_a_run_without_it(harness):
    harness.load_files(**NEW_YORK)
    harness.load_files(corrected=RACE_TABLE.replace("650", "700"))
    harness.load_files(harness.inbox, options=ingest.ReadOptions(frame_seconds=0.25))
    harness.load_files(harness.inbox)
    race = harness.standard_tables.races.set_index("race_id").loc[AQU]
    assert (race["frame_seconds"], round(race["distance_m"])) == (0.25, 1408)


def test_a_forgotten_race_comes_back_only_with_reapply(harness):
    harness.load_files(**NEW_YORK)
    tables = harness.input_digests
    builder = harness.cache.create_builder()
    ingest.forget_races(builder, [AQU])
    harness.cache.commit_snapshot(builder)
    harness.load_files(harness.inbox)
    assert set(harness.standard_tables.starts["race_id"]) == {BEL}
    assert harness.load_positions("2024-04-19").empty
    harness.load_files(harness.inbox, reapply=True)
    assert harness.input_digests == tables


def test_a_buckets_objects_are_fetched_once(harness):
    assert not harness.load_files(harness.inbox.as_uri()).reports
    harness.write_files(**NEW_YORK)
    assert len(harness.load_files(harness.inbox.as_uri()).parsed_files) == 3
    assert harness.get_start_values("finish") == RESULT
    assert [report.status for report in harness.load_files(harness.inbox.as_uri()).reports] == [
        "unchanged"
    ] * 3
