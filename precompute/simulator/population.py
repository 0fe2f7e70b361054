"""Simulated horses and jockeys. Ability and skill are in standard deviations of race-to-race form."""

from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

JOCKEY_COUNT = 24
SKILL_SD = 0.3
WIDTH_HABIT_SD_M = 0.6

_FORENAMES = """Alma Bruno Celia Dario Edda Felix Greta Hugo Ines Jonas Kira Lucio Mabel Nico Odile Pavel Rhea
Silas Tomás Una Vito Wren Yara Zoë""".split()  # noqa: SIM905
_SURNAMES = """Ashgrove Belmonte Corvane Dunmarrow Elsworthy Farrowby Galdeano Hollowick Ibarrend Juniper
Kestrane Larkmoor Montaval Norcliffe O'Tarrow Pellerby Quillane Rosmarin Sablewood Thornaby Ulverne Valdorra
Wexcombe Yarrowe""".split()  # noqa: SIM905
_FIRST_WORDS = """Amber Arctic Autumn Bashful Brass Candid Cinder Cobalt Copper Crooked Dapper Distant Dusty
Electric Fabled Frosted Gallant Gilded Harbour Hasty Hidden Idle Indigo Ivory Jaunty Lantern Lunar Marble
Meadow Midnight Nimble Northern Paper Pewter Quiet Restless Saffron Salted Tidal Velvet""".split()  # noqa: SIM905
_SECOND_WORDS = """Alibi Anthem Atlas Ballad Bandit Beacon Cadence Canyon Comet Compass Courier Echo Ember
Envoy Falcon Fiddle Gambit Heron Jester Kettle Ledger Mirage Monsoon Orchard Parade Pilgrim Quartet Riddle
Rumour Satchel Sonnet Sparrow Tango Tempest Thimble Verdict Voyage Waltz Whistle Zephyr""".split()  # noqa: SIM905


def generate_jockeys(rng: Generator) -> pd.DataFrame:
    """Return JOCKEY_COUNT rows of `skill`, `width_habit_m`, `break_habit` and `standing` with trainers."""
    skill = rng.normal(0, SKILL_SD, JOCKEY_COUNT)
    names = zip(rng.permutation(_FORENAMES), rng.permutation(_SURNAMES), strict=True)
    return pd.DataFrame(
        {
            "jockey": [" ".join(name) for name in names],
            "skill": skill,
            "width_habit_m": rng.normal(0, WIDTH_HABIT_SD_M, JOCKEY_COUNT),
            "break_habit": rng.normal(0, 0.4, JOCKEY_COUNT),
            "standing": 0.6 * skill / SKILL_SD + rng.normal(0, 0.8, JOCKEY_COUNT),
        }
    )


def generate_horses(rng: Generator, count: int) -> pd.DataFrame:
    """Return `count` rows of `ability` and `early_speed`, which is high for a front-runner."""
    names = rng.permutation([" ".join(words) for words in product(_FIRST_WORDS, _SECOND_WORDS)])
    repeat_counts, name_indices = np.divmod(np.arange(count), len(names))
    return pd.DataFrame(
        {
            "horse_id": np.arange(count),
            "horse": [
                f"{names[index]} {repeat_count + 1}" if repeat_count else names[index]
                for repeat_count, index in zip(repeat_counts, name_indices, strict=True)
            ],
            "ability": rng.normal(0, 1, count),
            "early_speed": rng.normal(0, 0.85, count),
        }
    )
