"""A circuit's jockey ratings, riding metrics and careers, and the validation of those scores."""

import numpy as np
import pandas as pd

from horace.core.domain.keys import RIDE_KEY
from horace.core.form.strike_rates import STRIKE_RATE_INPUTS
from horace.core.jockeys.decay_interpolation import DEFAULT_SCORE_INPUTS, compute_default_scores
from horace.core.jockeys.profile import sum_careers, summarize_career_sums
from horace.core.jockeys.rating import RatingPosterior, fit_jockey_ratings
from horace.core.jockeys.rating_design import COURSE_DISTANCE_KEY
from horace.core.jockeys.rating_update import update_jockey_ratings
from horace.core.jockeys.riding_metrics import RIDING_METRIC_INPUTS, update_riding_metrics
from horace.core.jockeys.validation import validate_scores
from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.core.snapshot.chunked_tables import LAST_MONTH
from horace.precompute.aggregates.efp_summaries import refresh_efp_summaries
from horace.precompute.aggregates.scope import RefreshScope, add_sums, split_periods

MAX_VALIDATION_RIDES = 150_000  # the latest

_RATED_COLUMNS = ["date", "jockey", "horse", "runners", "draw", "weight_kg", *STRIKE_RATE_INPUTS]
_FIT_COLUMNS = ["race_id", *_RATED_COLUMNS, *COURSE_DISTANCE_KEY]


def refresh_ratings(builder: SnapshotBuilder, circuit: str, scope: RefreshScope) -> None:
    """Refit the rides before the checkpoint if `scope` says so, and update that fit with the later rides."""
    refresh_efp_summaries(builder, circuit, scope)
    fit = datasets.RATING_FIT.read_json(builder, circuit, default={})
    if scope.is_refit or "posterior" not in fit:
        _refit_ratings(builder, circuit, scope.checkpoint)
        fit = datasets.RATING_FIT.read_json(builder, circuit, default={})
        if scope.checkpoint == LAST_MONTH:
            return
        if "posterior" not in fit:  # only the rides since the checkpoint name their jockeys
            _refit_ratings(builder, circuit, LAST_MONTH)
            return
    rides = load_rating_inputs(builder, circuit, since=scope.checkpoint)
    jockeys, horses, courses, stall_sums, career_sums = (
        datasets.RATING_STATE.read_table(builder, circuit, part)
        for part in ("jockeys", "horses", "courses", "stalls", "careers")
    )
    ratings, residuals = update_jockey_ratings(
        RatingPosterior(jockeys, horses, courses, fit["posterior"]), rides
    )
    metrics = update_riding_metrics(rides, stall_sums)[0].assign(residual=residuals)
    recent_sums = _store_metrics(builder, circuit, rides, metrics, scope.checkpoint)
    careers = summarize_career_sums(add_sums([career_sums, recent_sums], ["jockey"]), ratings)
    datasets.RATING_JOCKEYS.write_table(builder, circuit, rows=careers.sort_values("jockey"))


def _refit_ratings(builder: SnapshotBuilder, circuit: str, before: str) -> None:
    for dataset in datasets.RATING_FIT_DATASETS:
        dataset.remove_partitions(builder, circuit)
    dates = datasets.RACES.read_months(builder, circuit, before=before, columns=["date"])["date"].astype(
        "str"
    )
    spans = [(period.since, min(period.before, before)) for period in split_periods(dates, "")]
    parts = [load_rating_inputs(builder, circuit, *span)[_FIT_COLUMNS] for span in spans]
    if not any(len(part[["jockey", "target", "win_share"]].dropna()) for part in parts):
        return
    ends = np.cumsum([len(part) for part in parts])
    rides = pd.concat(parts, ignore_index=True)
    parts.clear()
    ratings = fit_jockey_ratings(rides)
    residuals = np.split(ratings.residuals.reindex(rides.index).to_numpy(), ends[:-1])
    rides, stall_sums, career_sums = pd.DataFrame(), None, pd.DataFrame()
    for span, span_residuals in zip(spans, residuals, strict=True):
        span_rides = load_rating_inputs(builder, circuit, *span)
        metrics, stall_sums = update_riding_metrics(span_rides, stall_sums)
        sums = _store_metrics(builder, circuit, span_rides, metrics.assign(residual=span_residuals), span[0])
        career_sums = add_sums([sums, career_sums], ["jockey"]).sort_values("jockey")
        rides = pd.concat([rides, span_rides], ignore_index=True).tail(MAX_VALIDATION_RIDES)
    fit = {"mount": ratings.mount, "noise_sd": ratings.noise_sd}
    if (posterior := ratings.posterior) and before != LAST_MONTH:
        fit["posterior"] = posterior.parameters
        state = {"jockeys": posterior.jockeys, "horses": posterior.horses, "courses": posterior.courses}
        for part, rows in (state | {"stalls": stall_sums, "careers": career_sums}).items():
            datasets.RATING_STATE.write_table(builder, circuit, part, rows=rows)
    datasets.RATING_JOCKEYS.write_table(
        builder, circuit, rows=summarize_career_sums(career_sums, ratings.jockeys)
    )
    datasets.RATING_COVARIANCE.write_table(builder, circuit, rows=ratings.covariance)
    datasets.RATING_VALIDATION.write_table(builder, circuit, rows=validate_scores(rides))
    datasets.RATING_FIT.write_json(builder, circuit, document=fit)


def _store_metrics(
    builder: SnapshotBuilder, circuit: str, rides: pd.DataFrame, metrics: pd.DataFrame, since: str
) -> pd.DataFrame:
    """Store the `metrics` of `rides`, which start at the month `since`, and return their career sums."""
    metrics = metrics.astype(np.float32)
    rows = rides[[*RIDE_KEY, "jockey"]].join(metrics)
    last_month = datasets.RACES.find_last_month(builder, circuit)
    datasets.RATING_RIDES.replace_months(builder, circuit, rows=rows, since=since, last_month=last_month)
    return sum_careers(rides.join(metrics))


def load_rating_inputs(
    snapshot: Snapshot, circuit: str, since: str = "", before: str = LAST_MONTH
) -> pd.DataFrame:
    """The rides of these months in date order, with their EFP scores and the inputs of every other score."""
    rides, races, nodes = (
        dataset.read_months(snapshot, circuit, since=since, before=before, columns=columns)
        for dataset, columns in (
            (datasets.RIDES, [*RIDE_KEY, *_RATED_COLUMNS, *RIDING_METRIC_INPUTS]),
            (datasets.RACES, ["race_id", "tier", *COURSE_DISTANCE_KEY]),
            (datasets.RATING_DECAYS, [*RIDE_KEY, *DEFAULT_SCORE_INPUTS]),
        )
    )
    rides = rides.astype(dict.fromkeys([*STRIKE_RATE_INPUTS, "runners", "draw", "weight_kg"], float))
    rides = rides.merge(races, on="race_id").merge(compute_default_scores(nodes), how="left", on=RIDE_KEY)
    # With sectionals the first EFP is at the first call, so gains are measured from an EFP of 0.5.
    rides["efp_start"] = rides["efp_start"].mask(rides.pop("tier") == "sectionals", 0.5)
    return rides.sort_values("date", kind="stable", ignore_index=True)
