"""Real races from New York and Hong Kong, against independently computed values."""

import pytest

from benchmarks.estimates import sum_squared_changes
from benchmarks.windows import check_window
from horace.core.api import read_table
from horace.core.snapshot import Cache
from horace.precompute import job

BELMONT, SARATOGA, AQUEDUCT = "BEL-2019-06-08-3", "SAR-2019-07-13-6", "AQU-2019-01-01-1"

# In finishing order: the program number, the frame at the wire and the metres run to it.
EXPECTED_FINISHES = {
    BELMONT: [
        *[("5", 360.77, 1736.9), ("1", 361.38, 1736.4), ("3", 361.53, 1743.9)],
        *[("6", 362.16, 1740.9), ("4", 364.20, 1740.2)],
    ],
    SARATOGA: [
        *[("3", 369.22, 1720.9), ("2", 369.78, 1727.4), ("8", 370.49, 1735.2), ("5", 371.05, 1727.2)],
        *[("4", 371.71, 1728.8), ("10", 372.58, 1730.1), ("1", 372.80, 1734.4), ("6", 372.92, 1724.5)],
        ("9", 378.19, 1726.4),
    ],
    AQUEDUCT: [("5", 286.37, 1338.6)],
}


@pytest.fixture(scope="module")
def snapshot(new_york_cache):
    return Cache(new_york_cache).load_latest()


def test_the_whole_season_is_kept(snapshot):
    assert read_table(snapshot, "races")["tier"].value_counts().to_dict() == {"results": 1997, "tracking": 3}
    assert len(read_table(snapshot, "rides")) == 14_915


@pytest.mark.parametrize("race_id", EXPECTED_FINISHES)
def test_wire_frames_and_distances_match_the_reference_values(snapshot, race_id):
    rides = read_table(snapshot, "rides", race=race_id).dropna(subset="wire_frame").sort_values("wire_frame")
    numbers, frames, metres = zip(*EXPECTED_FINISHES[race_id], strict=True)
    assert tuple(rides["program_number"]) == numbers
    assert rides["finish"].tolist() == list(range(1, len(numbers) + 1))
    assert rides["wire_frame"].tolist() == pytest.approx(frames, abs=0.3)
    assert rides["metres_run"].tolist() == pytest.approx(metres, abs=8)


def test_the_belmont_winners_time_matches_the_official_time(snapshot):
    assert read_table(snapshot, "rides", race=BELMONT)["finish_seconds"].min() == pytest.approx(
        101.55, abs=0.5
    )


def test_one_runner_of_five_gets_no_scores(snapshot):
    assert read_table(snapshot, "rides", race=AQUEDUCT)["aefp"].isna().all()
    assert (
        read_table(snapshot, "frames", race=AQUEDUCT)[["efp", "efp_rank", "win_probability"]]
        .isna()
        .all(axis=None)
    )


@pytest.mark.parametrize("race_id", [BELMONT, SARATOGA])
def test_the_win_probability_is_steady_and_finds_the_winner(snapshot, race_id):
    frames = read_table(snapshot, "frames", race=race_id).query("scored")
    probability = frames.pivot(index="seconds", columns="program_number", values="win_probability")
    assert sum_squared_changes(probability.to_numpy(), probability.index.to_numpy()) <= 1
    assert probability[EXPECTED_FINISHES[race_id][0][0]].iloc[-1] > 0.8


def test_scores_from_the_starter_model_are_labelled(snapshot):
    rides = read_table(snapshot, "rides", race=SARATOGA)
    assert rides["aefp"].notna().all()
    assert set(rides["model"]) == {"starter"}


@pytest.mark.parametrize("seed", [11, 14])
def test_a_random_window_of_hong_kong_is_trained_on_and_scored(shared, tmp_path, seed):
    """`python -m benchmarks.windows` checks 20 windows."""
    check_window(shared / "data/hong-kong", seed, tmp_path)


def test_sections_that_give_trees_without_splits_are_scored(shared, tmp_path):
    cache = Cache(tmp_path)
    job.run_precompute(cache, [shared / "cases/files/00-crash-when-training-on-sections.csv"])
    assert read_table(cache.load_latest(), "races")["model"].tolist() == ["trained"] * 110
