"""Check each phrase of every stored comment against docs/trips.md: python -m benchmarks.comments CACHE

This module shares no code with `core/trip`. It reads the result, the published margins and the frames, and
recomputes every fact one runner at a time. It exits with status 1 if a phrase is false or unknown.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from math import inf, isnan, nan
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import pandas as pd

from horace.core.snapshot import Cache, Snapshot, datasets

LENGTH = 2.44
SECTIONAL_TOLERANCE = 1e-6  # lengths
TRACKING_TOLERANCE = 0.15  # lengths; this module's calls may be a frame from those of the comments
TURN_RADIANS_PER_M = 1 / 400


@dataclass
class Run:
    """One runner's facts. Gaps and losses are in lengths, and the leader's gap is minus its lead."""

    ride: Any
    tolerance: float
    runners: int
    early_runners: float = nan
    early: float = nan
    early_tie_count: int = 0  # rivals with the same stored metres to go, which are rounded to 1 cm
    early_gap: float = nan
    closing: float = nan
    closing_gap: float = nan
    late_gap: float = nan
    best: float = nan
    beaten: float = nan
    won_by: float = nan
    winner_count: int = 0
    losses: dict[str, float] = field(default_factory=dict)
    turn_paths: list[float] = field(default_factory=list)
    boxed_seconds: float = 0
    has_check: bool = False

    def is_within(self, lengths: float, low: float = -inf, high: float = inf) -> bool:
        return low - self.tolerance <= lengths <= high + self.tolerance

    @property
    def finish(self) -> float:
        return self.ride.finish

    @property
    def fraction_ahead_early(self) -> float:
        return round((self.early - 1) / (self.early_runners - 1), 3)

    @property
    def is_prominent(self) -> bool:
        return self.fraction_ahead_early <= 0.334 or (self.early <= 3 and self.fraction_ahead_early <= 0.5)

    @property
    def passed(self) -> float:
        return self.closing - self.finish

    @property
    def gained(self) -> float:
        return (0 if self.closing == 1 else self.closing_gap) - self.beaten

    @property
    def many(self) -> float:
        return max(2, self.runners / 4)

    @property
    def middle(self) -> float:
        return (self.runners + 1) / 2

    @property
    def was_in_contention(self) -> bool:
        return self.closing <= self.middle and self.is_within(self.closing_gap, high=5)

    def has_lost(self, cause: str) -> bool:
        return self.is_within(self.losses.get(cause, nan), 0.5)


type Definitions = dict[str, Callable[[Run], bool]]

RUNNING: Definitions = {
    "led early": lambda run: run.early == 1,
    "vied for the lead": lambda run: run.is_prominent and run.is_within(run.early_gap, -0.21, 0.21),
    "pressed the pace": lambda run: (
        run.is_prominent and 1 < run.early <= 3 and run.is_within(run.early_gap, 0, 1)
    ),
    "stalked the pace": lambda run: run.is_prominent and run.early > 1 and run.is_within(run.early_gap, 0, 3),
    "chased the leaders": lambda run: run.is_prominent and run.is_within(run.early_gap, 3),
    "raced prominently": lambda run: run.is_prominent and run.early > 1,
    "in midfield": lambda run: 0.333 < run.fraction_ahead_early < 0.667,
    "towards the rear": lambda run: run.fraction_ahead_early >= 0.666,
    "last early": lambda run: run.fraction_ahead_early == 1,
    "took the lead": lambda run: run.early > 1 and run.closing == 1,
    "made headway": lambda run: (
        run.early - run.closing >= run.many and run.is_within(run.early_gap - run.closing_gap, 0)
    ),
    "lost position": lambda run: (
        run.closing - run.early >= run.many and run.is_within(run.closing_gap - run.early_gap, 0)
    ),
    "off slowly": lambda run: run.is_within(run.losses.get("start", nan), 1.25),
    "started behind the field": lambda run: run.is_within(run.losses.get("start", nan), 1.25),
    "saved ground": lambda run: bool(run.turn_paths) and max(run.turn_paths) <= 1.5 + run.tolerance,
    "lost ground on the turns": lambda run: run.has_lost("ground"),
    "checked": lambda run: run.has_check,
    "boxed in": lambda run: run.boxed_seconds >= 3,
    "left with too much to do": lambda run: (
        run.finish > 1
        and run.has_lost("pace")
        and run.ride.finishing_speed_pct > run.ride.par_finishing_speed_pct
    ),
    "did too much early": lambda run: (
        run.finish > 1
        and run.has_lost("pace")
        and run.ride.finishing_speed_pct < run.ride.par_finishing_speed_pct
    ),
    "did not finish": lambda run: run.ride.finished is False,
    "disqualified": lambda run: run.ride.status == "disqualified",
    "signal lost": lambda run: "signal lost" in run.ride.faults and isnan(run.ride.wire_frame),
    "not tracked": lambda run: isnan(run.best),
}
WINNING: Definitions = {
    "dead-heated": lambda run: run.winner_count > 1,
    "drew clear": lambda run: run.is_within(run.won_by, 2) and run.is_within(run.won_by + run.closing_gap, 1),
    "stayed clear": lambda run: run.is_within(run.won_by, 2) and run.is_within(run.closing_gap, high=-1),
    "got up late": lambda run: (
        run.is_within(run.won_by, high=0.5)
        and run.closing > 1
        and (run.late_gap > 0 or run.is_within(run.closing_gap, 2))
    ),
    "held on": lambda run: run.closing == 1 and run.is_within(run.won_by, high=min(1, -run.closing_gap)),
    "prevailed": lambda run: run.is_within(run.won_by, high=0.5),
    "rallied to win": lambda run: run.closing >= 4 and run.is_within(run.closing_gap, 2),
    "ran on to win": lambda run: run.closing > 1,
    "kept on to win": lambda run: run.closing == 1,
}
BEATEN: Definitions = {
    "caught late": lambda run: (
        run.is_within(run.beaten, high=1)
        if run.late_gap < 0
        else run.closing == 1 and run.is_within(run.beaten, high=0.5)
    ),
    "just missed": lambda run: run.is_within(run.beaten, high=0.3),
    "rallied": lambda run: (
        run.passed >= run.many
        and run.is_within(run.gained, 1)
        and run.finish < run.middle
        and run.finish <= 4
        and run.is_within(run.beaten, high=5)
    ),
    "faded": lambda run: (
        run.was_in_contention and -run.passed >= run.many and run.is_within(run.gained, high=-4)
    ),
    "weakened": lambda run: (
        run.was_in_contention
        and (run.passed < 0 or run.finish > 3)
        and run.is_within(run.gained, high=-2 if run.passed < 0 else -4)
    ),
    "tailed off": lambda run: run.is_within(run.beaten, 25) and run.finish > run.middle,
    "ran on": lambda run: (
        run.passed >= 0 and run.is_within(run.gained, 1) and run.finish < max(run.runners, 4)
    ),
    "never a factor": lambda run: min(run.best, run.finish) > run.middle and run.is_within(run.beaten, 4),
    "passed beaten rivals": lambda run: (
        run.passed >= 2 and run.is_within(run.gained, high=0) and run.is_within(run.beaten, 4)
    ),
    "outfinished": lambda run: run.is_within(run.closing_gap, high=1) and run.is_within(run.gained, -2, 0),
    "kept on": lambda run: run.passed >= 0 and run.is_within(run.gained, -1),
    "one paced": lambda run: run.is_within(run.gained, -2, 2),
    "dropped back": lambda run: run.passed < 0 and run.is_within(run.gained, high=0),
    "no match for the winner": lambda run: run.finish <= 3 and run.is_within(run.gained, high=-2),
    "made no impression": lambda run: run.is_within(run.gained, high=-2),
}
CAUSE_PATTERNS = {
    "start": "off slowly|started behind",
    "ground": r"\d wide|ground on the turns",
    "traffic": "checked",
    "pace": "too much",
}


def is_phrase_true(run: Run, phrase: str) -> bool:
    if match := re.fullmatch(r"(.+) \(cost ([\d.]+) lengths\)", phrase):
        cause = next(cause for cause, pattern in CAUSE_PATTERNS.items() if re.search(pattern, match[1]))
        error = run.losses.get(cause, nan) - float(match[2])
        return run.is_within(error, -0.051, 0.051) and is_phrase_true(run, match[1])
    if match := re.fullmatch(r"(\d+)(?:-(\d+))? wide (.+)", phrase):
        low, high = int(match[1]) - 0.5, int(match[2] or match[1]) + 0.5
        return _is_location_true([run.is_within(paths, low, high) for paths in run.turn_paths], match[3])
    definitions = RUNNING | (WINNING if run.finish == 1 else BEATEN if run.finish > 1 else {})
    return phrase in definitions and bool(definitions[phrase](run))


def _is_location_true(turn_matches: list[bool], location: str) -> bool:
    if not turn_matches:
        return False
    if match := re.fullmatch(r"on (\d+) turns", location):
        return sum(turn_matches) >= int(match[1])
    locations = {f"turn {index + 1}": is_match for index, is_match in enumerate(turn_matches)} | {
        "first turn": turn_matches[0],
        "home turn": turn_matches[-1],
        "both turns": turn_matches == [True, True],
        "every turn": all(turn_matches),
    }
    return locations.get(location, False)


def find_errors(run: Run) -> Iterator[str]:
    """Yield each false phrase, and a message if the largest loss is a length or more and is not named."""
    comment = run.ride.comment
    phrases = list(filter(None, comment.split(", ")))
    # Rounding hides the order within a tie, so the whole comment must be true for one of the tied places.
    tied_runs = [replace(run, early=run.early + offset) for offset in range(run.early_tie_count + 1)]
    yield from min(
        ([phrase for phrase in phrases if not is_phrase_true(tied_run, phrase)] for tied_run in tied_runs),
        key=len,
    )
    losses = {cause: lengths for cause, lengths in run.losses.items() if lengths >= 1 + run.tolerance}
    if (
        losses
        and run.finish > 1
        and not re.search(CAUSE_PATTERNS[cause := max(losses, key=losses.get)], comment)
    ):
        yield f"omits the {cause}"


def _add_published_calls(runs: dict[str, Run], calls: list[Any]) -> None:
    by_mark = defaultdict(list)
    for call in calls:
        by_mark[call.metres_to_go].append(call)
        if run := runs.get(call.program_number):
            run.best = np.fmin(run.best, call.position)
    if not (marks := sorted(mark for mark in by_mark if mark > 0)):
        return
    for name, mark in (("early", marks[-1]), ("closing", min(marks[::-1], key=lambda mark: abs(mark - 400)))):
        for call in by_mark[mark]:
            if run := runs.get(call.program_number):
                rivals = [other for other in by_mark[mark] if other is not call]
                gap_m = call.behind_m
                if call.position == 1:
                    gap_m = -min((other.behind_m for other in rivals if other.behind_m >= 0), default=nan)
                setattr(run, name, call.position)
                setattr(run, f"{name}_gap", gap_m / LENGTH)
                if name == "early":
                    places = [other.position for other in by_mark[mark] if other.position > 0]
                    run.early_runners = max([*places, len(places)])


def _add_tracking(runs: dict[str, Run], race: Any, frames: pd.DataFrame, course: pd.DataFrame) -> None:
    to_go, off_rail, speed = (
        frames.pivot(index="seconds", columns="program_number", values=name).astype(float)
        for name in ("metres_to_go", "metres_off_rail", "speed")
    )
    leader, total_m = to_go.min(axis=1), race.distance_m + np.nan_to_num(race.run_up_m)
    marks = {"early": 0.7 * total_m, "closing": 400 if race.units == "metric" else 402.336, "late": 100}
    call_seconds = {name: (leader <= mark).idxmax() for name, mark in marks.items()}
    break_to_go = to_go[to_go.index >= to_go.index[0] + 4].iloc[0]
    rail = course[course["metres_to_go"].between(0, total_m)]
    rail_to_go, bend = rail["metres_to_go"].to_numpy(float), rail["bend"].to_numpy(float)
    turning = np.flatnonzero(bend > TURN_RADIANS_PER_M)
    turns = [
        (rail_to_go[rows[-1]], rail_to_go[rows[0]])
        for rows in np.split(turning, np.flatnonzero(-np.diff(rail_to_go[turning]) > 80) + 1)
        if np.trapezoid(bend[rows], -rail_to_go[rows]) >= np.pi / 3
    ]
    ground_m = {}
    for number in to_go:
        run, own_to_go, own_off_rail = runs[number], to_go[number], off_rail[number]
        for name, seconds in call_seconds.items():
            rivals = to_go.loc[seconds].drop(number).dropna()
            setattr(run, name, 1 + (rivals < own_to_go[seconds]).sum())
            setattr(run, f"{name}_gap", (own_to_go[seconds] - rivals.min()) / LENGTH)
        early_to_go = to_go.loc[call_seconds["early"]]
        run.early_runners = early_to_go.count()
        run.early_tie_count = (early_to_go.drop(number) == early_to_go[number]).sum()
        run.best = to_go[leader > 0].loc[call_seconds["early"] :].rank(axis=1)[number].min()
        if (start_lengths := (break_to_go[number] - break_to_go.median()) / LENGTH) >= 1.25 - run.tolerance:
            run.losses["start"] = start_lengths
        run.turn_paths = [1 + (own_off_rail[own_to_go.between(*turn)].mean() - 1) / 1.2 for turn in turns]
        if own_to_go.min() <= 0:
            path = pd.DataFrame({"to_go": own_to_go, "off_rail": own_off_rail}).dropna()
            width_m = np.interp(-rail_to_go, -path["to_go"].cummin(), path["off_rail"])
            ground_m[number] = np.trapezoid(width_m * bend, -rail_to_go)
        _add_traffic(run, to_go, off_rail, speed[number], total_m)
    for number, metres in ground_m.items():
        runs[number].losses["ground"] = (metres - median(ground_m.values())) / LENGTH


def _add_traffic(
    run: Run, to_go: pd.DataFrame, off_rail: pd.DataFrame, speed: pd.Series, total_m: float
) -> None:
    """The zones are 5 cm larger than the definitions, since stored frames are rounded."""
    number, frame_seconds = run.ride.program_number, np.median(np.diff(to_go.index))
    ahead = to_go.drop(columns=number).rsub(to_go[number], axis=0)
    outside = off_rail.drop(columns=number).sub(off_rail[number], axis=0)
    is_blocked = ((ahead > 1.17) & (ahead < 4.93) & (outside.abs() < 0.95)).any(axis=1)
    is_beside = (ahead.abs() < 2.49) & (outside.abs() > 0.55) & (outside.abs() < 1.85)
    is_inside_closed = (off_rail[number] < 1.65) | (is_beside & (outside < 0)).any(axis=1)
    is_boxed = is_blocked & is_inside_closed & (is_beside & (outside > 0)).any(axis=1)
    is_boxed &= to_go.min(axis=1) <= 0.4 * total_m
    run.boxed_seconds = is_boxed.groupby((~is_boxed).cumsum()).sum().max() * frame_seconds
    run.has_check = (is_blocked & (speed - speed.shift(-round(2 / frame_seconds)) >= 0.79)).any()
    run.losses["traffic"] = run.ride.traffic_lost_m / LENGTH


def _build_runs(rides: list[Any], tolerance: float) -> dict[str, Run]:
    winners = [ride for ride in rides if ride.finish == 1]
    winner_m = np.nan_to_num(winners[0].beaten_m) if winners else nan
    second_m = min((ride.beaten_m for ride in rides if ride.finish == 2), default=nan)
    upgrades = [ride.pace_upgrade_m for ride in rides if not isnan(ride.pace_upgrade_m)] or [nan]
    return {
        ride.program_number: Run(
            ride,
            tolerance,
            len(rides),
            beaten=(ride.beaten_m - winner_m) / LENGTH,
            won_by=(second_m - winner_m) / LENGTH,
            winner_count=len(winners),
            losses={"pace": (ride.pace_upgrade_m - median(upgrades)) / LENGTH},
        )
        for ride in rides
    }


def iter_runs(snapshot: Snapshot, circuit: str) -> Iterator[Run]:
    """Yield the facts of each ride of `circuit` that has a comment."""
    rides, calls = defaultdict(list), defaultdict(list)
    for rows, dataset in ((rides, datasets.RIDES), (calls, datasets.SPLITS)):
        table = dataset.read_table(snapshot, circuit)
        for row in table.astype({"finished": object} if "finished" in table else {}).itertuples():
            rows[row.race_id].append(row)
    for race in datasets.RACES.read_table(snapshot, circuit).query("tier != 'results'").itertuples():
        is_tracked = race.tier == "tracking"
        runs = _build_runs(rides[race.race_id], TRACKING_TOLERANCE if is_tracked else SECTIONAL_TOLERANCE)
        if is_tracked:
            frames, course = (
                dataset.read_table(snapshot, circuit, race.date, race_id=race.race_id)
                for dataset in (datasets.FRAMES, datasets.COURSES)
            )
            _add_tracking(runs, race, frames, course)
        else:
            _add_published_calls(runs, calls[race.race_id])
        yield from runs.values()


def main(cache_directory: str) -> int:
    snapshot, error_count = Cache(Path(cache_directory)).load_latest(), 0
    for circuit in datasets.RACES.list_values(snapshot):
        runs = list(iter_runs(snapshot, circuit))
        errors = [(run.ride, error) for run in runs for error in find_errors(run)]
        phrases = Counter(
            re.sub(r" \(.*|^[\d-]+ (?=wide)|(?<=wide) .*", "", phrase)
            for run in runs
            for phrase in filter(None, run.ride.comment.split(", "))
        )
        print(f"{circuit}: {len(runs):,} rides, {phrases.total():,} phrases, {len(errors)} errors")
        print(", ".join(f"{phrase} {count / len(runs):.1%}" for phrase, count in phrases.most_common()))
        for ride, error in errors[:20]:
            print(f"  {ride.race_id} No. {ride.program_number}: {error!r} in {ride.comment!r}")
        error_count += len(errors)
    return int(error_count > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
