"""What the latest snapshot knows of a live race: its card, course, models and par."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from horace.core.domain.race import Race, build_races
from horace.core.domain.results import compute_market_probability
from horace.core.domain.schemas import RACES
from horace.core.errors import RaceError
from horace.core.form.pace import summarize_section_times
from horace.core.form.standard_times import MIN_COURSE_RACES
from horace.core.models.fold_models import FoldModels
from horace.core.models.folds import assign_fold
from horace.core.models.model_store import load_fold_models
from horace.core.queries import forecasts, pace
from horace.core.queries.race_filter import RaceFilter
from horace.core.queries.repository import SnapshotRepository
from horace.core.snapshot import datasets
from horace.core.tracking.course import Course
from horace.precompute.ingest.circuits import OTHER_CIRCUIT
from horace.precompute.ingest.track_aliases import find_second_codes
from horace.precompute.live.messages import RaceDescription
from horace.precompute.pipeline.courses import load_courses
from horace.precompute.pipeline.reference_courses import load_feature_course
from horace.precompute.pipeline.starter_model import load_starter_model

TIER = "tracking"
PAR_DISTANCE_TOLERANCE = 0.01  # as a fraction: rail moves change a feed's distance by less

_RUNNER_TYPES = dict.fromkeys(["horse", "jockey", "entry"], "str") | dict.fromkeys(
    ["weight_kg", "draw", "odds", "forecast_probability"], "float"
)


@dataclass(frozen=True)
class RaceCard:
    race_row: dict[str, Any]  # every column of the standard `races` table, with NaN for unknown
    runners: dict[
        str, dict[str, Any]
    ]  # the columns of _RUNNER_TYPES, by program number. Empty without a card

    def list_runners(self, program_numbers: list[str]) -> list[dict[str, Any]]:
        """Return the card's runners and those of `program_numbers`, in the order of the program."""
        numbers = sorted({*program_numbers, *self.runners}, key=_get_program_order)
        unknown = dict.fromkeys(_RUNNER_TYPES, np.nan)
        return [{"program_number": number} | self.runners.get(number, unknown) for number in numbers]

    def build_race(self, runners: list[dict[str, Any]], **race_columns: float) -> Race:
        """Return the `Race` of `runners`, from `list_runners`, with `race_columns` in place of the card's."""
        starts = pd.DataFrame(runners).astype(_RUNNER_TYPES).assign(race_id=self.race_row["race_id"])
        starts["market_probability"] = compute_market_probability(starts)
        starts["forecast_probability"] = starts["forecast_probability"].where(
            starts["market_probability"].isna().all() & starts["forecast_probability"].notna()
        )
        return next(build_races(pd.DataFrame([self.race_row | race_columns]), starts))


def find_stored_race(repository: SnapshotRepository, race_id: str) -> dict[str, Any]:
    """Return the race's row of the `races` dataset, or {} if no circuit has it."""
    for circuit in repository.list_circuits():
        races = repository.load_races(circuit)
        if len(matches := races[races["race_id"] == race_id]):
            return matches.iloc[0].to_dict()
    return {}


def resolve_track_code(repository: SnapshotRepository, description: RaceDescription) -> RaceDescription:
    """Use the code under which the job will store the race, if its track is stored under another."""
    row = description.race_row
    track = find_second_codes(repository.snapshot, pd.Series([row["race_id"]])).get(
        row["track"], row["track"]
    )
    race_id = track + row["race_id"].removeprefix(row["track"])
    return replace(description, race_row=row | {"track": track, "race_id": race_id})


