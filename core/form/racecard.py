"""The columns of a racecard that summarise each runner's earlier runs, and the shape of its pace map."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any

import pandas as pd

from horace.core.domain.records import list_records

FORM_STRING_RUNS = 6
FIGURE_COUNT = 3
DISTANCE_TOLERANCE_M = 25  # Britain's rail movements change a distance by a few yards
LAST_RUN_COLUMNS = [
    *("race_id", "program_number", "date", "track", "number", "jockey", "place", "runners", "finished"),
    *("comment", "tier"),
]
_SUMMARY_INPUTS = ["horse", "course", "distance_m", "figure", "win_share", "placed"]

# A runner has lone speed if it is more likely to lead than all of its rivals together.
LONE_SPEED_PROBABILITY = 0.5
# The lead is contested if two runners are each expected in the first third of the field.
CONTENDER_EARLY_POSITION = 1 / 3
CONTENDER_PROBABILITY_RATIO = 0.5  # a contender has at least this fraction of the likeliest leader's chance


class PaceShape(Enum):
    LONE_SPEED = auto()
    CONTESTED = auto()
    OPEN = auto()


def format_form_string(runs: Sequence[Mapping[str, Any]]) -> str:
    """The latest places of `runs`, oldest first: 0 is tenth or worse, P a non-finisher, and ? unknown."""

    def format_run(run: Mapping[str, Any]) -> str:
        if run["finished"] is False:
            return "P"
        return "?" if pd.isna(run["place"]) else str(int(run["place"])) if run["place"] < 10 else "0"

    return "".join(map(format_run, runs[-FORM_STRING_RUNS:]))


def summarize_form(runners: pd.DataFrame, runs: pd.DataFrame) -> pd.DataFrame:
    """Add the form columns to `runners`, from their earlier `runs`, which are oldest first.

    `figures` is a list, latest last. `course_distance_` counts runs over today's track, course and distance.
    Each of `LAST_RUN_COLUMNS` is added with the prefix `last_run_`.
    """
    runs_by_horse = defaultdict(list)
    columns = dict.fromkeys([*LAST_RUN_COLUMNS, *_SUMMARY_INPUTS])
    for run in list_records(runs[[name for name in columns if name in runs]]):
        runs_by_horse[run["horse"]].append(run)
    rows = [_summarize_runs(runner, runs_by_horse[runner["horse"]]) for runner in list_records(runners)]
    return runners.join(pd.DataFrame(rows, runners.index))


def _summarize_runs(runner: Mapping[Any, Any], runs: list[Any]) -> dict[str, Any]:
    course_runs = [
        run
        for run in runs
        if run["track"] == runner["track"]
        and str(run["course"]) == str(runner["course"])  # two nulls are equal
        and abs(run["distance_m"] - runner["distance_m"]) <= DISTANCE_TOLERANCE_M
    ]
    last_run = runs[-1] if runs else {}
    jockeys = [runner["jockey"], last_run.get("jockey")]
    return {
        "run_count": len(runs),
        "form": format_form_string(runs),
        "figures": [run["figure"] for run in runs[-FIGURE_COUNT:]],
        "course_distance_runs": len(course_runs),
        "course_distance_wins": sum(run["win_share"] > 0 for run in course_runs),
        "course_distance_places": sum(run["placed"] == 1 for run in course_runs),
        "is_jockey_changed": all(map(pd.notna, jockeys)) and jockeys[0] != jockeys[1],
        **{f"last_run_{column}": last_run.get(column) for column in LAST_RUN_COLUMNS},
    }


def classify_pace_shape(pace_map: pd.DataFrame) -> tuple[PaceShape, pd.DataFrame]:
    """The shape, and the rows of the runners that it names, by descending `lead_probability`."""
    ranked = pace_map.sort_values("lead_probability", ascending=False, kind="stable")
    best_probability = ranked["lead_probability"].iloc[0]
    contenders = ranked[
        (ranked["expected_early_position"] <= CONTENDER_EARLY_POSITION)
        & (ranked["lead_probability"] >= CONTENDER_PROBABILITY_RATIO * best_probability)
    ]
    if len(contenders) > 1:
        # A runner with a wide spread can be likelier to lead than a contender, and is named too.
        return PaceShape.CONTESTED, ranked[ranked["lead_probability"] >= contenders["lead_probability"].min()]
    return PaceShape.LONE_SPEED if best_probability > LONE_SPEED_PROBABILITY else PaceShape.OPEN, ranked.head(
        1
    )
