"""Sequences of cards, results and corrections, through an inbox directory and a bucket."""

import os
import shutil
from contextlib import nullcontext
from itertools import count

import pytest

from benchmarks.harness.mock_s3 import run_mock_s3
from horace.cli.main import main
from horace.core.snapshot import Cache, maintenance
from horace.precompute import ingest, job
from horace.precompute.pipeline import orchestration
from horace.precompute.publish import publish_snapshot

RACE, NEXT_DAY_RACE = "OAK-2024-05-18-1", "OAK-2024-05-19-1"


def format_race(finishes, date="2024-05-18", **columns):
    """A results file. `finishes` maps program numbers to places, and a column is a value or such a map."""
    columns = {"distance_m": 1200, "horse": {number: f"Horse {number}" for number in finishes}} | columns
    lines = [["track", "date", "race_number", "program_number", "finish", *columns]]
    for number, finish in finishes.items():
        values = [value.get(number, "") if isinstance(value, dict) else value for value in columns.values()]
        lines.append(["Oak", date, 1, number, finish, *values])
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def format_card(size, **columns):
    return format_race(dict.fromkeys(range(1, size + 1), ""), **columns)


def format_result(size, **columns):
    return format_race({number: number for number in range(1, size + 1)}, **columns)


class Inbox:
    def __init__(self, directory, s3_server, capsys):
        self.directory, self.cache, self.capsys = directory / "inbox", Cache(directory / "cache"), capsys
        self.directory.mkdir()
        self.s3_server, self.location = s3_server, "s3://racing/inbox" if s3_server else str(self.directory)
        self.modification_times = count(1_700_000_000, 10)
        self.loaded_blobs = self.standard_tables = None

    def write_files(self, **files):
        for name, text in files.items():
            (self.directory / name).write_text(text)
            os.utime(self.directory / name, (next(self.modification_times),) * 2)

    def run_command(self, *arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([*map(str, arguments), "--cache", str(self.cache.directory)])
        self.output = self.capsys.readouterr().err
        return exit_info.value.code

    def load_files(self, *options, **files):
        self.write_files(**files)
        if self.s3_server:
            paths = self.directory.iterdir()
            self.s3_server.objects = {
                f"inbox/{path.name}": (path.read_bytes(), path.stat().st_mtime) for path in paths
            }
        return self.run_command("precompute", self.location, *options)

    def load_standard_tables(self):
        snapshot = self.cache.load_latest()
        if self.loaded_blobs != snapshot.blobs:
            self.loaded_blobs, self.standard_tables = snapshot.blobs, ingest.load_standard_tables(snapshot)
        return self.standard_tables

    def get_column(self, column, race_id=RACE):
        starts = self.load_standard_tables().starts
        values = starts[starts["race_id"] == race_id].set_index("program_number")[column]
        return {
            int(number): value for number, value in values.astype(object).where(values.notna(), None).items()
        }

    def get_race(self, race_id=RACE):
        return self.load_standard_tables().races.set_index("race_id").loc[race_id]

    def list_problems(self):
        reports = self.cache.load_latest().read_json(("reports", "files"))
        return [(report["name"], *report["days"][:1]) for report in reports if report["status"] == "failed"]


@pytest.fixture(autouse=True)
def _skip_derivation(monkeypatch):
    monkeypatch.setattr(orchestration, "derive_datasets", lambda *arguments, **keywords: None)


@pytest.fixture(params=["directory", "bucket"])
def inbox(request, tmp_path, capsys):
    with run_mock_s3() if request.param == "bucket" else nullcontext() as s3_server:
        yield Inbox(tmp_path, s3_server, capsys)


@pytest.fixture
def directory_inbox(tmp_path, capsys):
    return Inbox(tmp_path, None, capsys)


def test_omission_never_deletes_a_finisher(inbox):
    inbox.load_files(results=format_result(8))
    assert inbox.load_files(swap=format_race({1: 2, 2: 1})) == 0
    assert inbox.get_column("finish") == {1: 2, 2: 1, 3: 3, 4: 4, 5: 5, 6: 6, 7: 7, 8: 8}
    assert f"{RACE}: Its result replaces the one from inbox/results" in inbox.output


def test_a_partial_record_keeps_the_other_runners(inbox):
    inbox.load_files(card=format_card(5, jockey="Ada"), change=format_race({3: ""}, jockey="Ben"))
    inbox.load_files(winner=format_race({2: 1}))
    assert inbox.get_column("finish") == {1: None, 2: 1, 3: None, 4: None, 5: None}
    assert inbox.get_column("jockey") == {1: "Ada", 2: "Ada", 3: "Ben", 4: "Ada", 5: "Ada"}


@pytest.mark.parametrize(
    ("result", "expected_size"),
    [
        (format_result(5), 5),
        (format_result(3, runners=3), 3),
        (format_result(4), 7),
        (format_result(5, runners=7), 7),
        (format_race({1: 1, 2: 2, 3: 3, 4: 4, 5: 7}), 7),
    ],
    ids=["five", "its own count", "four", "short of its count", "a place past its size"],
)
def test_only_a_complete_record_withdraws_runners(directory_inbox, result, expected_size):
    directory_inbox.load_files(card=format_card(7), result=result)
    assert len(directory_inbox.get_column("finish")) == expected_size
    assert ("6 Horse 6, 7 Horse 7, which its complete" in directory_inbox.output) == (expected_size < 7)


def test_nothing_that_happens_to_an_old_file_reverts_a_correction(inbox, tmp_path):
    inbox.load_files(results=format_result(3))
    old_cache = Cache(shutil.copytree(inbox.cache.directory, tmp_path / "old"))
    inbox.load_files(amended=format_race({1: 2, 2: 1, 3: 3}))
    expected = {1: 2, 2: 1, 3: 3}

    (inbox.directory / "results").rename(inbox.directory / "moved")
    inbox.load_files()
    assert inbox.get_column("finish") == expected
    assert f"{RACE}: Skipped, because it was loaded before" in inbox.output
    inbox.load_files(moved=format_result(3) + format_result(3, date="2024-05-19"))
    assert inbox.get_column("finish", NEXT_DAY_RACE) == {1: 1, 2: 2, 3: 3}
    inbox.load_files("--date-order", "day-first")
    assert not publish_snapshot(old_cache, inbox.cache).changed
    assert inbox.get_column("finish") == expected

    inbox.run_command("precompute", inbox.directory / "moved", "--reapply")
    assert inbox.get_column("finish") == {1: 1, 2: 2, 3: 3}


def test_a_file_that_changes_back_is_applied_again(inbox):
    for winner in (1, 2, 1):
        inbox.load_files(today=format_race({winner: 1, 3 - winner: 2}))
        assert inbox.get_column("finish")[winner] == 1


def test_forget_and_undo_outlast_the_inbox(inbox):
    week = format_result(3) + format_result(3, date="2024-05-19")
    inbox.load_files(week=week, fix=format_race({1: 2, 2: 1, 3: 3}))
    inbox.run_command("forget", NEXT_DAY_RACE)
    inbox.load_files(mistake=format_result(3, date="2024-05-20"))
    inbox.run_command("undo")
    inbox.load_files(week=week + "\n", mistake=format_result(3, date="2024-05-20") + "\n")
    assert ingest.load_race_ids(inbox.cache.load_latest()) == {RACE}
    assert inbox.get_column("finish") == {1: 2, 2: 1, 3: 3}


@pytest.mark.parametrize("in_one_run", [True, False])
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (format_card(3), format_race({3: "SCR"}), {1: None, 2: None}),
        (format_card(3), format_race({1: "", 2: "", 3: "SCR"}), {1: None, 2: None}),
        (format_card(3), format_race(dict.fromkeys((1, 2, 3), "NR")), {}),
        (format_result(3), format_race({1: "F", 2: "PU", 3: "UR"}), {1: None, 2: None, 3: None}),
        (format_result(3), format_race({1: "VOID"}), {1: None, 2: None, 3: None}),
        (format_race({1: 1, 2: "SCR"}), format_race({2: 2}), {1: 1, 2: 2}),
    ],
    ids=["one scratching", "in a field", "abandoned", "all fell", "void", "reinstated"],
)
def test_an_explicit_status_always_applies(directory_inbox, in_one_run, first, second, expected):
    (directory_inbox.write_files if in_one_run else directory_inbox.load_files)(z_first=first)
    directory_inbox.load_files(a_second=second)
    assert directory_inbox.get_column("finish") == expected


