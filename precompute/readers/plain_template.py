"""An invented card in the plain format: a race with positions, one with sections, one with only a result."""

from itertools import product

import numpy as np
import pandas as pd
import utm

DISTANCE_M = 1200
CALLS_M = (800, 400, 0)
BEND_RADIUS_M, STRAIGHT_M = 140.0, 380.0  # the race is a straight, a half circle and a straight
CENTRE, ZONE = 500_000 + 4_200_000j, (17, "S")

_CARD = {"track": "SIMX", "date": "2025-05-17"}
_FIELD = pd.DataFrame(
    {
        "program_number": [1, 2, 3, 4],
        "jockey": ["Ada Marsh", "Ben Okoro", "Cleo Tan", "Dev Rao"],
        "trainer": ["E. Holt", "F. Iqbal", "E. Holt", "G. Jansen"],
        "odds_to_1": [1.5, 2.5, 3.0, 6.0],
        "weight_kg": [57.0, 56.5, 55.0, 54.0],
        "draw": [1, 2, 3, 4],
    }
)
_HORSES = [
    " ".join(words) for words in product(("Amber", "Brave", "Quiet"), ("Echo", "Lark", "Tide", "Wren"))
]
_SECONDS = np.array([70.9, 70.4, 71.6, 71.1])
_EARLY_M = np.array([6.0, -7.0, 9.0, 0.0])  # how far each is ahead of its own even pace at halfway


def build_template_tables() -> dict[str, pd.DataFrame]:
    return {"results": _build_results(), "sections": _build_sections(2), "positions": _build_positions(1)}


def _compute_metres_run(runner: int, seconds: np.ndarray) -> np.ndarray:
    def apply_acceleration_lag(time: np.ndarray) -> np.ndarray:
        return time - 1.8 * (1 - np.exp(-time / 1.8))

    share = apply_acceleration_lag(seconds) / apply_acceleration_lag(_SECONDS)[runner]
    return DISTANCE_M * share + _EARLY_M[runner] * np.sin(np.pi * share)


def _build_runner_key(race: int, runner: int) -> dict[str, str | int]:
    return _CARD | {"race_number": race, "program_number": runner + 1}


def _build_results() -> pd.DataFrame:
    order: list[object] = list(_SECONDS.argsort().argsort() + 1)
    results: list[list[object]] = [order, order, [1, "DNF", 2, "SCR"]]
    race = {"circuit": "Example", "distance_m": DISTANCE_M, "surface": "turf", "going": "good"}
    rows = [
        _build_runner_key(number, runner)
        | {"finish": place, "horse": _HORSES[4 * (number - 1) + runner]}
        | race
        for number, places in enumerate(results, 1)
        for runner, place in enumerate(places)
    ]
    return pd.DataFrame(rows).merge(_FIELD, on="program_number")


def _build_sections(race: int) -> pd.DataFrame:
    times = np.arange(0, 80, 0.01)
    return pd.DataFrame(
        _build_runner_key(race, runner)
        | {
            "metres_to_go": call,
            "seconds": np.interp(DISTANCE_M - call, _compute_metres_run(runner, times), times).round(2),
        }
        for runner, call in product(range(len(_FIELD)), CALLS_M)
    )


def _build_positions(race: int) -> pd.DataFrame:
    times, runs = np.arange(0.0, 76.0), []
    for runner in range(len(_FIELD)):
        on_bend = _compute_metres_run(runner, times) - STRAIGHT_M
        angle = np.clip(on_bend / BEND_RADIUS_M, 0, np.pi)
        straight_offset = -np.abs(on_bend - angle * BEND_RADIUS_M)
        point = CENTRE + straight_offset - 1j * (BEND_RADIUS_M + 1.2 * runner) * np.exp(1j * angle)
        latitude, longitude = utm.to_latlon(point.real, point.imag, *ZONE)
        fixes = {"seconds": times, "latitude": latitude.round(7), "longitude": longitude.round(7)}
        runs.append(pd.DataFrame(_build_runner_key(race, runner) | fixes))
    return pd.concat(runs, ignore_index=True)
