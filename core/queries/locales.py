"""A circuit's country and its tracks' full names, which decide how pages write odds, units and tracks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from horace.core.domain.tracks import TRACKS_BY_CODE
from horace.core.queries.repository import SnapshotRepository, cached_query


@dataclass(frozen=True)
class Locale:
    country: str = ""  # empty if it is unknown
    track_names: Mapping[str, str] = field(default_factory=dict)  # by code, where a name is known


@cached_query
def load_locale(repository: SnapshotRepository, circuit: str) -> Locale:
    """The stored `country` and `track_name` come first, and then those of the known tracks."""
    if not circuit:
        return Locale()
    races = repository.load_races(circuit).reindex(columns=["track", "track_name", "country"]).astype("str")
    known_tracks = {code: TRACKS_BY_CODE[code] for code in races["track"].unique() if code in TRACKS_BY_CODE}
    countries = races["country"].fillna(_map_codes(races, {c: t.country for c, t in known_tracks.items()}))
    names = races["track_name"].fillna(_map_codes(races, {c: t.name for c, t in known_tracks.items()}))
    is_country_known = countries.count() > len(races) / 2
    return Locale(
        countries.mode()[0] if is_country_known else "",
        names.groupby(races["track"]).last().dropna().to_dict(),
    )


def _map_codes(races: pd.DataFrame, values_by_code: Mapping[str, str]) -> pd.Series:
    return races["track"].map(values_by_code).astype("str")