def test_a_disqualification_keeps_the_order_at_the_wire_and_promotes_the_rest(directory_inbox):
    directory_inbox.load_files(
        results=format_result(3, win_return={1: 4.5}), stewards=format_race({1: "DSQ"})
    )
    assert directory_inbox.get_column("finish") == {1: 1, 2: 2, 3: 3}
    assert directory_inbox.get_column("official_finish") == {1: None, 2: 1, 3: 2}
    assert directory_inbox.get_column("win_return")[1] is None


def test_a_changed_value_clears_what_depended_on_it(inbox):
    conditions = {"surface": "turf", "course": "inner turf", "going": "firm"}
    first = format_result(3, jockey="Ada", finish_seconds=70, win_return={1: 4.5}, **conditions)
    second = format_race({1: 2, 2: 1}, horse={1: "HORSE 1", 2: "Reserve"}, surface="dirt", going="unsettled")
    inbox.load_files(first=first, second=second)
    assert inbox.get_column("jockey") == {1: "Ada", 2: None, 3: "Ada"}
    assert inbox.get_column("finish_seconds") == {1: None, 2: None, 3: 70}
    assert inbox.get_column("win_return")[1] is None
    assert inbox.get_race()["course"] == "dirt"
    assert inbox.get_race()[["softness"]].isna().all()


