"""Apply the stored aliases to the names of horses, jockeys and trainers."""

from collections.abc import Callable

import pandas as pd

from horace.core.domain.notation.names import normalize_name, split_country
from horace.core.snapshot import Snapshot
from horace.precompute.ingest.input_tables import ensure_columns, load_input_table
from horace.precompute.parsing.names import normalize_names
from horace.precompute.readers.aliases import ALIASES_TABLE, ANY_CIRCUIT


def load_aliases(snapshot: Snapshot) -> pd.DataFrame:
    return ensure_columns(load_input_table(snapshot, ALIASES_TABLE.name), ["name"])


def resolve_chains(aliases: pd.DataFrame, get_key: Callable[[str], str]) -> dict[str, str]:
    """Return the final name for each alias's key. A cycle resolves to its first name in sort order."""
    names = dict(zip(map(get_key, aliases["alias"]), aliases["name"], strict=True))
    final_names = {}
    for key, name in names.items():
        chain: list[str] = []
        while name not in chain:
            chain.append(name)
            name = names.get(get_key(name), name)
        final_names[key] = min(chain[chain.index(name) :])
    return final_names


def apply_name_aliases(uses: pd.DataFrame, aliases: pd.DataFrame) -> pd.Series:
    """Return the canonical `name` of each of `uses`, with each of `aliases` replaced by its name."""
    names = uses["name"].copy()
    for circuit, circuit_names in uses["name"].groupby(uses["circuit"]) if len(aliases) else ():
        is_in_circuit = normalize_names(aliases["circuit"]) == normalize_name(circuit)
        applicable = pd.concat([aliases[aliases["circuit"] == ANY_CIRCUIT], aliases[is_in_circuit]])
        names[circuit_names.index] = _replace_names(circuit_names, applicable)
    return names


def _replace_names(names: pd.Series, aliases: pd.DataFrame) -> pd.Series:
    keys = normalize_names(names)
    known_names = sorted(names.dropna().unique(), key=len, reverse=True)
    known_keys = {normalize_name(split_country(name)[0]): normalize_name(name) for name in known_names}
    known_keys |= {key: key for key in map(normalize_name, known_names)}

    def get_key(name: str) -> str:
        """A country suffix counts only where it separates two stored horses."""
        key = normalize_name(name)
        return known_keys.get(key) or known_keys.get(normalize_name(split_country(name)[0]), key)

    final_names = resolve_chains(aliases, get_key)
    spellings = {get_key(name): name for name in sorted(final_names.values())}
    spellings |= {key: spellings[get_key(name)] for key, name in final_names.items()}
    return keys.map(spellings).astype("str").fillna(names)
