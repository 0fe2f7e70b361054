"""What the job stores for results with faults, statuses and several spellings."""

from horace.cli.status import format_status_lines
from horace.core.api import read_table
from horace.core.queries.ingest_log import load_ingest_issues
from horace.core.queries.name_lookup import resolve_names
from horace.core.queries.repository import SnapshotRepository
from horace.precompute import job
from tests.precompute.ingest.result_rows import RACE, build_results, list_values


def test_problems_statuses_and_ids_reach_the_exports(harness):
    results = build_results(
        race_number=[1, 1, 1, 1, 2, 2],
        finish=[1, 2, 40, "DSQ", "VOID", "VOID"],
        horse=["Echo (IRE)", "Lark", "Tide", "Wren", "Fern", "Gale"],
        horse_id=list("ABCDEF"),
        jockey=["José Ruiz (5)", *"VWXYZ"],
    )
    snapshot = job.run_precompute(harness.cache, harness.write_files(results=results))[1].snapshot
    rides, races = read_table(snapshot, "rides"), read_table(snapshot, "races")
    problem = "runner 3 has place 40 of 4, which is read as a non-finisher"
    assert list_values(rides, "status") == [None, None, "did not finish", "disqualified", "void", "void"]
    assert rides["horse_id"].tolist() == list("ABCDEF")
    assert list_values(races, "problem") == [problem, None]
    assert races["result_source"].tolist() == ["official", "official"]
    assert f"  {RACE}: {problem}" in format_status_lines(snapshot)

    repository = SnapshotRepository(snapshot)
    assert load_ingest_issues(repository)["kind"].tolist() == ["implausible"]
    old_names = {"horse": "echo", "jockey": "Jose Ruiz (3)", "trainer": "Nobody"}
    assert list(resolve_names(repository, old_names).values()) == ["Echo (IRE)", "José Ruiz", "Nobody"]