def load_race_card(repository: SnapshotRepository, description: RaceDescription) -> RaceCard:
    race_id = description.race_row["race_id"]
    stored_row = find_stored_race(repository, race_id)
    known_values = {
        name: value.item() if isinstance(value, np.generic) else value
        for row in (description.race_row, stored_row)
        for name, value in row.items()
        if pd.notna(value)
    }
    race_row = {name: known_values.get(name, np.nan) for name in RACES.columns}
    race_row["circuit"] = circuit = (
        known_values.get("circuit")
        or known_values.get("usual_circuit")
        or _find_track_circuit(repository, race_row["track"])
    )
    race_row["course"] = known_values.get("course", race_row["surface"])
    starts = pd.DataFrame(columns=["program_number"]) if description.starts is None else description.starts
    probabilities = pd.Series(dtype=float)
    if stored_row and len(rides := repository.load_rides_where(circuit, "race_id", race_id)):
        starts = rides.assign(draw=rides["draw"].mask(rides["draw_inferred"]))
        if datasets.FORECAST_RUNNERS.list_partitions(repository.snapshot, circuit):
            forecast = forecasts.load_race_forecast(repository, circuit, race_id)
            probabilities = forecast.set_index("program_number")["win_probability"]
    runners = starts.set_index("program_number").assign(forecast_probability=probabilities)
    return RaceCard(
        race_row,
        runners.reindex(starts["program_number"], columns=list(_RUNNER_TYPES))
        .astype(_RUNNER_TYPES)
        .to_dict("index"),
    )


def load_course(
    repository: SnapshotRepository, circuit: str, race: Race, positions: pd.DataFrame
) -> Course | None:
    """Return the course that the job would use: another race's, or else this race's own if it is stored."""
    course = None
    with suppress(RaceError):
        course = load_feature_course(repository.snapshot, circuit, race, positions)
    if course is None and datasets.COURSES.has_partition(repository.snapshot, circuit, race.date):
        course = load_courses(repository.snapshot, circuit, race.date).get(race.race_id)
    return course


def load_models(repository: SnapshotRepository, circuit: str, date: str) -> tuple[FoldModels, bool]:
    """Return the models that the job would score `date` with, and whether they are the starter model."""
    snapshot = repository.snapshot
    metadata = datasets.MODEL_METADATA.read_json(snapshot, circuit, TIER)
    if metadata is None:
        return load_starter_model(TIER).models, True
    return load_fold_models(snapshot, circuit, TIER, assign_fold(date)), metadata["kind"] == "starter"


def load_par(repository: SnapshotRepository, race_row: dict[str, Any], distance_m: float) -> dict[str, Any]:
    """Return the leader's median `seconds` at each call's `metres_to_go` over `races` races, or {}."""
    circuit = race_row["circuit"]
    if circuit not in repository.list_circuits():
        return {}
    course = race_row["course"] if pd.notna(race_row["course"]) else ""
    courses = pace.load_course_distances(repository, circuit)
    courses = courses[courses["course_name"] == f"{race_row['track']} {course}".strip()]
    errors = (courses["distance_m"] / distance_m - 1).abs()
    if not errors.min() <= PAR_DISTANCE_TOLERANCE:
        return {}
    key = courses["course_distance"][errors.idxmin()]
    _, _, sections = pace.load_course_distance(repository, circuit, RaceFilter(), key)
    if sections.empty or (race_count := sections["race_id"].nunique()) < MIN_COURSE_RACES:
        return {}
    calls = summarize_section_times(sections).sort_values("runs").drop_duplicates("metres_to_go", keep="last")
    calls = calls.sort_values("metres_to_go", ascending=False)
    return {
        "races": race_count,
        "metres_to_go": calls["metres_to_go"].tolist(),
        "seconds": calls["par"].tolist(),
    }


def _find_track_circuit(repository: SnapshotRepository, track: str) -> str:
    counts = {
        name: (repository.load_races(name)["track"] == track).sum() for name in repository.list_circuits()
    }
    return max(counts, key=counts.__getitem__) if any(counts.values()) else OTHER_CIRCUIT


def _get_program_order(program_number: str) -> tuple[int, str]:
    return int("".join(filter(str.isdecimal, program_number)) or 0), program_number
