import pytest

from horace.core.errors import InputError

RESULTS = """\
track,date,race_number,program_number,finish,horse_id,distance_m
Oak,2024-05-03,1,1,1,A001,1200
Oak,2024-05-03,1,2,2,B002,1200
Oak,2024-05-03,1,3,3,C003,1200
"""


def test_a_finding_counts_for_two_days_and_only_listed_horses_are_compared(harness):
    harness.load_files(findings="horse_code,date\nA001,2024-05-05\nb002,2024-05-06\n", results=RESULTS)
    assert harness.get_start_values("vet_finding", "OAK-2024-05-03-1") == {"1": 1, "2": 0, "3": None}


def test_a_wider_table_with_those_two_columns_is_not_findings(harness):
    with pytest.raises(InputError, match="not a kind of file"):
        harness.load_files(trackwork="horse_code,date,gear,work,ground\nA001,2024-05-05,B,trot,sand\n")
