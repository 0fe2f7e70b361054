"""Which circuit a race belongs to. It keeps the first that it is given, and is never merged across two."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace

import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.domain.notation.names import normalize_name
from horace.core.snapshot import Snapshot
from horace.precompute.ingest.input_tables import concat_rows, ensure_columns, load_input_table
from horace.precompute.ingest.records import Records
from horace.precompute.parsing.names import normalize_horse_names

OTHER_CIRCUIT = "Other"
_RACE_COLUMNS = ["track", "circuit", "usual_circuit"]


@dataclass(frozen=True)
class CircuitConflict:
    """File number `sequence` gives `race_id` a `circuit` other than its `stored_circuit`."""

    sequence: int
    race_id: str
    circuit: str
    stored_circuit: str
    is_other_race: bool  # no runner is common to both, so the file's records are rejected


def resolve_circuits(
    snapshot: Snapshot, records: Records, is_applied: pd.Series
) -> tuple[Records, list[CircuitConflict]]:
    """The records in `is_applied`, with a `default_circuit` for new races that name none, and the conflicts.

    Files are taken in order, so the outcome does not depend on how they are grouped into runs.
    """
    index = records.index[is_applied & (records.index["table"] == "races")]
    if index.empty:
        return records.select_where(is_applied), []
    offered = index.reset_index().merge(ensure_columns(records.rows["races"], _RACE_COLUMNS), on="hash")
    stored = ensure_columns(load_input_table(snapshot, "races", columns=_RACE_COLUMNS), _RACE_COLUMNS)
    stored["stored_circuit"] = stored["circuit"].fillna(stored["usual_circuit"])
    offered_again = stored[is_in(stored["race_id"], offered["race_id"])].set_index("race_id")
    explicit = offered_again["circuit"].dropna().to_dict()
    tally = _CircuitTally(
        offered_again["stored_circuit"].to_dict(), stored.groupby(["track", "stored_circuit"]).size()
    )

    defaults, conflicts = {}, []
    # A file's races that name a circuit come first, so that its other races can join them.
    offered["has_no_circuit"] = offered["circuit"].isna() & offered["usual_circuit"].isna()
    for race in offered.sort_values(["sequence", "has_no_circuit"]).itertuples():
        stored_circuit = explicit.get(race.race_id)
        if isinstance(race.circuit, str) and stored_circuit is None:
            explicit[race.race_id] = race.circuit
            tally.assign_race(race.race_id, race.track, race.circuit)
        elif isinstance(race.circuit, str) and stored_circuit is not None:
            if normalize_name(race.circuit) != normalize_name(stored_circuit):
                is_other_race = _has_other_runners(snapshot, records, race.sequence, race.race_id, race.date)
                conflicts.append(
                    CircuitConflict(race.sequence, race.race_id, race.circuit, stored_circuit, is_other_race)
                )
        elif stored_circuit is None and isinstance(race.usual_circuit, str):
            tally.assign_race(race.race_id, race.track, race.usual_circuit)
        elif race.race_id not in tally.circuits:
            defaults[race.index] = tally.get_default(race.track)
            tally.assign_race(race.race_id, race.track, defaults[race.index])
    default_circuits = pd.Series(defaults, records.index.index, "str")
    index = records.index.assign(default_circuit=default_circuits)
    return replace(records, index=index).select_where(is_applied), conflicts


class _CircuitTally:
    """How many races each track has in each circuit."""

    def __init__(self, circuits: dict[str, str], race_counts: pd.Series) -> None:
        """`circuits` has the stored races that may move, by id. `race_counts` is by track and circuit."""
        self.circuits = circuits
        self._counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (track, circuit), count in race_counts.to_dict().items():
            self._counts[track][circuit] = count

    def assign_race(self, race_id: str, track: str, circuit: str) -> None:
        if race_id in self.circuits:
            self._counts[track][self.circuits[race_id]] -= 1
        self.circuits[race_id] = circuit
        self._counts[track][circuit] += 1

    def get_default(self, track: str) -> str:
        counts = {name: count for name, count in (+self._counts[track]).items() if name != OTHER_CIRCUIT}
        return min(counts, key=lambda name: (-counts[name], name), default=OTHER_CIRCUIT)


def _has_other_runners(snapshot: Snapshot, records: Records, sequence: int, race_id: str, date: str) -> bool:
    """Whether file `sequence` shares no horse with the stored race, or no jockey if horses are unnamed."""
    own = records.select_where(records.index["subject"] == race_id)
    stored = load_input_table(snapshot, "starts", date[:4])
    earlier = own.select_where(own.index["sequence"] < sequence).get_rows("starts")
    before = concat_rows([stored[stored["race_id"] == race_id], earlier], ["race_id"])
    incoming = own.select_where(own.index["sequence"] == sequence).get_rows("starts")
    for column in ("horse", "jockey"):
        old_names, new_names = (
            set(normalize_horse_names(ensure_columns(rows, [column])[column]).dropna())
            for rows in (before, incoming)
        )
        if old_names and new_names:
            return old_names.isdisjoint(new_names)
    return not before.empty
