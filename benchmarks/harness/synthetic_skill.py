"""Simulated bookings, and simulated results in which each jockey's skill is known."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from horace.core.jockeys.rating import fit_jockey_ratings

SKILL_SD = 0.25  # horses' ability and each run's noise both have a standard deviation of 1
REGULAR_RIDES = 100


def simulate_bookings(seed, races=1000, runners=8, jockeys=40):
    """Return rides in which horses run about three times, busy jockeys get better mounts, and odds follow."""
    rng = np.random.default_rng(seed)
    ability = rng.normal(size=races * runners // 3)
    horse = np.array([rng.choice(len(ability), runners, replace=False) for _ in range(races)])
    quality = np.linspace(-1, 1, jockeys)
    booked_jockeys = np.sort(np.argsort(-quality - rng.gumbel(size=(races, jockeys)))[:, :runners])
    mount_rank = (ability[horse] + rng.normal(0, 0.8, horse.shape)).argsort().argsort()
    strength = np.exp(ability[horse] + rng.normal(0, 0.3, horse.shape))
    race = np.repeat(np.arange(races), runners)
    return pd.DataFrame(
        {
            "race_id": race.astype(str),
            "date": (np.datetime64("2020-01-01") + (race // 8).astype("timedelta64[D]")).astype(str),
            "horse": horse.ravel().astype(str),
            "jockey": np.take_along_axis(booked_jockeys, mount_rank, axis=1).ravel().astype(str),
            "market_probability": (strength / strength.sum(axis=1, keepdims=True)).ravel(),
            "draw": np.tile(np.arange(1.0, runners + 1), races),
            "weight_kg": rng.uniform(52, 58, len(race)),
        }
    ).assign(runners=runners, track="A", course="dirt", surface="dirt", distance_m=1200.0)


def simulate_results(rides, seed, link=0.0, skill_sd=SKILL_SD, handicap=0.0):
    """Return `rides` with simulated results, and each jockey's true rating.

    A horse's ability follows its odds. `link` is the correlation of a jockey's skill with the quality of the
    jockey's mounts, and `handicap` is subtracted from each run's performance.
    """
    rng = np.random.default_rng(seed)
    log_odds = np.log(rides["market_probability"] * rides["runners"]).fillna(0).groupby(rides["horse"]).mean()
    ability = rides["horse"].map((log_odds - log_odds.mean()) / log_odds.std()).fillna(0)
    mounts = ability.groupby(rides["jockey"]).agg(["mean", "size"])
    regular = mounts.loc[mounts["size"] >= REGULAR_RIDES, "mean"]
    quality = ((mounts["mean"] - regular.mean()) / regular.std()).clip(-2.5, 2.5)
    skill = skill_sd * (link * quality + np.sqrt(1 - link**2) * rng.normal(size=len(quality)))
    expected = ability + rides["jockey"].map(skill) - handicap
    finish = (expected + rng.normal(size=len(rides))).groupby(rides["race_id"]).rank(ascending=False)

    # The derivative of P(beating a rival) with respect to skill is the density of their difference at 0.
    field = pd.DataFrame({"race": rides["race_id"].factorize()[0], "expected": expected}).reset_index()
    pairs = field.merge(field, on="race").query("index_x != index_y")
    density = pd.Series(
        norm.pdf(pairs["expected_x"] - pairs["expected_y"], scale=np.sqrt(2)), pairs["index_x"]
    )
    points_per_skill = 100 * density.groupby(level=0).mean().mean()
    results = rides.assign(target=(finish - 1) / (rides["runners"] - 1), win_share=1.0 * (finish == 1))
    return results, points_per_skill * (skill - rides["jockey"].map(skill).mean())


def measure_skill_recovery(rides, seeds, link):
    """Return means over `seeds`: correlation with the true rating, and the coverage of 90% intervals."""
    metrics = []
    for seed in seeds:
        results, truth = simulate_results(rides, seed, link)
        ratings = fit_jockey_ratings(results).jockeys.set_index("jockey")
        is_covered = (ratings["rating"] - truth).abs() < norm.ppf(0.95) * ratings["rating_sd"]
        regular = ratings["rated_rides"] >= REGULAR_RIDES
        metrics.append(
            {
                "r": ratings.loc[regular, "rating"].corr(truth),
                "r_of_mean_finish": -results.groupby("jockey")["target"].mean()[regular].corr(truth),
                "coverage_for_regulars": is_covered[regular].mean(),
                "coverage_for_all": is_covered.mean(),
            }
        )
    return pd.DataFrame(metrics).mean()
