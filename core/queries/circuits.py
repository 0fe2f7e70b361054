"""Finds the circuit that a URL refers to."""

from collections.abc import Mapping

import numpy as np

from horace.core.queries.pace import load_course_distances
from horace.core.queries.repository import SnapshotRepository
from horace.core.queries.search import NAME_COLUMNS

# The criterion that each query parameter supplies.
_QUERY_CRITERIA = {"race": "race_id", "trip": "course_distance", "track": "track"} | {
    column: column for column in NAME_COLUMNS
}


def resolve_circuit(
    repository: SnapshotRepository, path_parameters: Mapping[str, str], query: Mapping[str, str]
) -> str:
    """Return the first circuit that has what the URL names, trying the query's `circuit` first.

    Path parameters are named after race or name columns. Other query parameters count only if there is no
    path parameter and no `circuit`. With no match, return the first circuit tried, or "".
    """
    requested = query.get("circuit")
    criteria = path_parameters
    if not criteria and not requested:
        criteria = {column: query[key] for key, column in _QUERY_CRITERIA.items() if key in query}
    candidates = sorted(repository.list_circuits(), key=lambda circuit: circuit != requested)
    matches = (circuit for circuit in candidates if _has_match(repository, circuit, criteria))
    return next(matches, candidates[0] if candidates else "")


def _has_match(repository: SnapshotRepository, circuit: str, criteria: Mapping[str, str]) -> bool:
    races = repository.load_races(circuit)
    mask = np.ones(len(races), bool)
    for column, value in criteria.items():
        if column in NAME_COLUMNS:
            return repository.has_name(circuit, column, value)
        if column == "course_distance":
            return bool((load_course_distances(repository, circuit)[column] == value).any())
        if column in races:
            mask &= (races[column] == value).to_numpy(bool, na_value=False)
    return bool(mask.any())
