"""Summary statistics of one horse's runs. Each `runs` table is oldest first and has `has_result`."""

from dataclasses import dataclass

import pandas as pd

from horace.core.domain.results import get_official_finish
from horace.core.form.best_times import score_against_records
from horace.core.form.running_style import classify_running_style
from horace.core.form.trend import compute_form_lines, compute_slope_error, fit_trend

LAST_PLACED_POSITION = 3


@dataclass(frozen=True)
class CareerSummary:
    """A statistic is None where too few runs have its inputs."""

    run_count: int
    wins: float  # a dead heat counts as a fraction
    placed_count: int
    completed_count: int
    current_form: float | None  # the exponentially weighted mean of the performance measure
    best_figure: tuple[float, str] | None  # the highest speed figure and its date
    trend: tuple[float, float] | None  # the slope in points per run, and its standard error
    career_score: tuple[float, int] | None  # the mean of record time / best time, and its sample size


def summarize_career(runs: pd.DataFrame, measure: str, records: pd.DataFrame) -> CareerSummary | None:
    """Summarise the runs that have a result, or return None if there are none.

    `measure` is a key of `MEASURE_LABELS`, and `records` holds the circuit's best times.
    """
    runs = runs[runs["has_result"]]
    if runs.empty:
        return None
    lines = compute_form_lines(runs[measure], measure)
    is_completed = runs["finished"].fillna(True)
    record_scores = score_against_records(runs, records)["score"].dropna()
    best_run = runs.loc[runs["figure"].idxmax()] if runs["figure"].notna().any() else None
    trend = None
    if lines["trend"].notna().any():
        trend = fit_trend(lines["held"], 1)[0], compute_slope_error(lines["held"])
    return CareerSummary(
        run_count=len(runs),
        wins=runs["win_share"].sum(),
        placed_count=int((get_official_finish(runs).le(LAST_PLACED_POSITION) & is_completed).sum()),
        completed_count=int(is_completed.sum()),
        current_form=lines["weighted"].iloc[-1] if len(lines) else None,
        best_figure=None if best_run is None else (best_run["figure"], best_run["date"]),
        trend=trend,
        career_score=(record_scores.mean(), len(record_scores)) if len(record_scores) else None,
    )


def summarize_by_distance(runs: pd.DataFrame) -> pd.DataFrame:
    """Return `runs`, `wins`, and the mean `rivals_beaten` and `figure`, for each `distance_m`."""
    return runs.groupby("distance_m", as_index=False).agg(
        runs=("has_result", "sum"),
        wins=("win_share", "sum"),
        rivals_beaten=("rivals_beaten", "mean"),
        figure=("figure", "mean"),
    )


def classify_usual_style(runs: pd.DataFrame) -> str | None:
    """Return the running style of the mean `early_position`, or None if no run has one."""
    style = classify_running_style(pd.Series([runs["early_position"].mean()]))[0]
    return None if pd.isna(style) else style


def add_projected_margins(projections: pd.DataFrame, distance_m: float) -> pd.DataFrame:
    """Add `behind_m` to the rows of `project_best_times`: the metres left when the fastest horse finishes."""
    seconds = projections["projected_seconds"]
    return projections.assign(behind_m=distance_m * (1 - seconds.min() / seconds))
