"""The suggestions of the top bar's search box, which assets/shell/site_search.js draws."""

from typing import Any

from flask import request

from horace.core.domain.records import list_records
from horace.core.queries.repository import SnapshotRepository
from horace.core.queries.search import find_names, load_race_list, load_track_names, parse_query
from horace.dashboard.components import formatters, race_labels, urls
from horace.dashboard.server.snapshot_provider import get_request_repository

SUGGESTIONS_PATH = "/api/search"
MAX_SUGGESTIONS = 8
MAX_RACE_SUGGESTIONS = 4  # of races, or of race days


def serve_suggestions() -> list[dict[str, str]]:
    return list_suggestions(
        get_request_repository(), request.args.get("circuit", ""), request.args.get("q", "")
    )


def list_suggestions(
    repository: SnapshotRepository, current_circuit: str, query: str
) -> list[dict[str, str]]:
    """Return the `label`, `kind` and `url` of the best matches in every circuit, `current_circuit` first."""
    suggestions: list[dict[str, str]] = []
    for circuit in sorted(repository.list_circuits(), key=lambda circuit: circuit != current_circuit):
        names = find_names(repository, circuit, query).head(MAX_SUGGESTIONS)
        matches = _list_race_matches(repository, circuit, query) + [
            (row["name"], row["kind"], urls.build_profile_url(row["kind"], row["name"], circuit))
            for row in list_records(names)
        ]
        suffix = "" if circuit == current_circuit else f" · {circuit}"
        suggestions += [{"label": label, "kind": kind + suffix, "url": url} for label, kind, url in matches]
        if len(suggestions) >= MAX_SUGGESTIONS:
            break
    return suggestions[:MAX_SUGGESTIONS]


def _list_race_matches(repository: SnapshotRepository, circuit: str, query: str) -> list[tuple[Any, ...]]:
    """Return the label, kind and URL of the latest races, race days or tracks that `query` identifies."""
    terms, track_names = parse_query(repository, circuit, query), load_track_names(repository, circuit)
    if not terms or terms.other_terms:
        return []
    races = terms.select_races(load_race_list(repository, circuit))
    if terms.number is not None:
        return [
            (
                f"{race_labels.format_race_title(race)}, {formatters.format_date(race['date'])}",
                "race",
                urls.build_race_url(race["race_id"]),
            )
            for race in list_records(races.head(MAX_RACE_SUGGESTIONS))
        ]
    if terms.date_pattern:
        days = races[["track", "date"]].drop_duplicates().head(MAX_RACE_SUGGESTIONS)
        return [
            (
                f"{track_names[track]}, {formatters.format_date(date)}",
                "race day",
                urls.build_card_url(track, date, circuit),
            )
            for track, date in days.to_numpy().tolist()
        ]
    return [
        (track_names[track], "track", urls.build_url("/", circuit, track=track)) for track in terms.tracks
    ]
