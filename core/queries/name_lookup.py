"""Find the stored name for another spelling of it, so that a profile's URL outlives a change of spelling."""

from collections.abc import Mapping

from horace.core.domain.notation.names import normalize_name, split_claim, split_country
from horace.core.queries.repository import SnapshotRepository, cached_query
from horace.core.queries.search import NAME_COLUMNS


def resolve_names(repository: SnapshotRepository, parameters: Mapping[str, str]) -> dict[str, str]:
    """Return `parameters` with each horse, jockey or trainer under its stored name, if it has one."""
    return {
        column: _resolve_name(repository, column, value) if column in NAME_COLUMNS else value
        for column, value in parameters.items()
    }


def _resolve_name(repository: SnapshotRepository, column: str, name: str) -> str:
    circuits = repository.list_circuits()
    if any(repository.has_name(circuit, column, name) for circuit in circuits):
        return name
    bare_name = split_country(name)[0] if column == "horse" else split_claim(name)[0]
    matches = (
        _index_names(repository, circuit, column).get(normalize_name(spelling))
        for spelling in (name, bare_name)
        for circuit in circuits
    )
    return next(filter(None, matches), name)


@cached_query
def _index_names(repository: SnapshotRepository, circuit: str, column: str) -> dict[str, str]:
    names = repository.load_rides(circuit, [column])[column].dropna().unique().tolist()
    bare_names = {normalize_name(split_country(name)[0]): name for name in names}
    return bare_names | {normalize_name(name): name for name in names}
