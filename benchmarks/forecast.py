"""Forecasts against their targets: python -m benchmarks.forecast CACHE [--circuit NAME] [--since DAY]

Forecasts a circuit afresh without committing a snapshot, and evaluates that and its pace map from DAY
onwards. `--unpriced` repeats that with every price removed from the history. Exits 1 if a target is missed.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.accuracy import HONG_KONG, HONG_KONG_TEST_START, Check
from horace.core.domain.keys import RIDE_KEY
from horace.core.forecast import backtest
from horace.core.queries.forecasts import export_forecasts
from horace.core.snapshot import Cache, SnapshotBuilder, datasets
from horace.precompute.aggregates.forecasts import refresh_forecasts

JOCKEY_CLUB = "Hong Kong Jockey Club"
TEST_STARTS = {HONG_KONG: HONG_KONG_TEST_START, JOCKEY_CLUB: "2022-09-01"}
MAX_LOG_LOSSES = {HONG_KONG: 2.20, JOCKEY_CLUB: 2.09}
MIN_POSITION_R, MIN_LEADER_RATE, MAX_CALIBRATION_ERROR = 0.65, 0.44, 0.01
PRICE_COLUMNS = ["odds", "market_probability", "win_return", "place_return"]
METRIC_PATTERN = r"^log_loss|blend_gain|^ndcg_place|/1$|everyone|value_bets"


def time_refresh(builder: SnapshotBuilder, circuit: str, first_changed_date: str = "") -> float:
    started = time.process_time()
    refresh_forecasts(builder, circuit, retrain=False, first_changed_date=first_changed_date)
    return time.process_time() - started


def time_last_night(snapshot: SnapshotBuilder, circuit: str) -> float:
    """Remove the last day from a copy of `snapshot`, and time the refresh that adds it again."""
    builder = SnapshotBuilder.from_snapshot(snapshot)
    last_date = datasets.RACES.read_table(builder, circuit, columns=["date"])["date"].max()
    rides = datasets.RIDES.read_months(builder, circuit, since=last_date)
    datasets.RIDES.replace_months(builder, circuit, rows=rides[rides["date"] < last_date], since=last_date)
    time_refresh(builder, circuit, last_date)
    datasets.RIDES.replace_months(builder, circuit, rows=rides, since=last_date)
    return time_refresh(builder, circuit, last_date)


def evaluate_pace_map(builder: SnapshotBuilder, circuit: str, since: str) -> list[Check]:
    """Print the calibration of `lead_probability` by tenths, and return the pace map's checks."""
    rides = datasets.RIDES.read_table(builder, circuit, columns=[*RIDE_KEY, "date", "early_position"])
    runners = rides[rides["date"] >= since].merge(export_forecasts(builder, circuit))
    runners = runners.dropna(subset=["early_position", "lead_probability"])
    if runners.empty:
        return []
    runners["led"] = runners["early_position"] == 0
    tenths = runners.groupby((10 * runners["lead_probability"]).astype(int)).agg(
        runners=("led", "size"), expected=("lead_probability", "mean"), actual=("led", "mean")
    )
    error = runners["early_position"] - runners["expected_early_position"]
    print(f"Leading, in {runners['race_id'].nunique():,} races:\n{tenths.round(3)}")
    print(
        f"Positions within one deviation: {(error.abs() < runners['expected_early_position_sd']).mean():.3f}"
    )
    likeliest = runners.loc[runners.groupby("race_id")["lead_probability"].idxmax()]
    r = runners["early_position"].corr(runners["expected_early_position"])
    calibration_error = np.average((tenths["expected"] - tenths["actual"]).abs(), weights=tenths["runners"])
    return [
        Check("r with the early position", r, "at least", MIN_POSITION_R),
        Check("the likeliest leader leads", likeliest["led"].mean(), "at least", MIN_LEADER_RATE),
        Check("lead calibration error", calibration_error, "at most", MAX_CALIBRATION_ERROR),
    ]


def summarize_scores(builder: SnapshotBuilder, circuit: str, since: str) -> pd.DataFrame:
    races = datasets.FORECAST_RACES.read_table(builder, circuit)
    return backtest.summarize_backtest(backtest.select_comparable_races(races[races["date"] >= since]))


def parse_arguments(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--circuit", default=HONG_KONG)
    parser.add_argument("--since", help="the first day of the final test")
    parser.add_argument("--unpriced", action="store_true")
    options = parser.parse_args()
    options.since = options.since or TEST_STARTS.get(options.circuit, "")
    return options


def main() -> None:
    options = parse_arguments(__doc__)
    builder, circuit = Cache(options.cache).create_builder(), options.circuit

    datasets.ALL_FORECASTS.remove_partitions(builder, circuit)  # stored forecasts would stay frozen
    print(f"Training and forecasting: {time_refresh(builder, circuit):.1f} s of CPU")
    print(f"A nightly refresh: {time_last_night(builder, circuit):.1f} s of CPU")
    last_training_date = max(datasets.FORECAST_MODEL_METADATA.read_json(builder, circuit))
    print(f"The last model was trained on the days to {last_training_date}. From {options.since}:")
    summary = summarize_scores(builder, circuit, options.since)
    print(summary.filter(regex=METRIC_PATTERN, axis=0).dropna(subset="mean").round(4).to_string())
    pace_checks = evaluate_pace_map(builder, circuit, options.since)

    if options.unpriced:
        for year in datasets.RIDES.list_values(builder, circuit):
            rides = datasets.RIDES.read_table(builder, circuit, year)
            datasets.RIDES.write_table(
                builder, circuit, year, rows=rides.assign(**dict.fromkeys(PRICE_COLUMNS, np.nan))
            )
        datasets.ALL_FORECASTS.remove_partitions(builder, circuit)
        refresh_forecasts(builder, circuit, retrain=True)
        unpriced = summarize_scores(builder, circuit, options.since).loc[["log_loss/strength"]]
        print(f"With no price in the history either:\n{unpriced.round(4).to_string()}")

    checks = pace_checks if circuit == JOCKEY_CLUB else []
    if circuit in MAX_LOG_LOSSES:
        checks.append(
            Check(
                "winner's log loss", summary["mean"]["log_loss/strength"], "at most", MAX_LOG_LOSSES[circuit]
            )
        )
    for check in checks:
        print(check)
    raise SystemExit(not all(check.passed for check in checks))


if __name__ == "__main__":
    main()