def test_another_circuits_race_with_the_same_id_is_rejected(inbox):
    inbox.load_files(britain=format_result(3, circuit="Britain"))
    assert (
        inbox.load_files(perth=format_race({1: 2, 2: 1}, circuit="Australia", horse={1: "Gum", 2: "Pan"}))
        == 1
    )
    assert "Give one of the two tracks another code" in inbox.output
    assert inbox.get_column("horse") == {1: "Horse 1", 2: "Horse 2", 3: "Horse 3"}
    assert inbox.load_files(renamed=format_result(3, circuit="Ireland")) == 0
    assert inbox.get_race()["circuit"] == "Britain"


def test_a_race_keeps_the_circuit_that_it_was_first_given(inbox):
    inbox.load_files(flat=format_result(3, circuit="Flat") + format_result(3, date="2024-05-19", circuit=""))
    inbox.load_files(
        **{f"jumps{day}": format_result(3, date=f"2024-01-1{day}", circuit="Jumps") for day in range(3)}
    )
    assert inbox.get_race(NEXT_DAY_RACE)["circuit"] == "Flat"


@pytest.mark.parametrize(
    "text",
    [
        "<html><body>401 Unauthorized</body></html>",
        format_result(3, date="2024-05-19") + "Oak,2024-05-19,1,1,2,1200,X\n",
    ],
    ids=["ignored", "contradictory"],
)
def test_a_dead_feed_fails_and_does_not_move_the_update_time(inbox, text):
    inbox.load_files(good=format_result(3))
    updated = inbox.cache.load_latest().updated
    assert inbox.load_files(bad=text) == 1
    assert inbox.cache.load_latest().updated == updated
    inbox.load_files(next_day=format_result(3, date="2024-05-20"))
    assert inbox.cache.load_latest().updated > updated


def test_a_damaged_files_day_is_listed_until_another_file_has_it(inbox):
    inbox.load_files(good=format_result(3), today=format_result(3, date="2024-05-19")[:-18])
    inbox.load_files(today=format_result(3, date="2024-05-20"))
    assert inbox.list_problems() == [("inbox/today", "2024-05-19")]
    inbox.load_files(resent=format_result(3, date="2024-05-19"))
    assert inbox.list_problems() == []


def test_an_empty_inbox_gets_a_notice(inbox):
    inbox.load_files(good=format_result(3))
    (inbox.directory / "good").unlink()
    assert (inbox.load_files(), "has no files" in inbox.output) == (0, True)


def test_a_store_that_has_vanished_is_an_error_until_it_is_restored(directory_inbox, tmp_path, monkeypatch):
    monkeypatch.setenv("HORACE_STORE", str(tmp_path / "store"))
    directory_inbox.load_files(first=format_result(3))
    (tmp_path / "store").rename(tmp_path / "backup")
    assert directory_inbox.load_files(second=format_result(3, date="2024-05-19")) == 2
    assert "has lost its snapshots" in directory_inbox.output
    assert not (tmp_path / "store").exists()

    monkeypatch.setenv("HORACE_STORE", str(tmp_path / "backup"))
    assert directory_inbox.run_command("publish", tmp_path / "store") == 2
    assert directory_inbox.run_command("publish", tmp_path / "store", "--restore") == 0
    assert ingest.load_race_ids(
        Cache(directory_inbox.cache.directory, str(tmp_path / "store")).load_latest()
    ) == {RACE}


def test_verify_fails_on_an_empty_cache(directory_inbox):
    assert directory_inbox.run_command("verify") == 2


@pytest.mark.parametrize("rival_name", ["amended", "results"])
def test_a_retried_job_does_not_override_a_later_load(directory_inbox, tmp_path, rival_name):
    directory_inbox.write_files(results=format_result(3))
    cache = directory_inbox.cache
    slow_run = ingest.read_inputs(
        [directory_inbox.location], ingest.ReadOptions(), tmp_path / "s", cache.load_latest()
    )
    directory_inbox.write_files(**{rival_name: format_race({1: 2, 2: 1, 3: 3})})
    directory_inbox.run_command("precompute", directory_inbox.directory / rival_name)
    job.update_snapshot(cache, lambda builder: ingest.merge_files(builder, slow_run))
    assert directory_inbox.get_column("finish") == {1: 2, 2: 1, 3: 3}


def test_an_undo_of_a_damaged_snapshot_still_works(directory_inbox):
    directory_inbox.load_files(first=format_result(3))
    directory_inbox.load_files(second=format_result(3, date="2024-05-19"))
    directory_inbox.cache.disk_backend.write_bytes("snapshots/2", b"{")
    assert ingest.load_race_ids(maintenance.restore_snapshot(directory_inbox.cache)[1]) == {RACE}
