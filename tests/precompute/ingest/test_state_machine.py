"""Random histories of an inbox, compared with a reference model that shares no code with the ingest log."""

import copy
import os
import random
import shutil

import pytest

from horace.core.snapshot import Cache, maintenance
from horace.precompute import ingest, job
from horace.precompute.ingest.input_tables import load_input_table
from horace.precompute.pipeline import orchestration
from horace.precompute.publish import publish_snapshot

DATES = ("2024-05-18", "2024-06-01", "2025-01-04")
COLUMNS = ("finish", "horse", "jockey", "finish_seconds")
HEADER = f"track,date,race_number,distance_m,program_number,{','.join(COLUMNS)}\n"
STEP_COUNT = 14


def has_result(runner):
    return runner.get("finish") not in (None, "SCR")


class ReferenceModel:
    """The loading rules on dictionaries: `races[date][number][column]`."""

    def __init__(self):
        self.races, self.settled_dates, self.last_records, self.seen_records = {}, set(), {}, []

    def load_file(self, name, records):
        for date, record in records.items():
            last_record = self.last_records.get((name, date))
            if record != last_record if last_record else (date, record) not in self.seen_records:
                self.apply_record(date, record)
            self.last_records[name, date] = record
            self.seen_records.append((date, record))

    def apply_record(self, date, record):
        runners = self.races.setdefault(date, {})
        starter_count = sum(row.get("finish") != "SCR" for row in record.values())
        places = [row["finish"] for row in record.values() if isinstance(row.get("finish"), int)]
        is_complete = starter_count >= max([5, *places])
        is_result = any(map(has_result, record.values()))
        is_late = date in self.settled_dates and not is_result
        if is_complete and not is_late:
            for number in [number for number in runners if number not in record]:
                if "finish" not in runners[number]:
                    del runners[number]
        for number, row in record.items():
            self.apply_row(runners, number, row, is_late and "finish" not in row, is_complete)
        if is_complete and is_result:
            self.settled_dates.add(date)

    @staticmethod
    def apply_row(runners, number, row, is_late, is_complete):
        stored = runners.get(number, {})
        is_other_horse = "horse" in row and stored.get("horse", row["horse"]) != row["horse"]
        if is_late and (number not in runners or (is_complete and is_other_horse)):
            return
        if is_late and is_complete:
            runners[number] = row | stored
            return
        if is_other_horse:
            stored = {}
        if "finish" in row and row["finish"] != stored.get("finish"):
            stored = {column: value for column, value in stored.items() if column != "finish_seconds"}
        runners[number] = stored | row

    def list_starts(self):
        return sorted(
            (f"OAK-{date}-1", str(number), *(None if row.get(c) == "DNF" else row.get(c) for c in COLUMNS))
            for date, runners in self.races.items()
            for number, row in runners.items()
            if row.get("finish") != "SCR"
        )


def generate_record(rng):
    kind = rng.choice(["card", "change", "scratching", "partial result", "result", "result"])
    size = rng.randint(5, 7) if kind in ("card", "result") else rng.randint(1, 3)
    record = {}
    for place, number in enumerate(rng.sample(range(1, 8), size), 1):
        row = {"horse": f"Horse {number}{rng.choice('AAAAB')}", "jockey": f"Jockey {rng.randint(1, 3)}"}
        row = {column: value for column, value in row.items() if rng.random() < 0.8}
        if kind == "scratching":
            row["finish"] = "SCR"
        elif kind.endswith("result"):
            row["finish"] = "DNF" if rng.random() < 0.1 else place
            if row["finish"] == place and rng.random() < 0.5:
                row["finish_seconds"] = 70 + place
        record[number] = row
    return record


def list_stored_starts(cache):
    starts = load_input_table(cache.load_latest(), "starts").reindex(
        columns=["race_id", "program_number", *COLUMNS]
    )
    return sorted(starts.astype(object).where(starts.notna(), None).itertuples(index=False, name=None))


