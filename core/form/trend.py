"""A horse's form over time: averages, trend and anomalous runs. Each `values` is in date order."""

import numpy as np
import pandas as pd

EWM_ALPHA = 0.4  # the latest run's weight; the last three then have about 80% in total
ROLLING_RUNS = 3
ANOMALY_SD_COUNT = 3.0
MIN_ANOMALY_RUNS = 5  # with fewer runs, none is flagged
MAD_TO_DEVIATION = 1.4826
# The within-horse standard deviation, from Hong Kong's horses with ten runs or more.
PRIOR_SD = {"figure": 7.0, "rivals_beaten": 33.0}
PRIOR_SD_RUNS = 5  # the weight of PRIOR_SD, in runs, against the horse's own deviation


def compute_exponential_average(values: pd.Series, alpha: float = EWM_ALPHA) -> pd.Series:
    """After each run, sum((1 - alpha)^age * value) / sum((1 - alpha)^age), with age counted in runs."""
    return values.ewm(alpha=alpha, ignore_na=True).mean()


def fit_trend(values: pd.Series, degree: int) -> np.ndarray:
    """The least-squares polynomial in the run's number from 0, highest power first."""
    return np.polyfit(np.arange(len(values)), values, degree)


def compute_slope_error(values: pd.Series) -> float:
    """The standard error of the linear trend's slope. `values` needs at least three runs."""
    return float(np.sqrt(np.polyfit(np.arange(len(values)), values, 1, cov=True)[1][0, 0]))


def compute_anomaly_bounds(values: pd.Series, measure: str) -> tuple[float, float]:
    """The median of `values`, minus and plus ANOMALY_SD_COUNT robust standard deviations."""
    if len(values) < MIN_ANOMALY_RUNS:
        return -np.inf, np.inf
    robust_sd = MAD_TO_DEVIATION * (values - values.median()).abs().median()
    variance = np.average([robust_sd**2, PRIOR_SD[measure] ** 2], weights=[len(values), PRIOR_SD_RUNS])
    half_width = ANOMALY_SD_COUNT * np.sqrt(variance)
    return values.median() - half_width, values.median() + half_width


def compute_form_lines(values: pd.Series, measure: str, degree: int = 1) -> pd.DataFrame:
    """For each non-null run: value, anomaly (1 good, -1 poor or 0), held, rolling, weighted and trend.

    `held` is the value clipped to the anomaly bounds. The last three use it, so that one eased run does not
    dominate them. `degree` is that of the trend polynomial.
    """
    values = values.dropna()
    clipped = values.clip(*compute_anomaly_bounds(values, measure))
    fitted = (
        np.polyval(fit_trend(clipped, degree), np.arange(len(clipped)))
        if len(clipped) > degree + 1
        else np.nan
    )
    lines = {
        "value": values,
        "anomaly": np.sign(values - clipped),
        "held": clipped,
        "rolling": clipped.rolling(ROLLING_RUNS).mean(),
        "weighted": compute_exponential_average(clipped),
        "trend": fitted,
    }
    return pd.DataFrame(lines)
