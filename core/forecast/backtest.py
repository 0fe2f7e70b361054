"""Evaluation of forecasts against results: metrics for each race, and their means with intervals."""

import numpy as np
import pandas as pd

from horace.core.domain.membership import is_in
from horace.core.evaluation.bootstrap import compute_percentile_interval, resample_day_sums

# Each ranking strategy, and the column that it sorts a field by.
RANKING_COLUMNS = {
    "strength": "win_probability",
    "profit": "profit",
    "value": "expected_value",
    "market": "market_probability",
}
PROBABILITY_COLUMNS = {
    "strength": "win_probability",
    "blend": "blended_probability",
    "market": "market_probability",
}
TOP_COUNTS = range(1, 6)
BET_TYPES = ["win", "place"]
# The total return and the number of a race's value bets: win bets at above the blend's fair odds.
VALUE_BET_RETURN, VALUE_BET_COUNT = "win_return/value_bets", "value_bet_count"
PRIZES = {1: 15000, 2: 6000, 3: 3800, 4: 2300, 5: 1500}  # AlphaImpact's scale, in place of any real purse


def compute_relevances(runs: pd.DataFrame) -> dict[str, pd.Series]:
    """Each runner's relevance under each definition of nDCG."""
    prize = runs["finish"].map(PRIZES).fillna(0)
    return {
        "place": (1 / runs["finish"]).fillna(0),
        "prize": prize,
        "prize3": prize.where(runs["finish"] <= 3, 0),
        "dividend": runs["place_return"],
        "market": runs["market_probability"],
    }


def score_races(forecasts: pd.DataFrame) -> pd.DataFrame:
    """One row of metrics for each race. A metric is null if the race lacks the result or odds it needs."""
    race, _ = pd.factorize(forecasts["race"])

    def get_values(column: str) -> np.ndarray:
        return forecasts[column].to_numpy(dtype=float)

    won, place_return = get_values("win_share"), get_values("place_return")
    returns = {bet: get_values(f"{bet}_return") for bet in BET_TYPES}
    null_by_race = np.where(np.bincount(race, np.isnan(won)), np.nan, 0)

    def sum_by_race(values: np.ndarray) -> np.ndarray:
        return np.bincount(race, values) + null_by_race

    def rank_within_race(values: pd.Series) -> np.ndarray:
        return values.groupby(race).rank(method="first", ascending=False).to_numpy(dtype=float)

    scores = {"log_loss/chance": sum_by_race(won * np.log(get_values("runners")))}
    for name, column in PROBABILITY_COLUMNS.items():
        scores[f"log_loss/{name}"] = sum_by_race(-won * np.log(get_values(column)))
    scores["blend_gain"] = scores["log_loss/market"] - scores["log_loss/blend"]
    is_value_bet = np.heaviside(get_values("blended_value") - 1, 0)  # NaN without a blend
    scores[VALUE_BET_COUNT] = sum_by_race(is_value_bet)
    scores[VALUE_BET_RETURN] = sum_by_race(is_value_bet * returns["win"])

    normalized_relevances = {}
    for name, relevance in compute_relevances(forecasts).items():
        values = relevance.to_numpy(dtype=float)
        ideal_dcg = sum_by_race(values / np.log2(rank_within_race(relevance) + 1))
        normalized_relevances[name] = values / np.where(ideal_dcg, ideal_dcg, np.nan)[race]
    scores |= {f"{bet}_return/everyone": sum_by_race(returns[bet]) for bet in BET_TYPES}
    for strategy, column in RANKING_COLUMNS.items():
        ranks = rank_within_race(forecasts[column])
        discounts = 1 / np.log2(ranks + 1)
        for name, values in normalized_relevances.items():
            scores[f"ndcg_{name}/{strategy}"] = sum_by_race(values * discounts)
        for top in TOP_COUNTS:
            is_backed = np.where(np.isnan(ranks), np.nan, ranks <= top)
            scores[f"win_hit/{strategy}/{top}"] = np.sign(sum_by_race(is_backed * won))
            scores[f"place_hit/{strategy}/{top}"] = np.sign(sum_by_race(is_backed * place_return))
            for bet in BET_TYPES:
                scores[f"{bet}_return/{strategy}/{top}"] = sum_by_race(is_backed * returns[bet])
    races = forecasts.loc[~forecasts["race"].duplicated(), ["race_id", "date", "runners"]]
    return pd.concat([races.reset_index(drop=True), pd.DataFrame(scores, dtype=np.float32)], axis=1)


def select_comparable_races(races: pd.DataFrame) -> pd.DataFrame:
    """The races with a result and, if any race has them, odds for every runner."""
    if races.empty:  # a circuit without a backtest has no score columns
        return races
    has_odds = races["log_loss/market"].notna()
    return races[has_odds if has_odds.any() else races["log_loss/strength"].notna()]


def find_excluded_races(races: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The `races` that are not comparable in `scores`, with a `reason`: no_winner, no_forecast or no_odds."""
    excluded = races[~is_in(races["race_id"], select_comparable_races(scores)["race_id"])]
    log_loss = excluded["race_id"].map(scores.set_index("race_id")["log_loss/strength"])
    has_forecast = is_in(excluded["race_id"], scores["race_id"])
    return excluded.assign(
        reason=np.select([~has_forecast, log_loss.isna()], ["no_forecast", "no_winner"], "no_odds")
    )


def _compute_denominators(races: pd.DataFrame, score: str) -> np.ndarray:
    """Each race's weight in the mean of `score`: its number of bets for a return, and otherwise 1."""
    if "_return/" not in score:
        return np.ones(len(races))
    if score == VALUE_BET_RETURN:
        return races[VALUE_BET_COUNT].fillna(0).to_numpy(dtype=float)
    top = score.rpartition("/")[2]
    return np.minimum(races["runners"].to_numpy(dtype=float), np.inf if top == "everyone" else int(top))


def summarize_backtest(races: pd.DataFrame) -> pd.DataFrame:
    """For each metric of `score_races`: its `mean`, with a 95% bootstrap interval.

    `races` counts the races that have the metric, and `count` is the mean's denominator: races or bets.
    """
    scores = races.filter(regex="/|_gain")
    day, dates = pd.factorize(races["date"], sort=True)
    sums, counts = np.zeros((2, len(dates), scores.shape[1]))
    for index, (name, column) in enumerate(scores.items()):  # by column, to avoid copying the table
        is_valid = ~np.isnan(values := column.to_numpy(float))
        sums[:, index] = np.bincount(day[is_valid], values[is_valid], len(dates))
        counts[:, index] = np.bincount(day, is_valid * _compute_denominators(races, str(name)), len(dates))
    resampled_means = pd.DataFrame(resample_day_sums(sums)) / pd.DataFrame(resample_day_sums(counts))
    low, high = compute_percentile_interval(resampled_means, (counts > 0).sum(axis=0))
    mean = pd.Series(sums.sum(axis=0), scores.columns) / counts.sum(axis=0)
    return pd.DataFrame(
        {"mean": mean, "low": low, "high": high, "races": scores.count(), "count": counts.sum(axis=0)}
    )


def compute_profit_curves(races: pd.DataFrame, bet: str, top: int) -> pd.DataFrame:
    """The cumulative profit, in stakes, of a `bet` on each of the `top` runners, by date and strategy."""
    scores = {strategy: f"{bet}_return/{strategy}/{top}" for strategy in RANKING_COLUMNS}
    profit = pd.DataFrame(
        {strategy: races[score] - _compute_denominators(races, score) for strategy, score in scores.items()}
    )
    return profit.dropna(axis=1, how="all").groupby(races["date"]).sum().cumsum()