class InboxMachine:
    def __init__(self, directory, seed):
        self.rng, self.directory, self.inbox = random.Random(seed), directory, directory / "inbox"
        self.inbox.mkdir()
        self.cache, self.model = Cache(directory / "cache"), ReferenceModel()
        self.files, self.clock, self.states, self.old_cache = {}, 0, {}, None

    def write_file(self, name, records):
        self.clock += 10
        self.files.pop(name, None)
        self.files[name] = records  # in order of modification
        lines = [
            f"Oak,{date},1,1200,{number},{','.join(str(row.get(column, '')) for column in COLUMNS)}\n"
            for date, record in records.items()
            for number, row in record.items()
        ]
        (self.inbox / name).write_text(HEADER + "".join(lines))
        os.utime(self.inbox / name, (self.clock, self.clock))

    def add_file(self):
        dates = self.rng.sample(DATES, self.rng.randint(1, 2))
        self.write_file(f"{self.rng.random():.6f}.csv", {date: generate_record(self.rng) for date in dates})

    def edit_file(self):
        name = self.rng.choice(sorted(self.files))
        self.write_file(name, self.files[name] | {self.rng.choice(DATES): generate_record(self.rng)})

    def move_file(self):
        name = self.rng.choice(sorted(self.files))
        (self.inbox / name).unlink()
        self.write_file(f"{self.rng.random():.6f}.csv", self.files.pop(name))

    def load_inbox(self):
        job.run_precompute(self.cache, [self.inbox])
        for name, records in self.files.items():
            self.model.load_file(name, records)

    def forget_race(self):
        if self.model.races:
            date = self.rng.choice(sorted(self.model.races))
            job.forget_races(self.cache, [f"OAK-{date}-1"])
            del self.model.races[date]
            self.model.settled_dates.discard(date)

    def undo(self):
        number = self.rng.choice(sorted(self.states))
        maintenance.restore_snapshot(self.cache, number)
        self.model.races, self.model.settled_dates = copy.deepcopy(self.states[number])

    def publish_old_cache(self):
        if self.old_cache:
            publish_snapshot(self.old_cache, self.cache)
        self.old_cache = Cache(
            shutil.copytree(self.cache.directory, self.directory / f"old-{self.rng.random()}")
        )

    def check_state(self):
        assert list_stored_starts(self.cache) == self.model.list_starts()
        self.states[self.cache.load_latest().number] = copy.deepcopy(
            (self.model.races, self.model.settled_dates)
        )


@pytest.fixture(autouse=True)
def _skip_derivation(monkeypatch):
    monkeypatch.setattr(orchestration, "derive_datasets", lambda *arguments, **keywords: None)


@pytest.mark.parametrize("seed", range(int(os.environ.get("HORACE_TEST_SEEDS", 4))))
def test_any_history_matches_the_reference_model(tmp_path, seed):
    machine = InboxMachine(tmp_path, seed)
    machine.add_file()
    machine.load_inbox()
    machine.check_state()
    file_actions = [machine.add_file, machine.add_file, machine.edit_file, machine.move_file]
    for _ in range(STEP_COUNT):
        for action in machine.rng.choices(file_actions, k=machine.rng.randint(1, 2)):
            action()
        commands = [machine.load_inbox, machine.forget_race, machine.undo, machine.publish_old_cache]
        machine.rng.choices(commands, weights=[5, 1, 1, 1.5])[0]()
        machine.check_state()


@pytest.mark.parametrize("seed", range(2))
def test_one_run_equals_many_runs_and_many_publications(tmp_path, seed):
    machine, store = InboxMachine(tmp_path, seed), Cache(tmp_path / "store")
    (tmp_path / "other.csv").write_text(f"{HEADER}Elm,2020-01-01,1,1200,1,1,,,\n")
    job.run_precompute(store, [tmp_path / "other.csv"])  # so that publishing must merge, and cannot copy
    for step in range(9):
        machine.add_file()
        machine.load_inbox()
        if step % 4 == 0:
            publish_snapshot(machine.cache, store)
    job.forget_races(store, ["ELM-2020-01-01-1"])
    single_run = job.run_precompute(Cache(tmp_path / "single"), [machine.inbox])[1].snapshot
    expected = machine.cache.load_latest().select_blobs("input")
    assert single_run.select_blobs("input") == store.load_latest().select_blobs("input") == expected
    assert len(ingest.load_race_ids(single_run)) == len(machine.model.races)
