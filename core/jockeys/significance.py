"""Significance rules for jockey scores and for the results of the validation tests."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import pandas as pd

SIGNIFICANT_Z = 2  # standard errors from zero at which a correlation, or a difference of two, is significant
MIN_RELIABILITY = 0.7  # the conventional reliability for ranking individuals
PAR_VALUES = {"rating": 0, "a_e": 1}  # an average jockey's value of each score that has an interval


class ValidationOutcome(Enum):
    INSUFFICIENT_DATA = auto()
    NOT_SIGNIFICANT = auto()
    NEGATIVE = auto()  # significant, in the wrong direction
    WEAK = auto()  # significant, with a reliability below MIN_RELIABILITY
    POSITIVE = auto()


@dataclass(frozen=True)
class RatingComparison:
    """The number of other scores that the rating is better than, worse than or tied with."""

    better_count: int
    worse_count: int
    tied_count: int


def classify_switch_test(result: Mapping[str, Any] | pd.Series) -> ValidationOutcome:
    """Classify one row of `validate_scores` by its correlation `r` and standard error `r_error`."""
    if pd.isna(result["r"]):
        return ValidationOutcome.INSUFFICIENT_DATA
    if abs(result["r"]) < SIGNIFICANT_Z * result["r_error"]:
        return ValidationOutcome.NOT_SIGNIFICANT
    return ValidationOutcome.POSITIVE if result["r"] > 0 else ValidationOutcome.NEGATIVE


def classify_split_half_test(result: Mapping[str, Any] | pd.Series) -> ValidationOutcome:
    """Classify one row of `validate_scores`. The standard error of `half_r` is 1 / sqrt(`jockeys` - 1)."""
    if pd.isna(result["reliability"]):
        return ValidationOutcome.INSUFFICIENT_DATA
    if result["half_r"] < SIGNIFICANT_Z / (result["jockeys"] - 1) ** 0.5:
        return ValidationOutcome.NOT_SIGNIFICANT
    return ValidationOutcome.POSITIVE if result["reliability"] >= MIN_RELIABILITY else ValidationOutcome.WEAK


def compare_switch_tests(rating: pd.Series, others: pd.DataFrame) -> RatingComparison:
    """Compare the rating's switch-test `r` with that of each row of `others`, by a two-sample z-test."""
    z_scores = (rating["r"] - others["r"]) / (others["r_error"] ** 2 + rating["r_error"] ** 2) ** 0.5
    return RatingComparison(
        better_count=int((z_scores >= SIGNIFICANT_Z).sum()),
        worse_count=int((z_scores <= -SIGNIFICANT_Z).sum()),
        tied_count=int((z_scores.abs() < SIGNIFICANT_Z).sum()),
    )


def compare_with_par(scores: Mapping[str, Any] | pd.Series, score: str) -> int:
    """Return 1 if the 90% interval of `score` is wholly above par, -1 if it is wholly below, and else 0."""
    return int(scores[f"{score}_low"] > PAR_VALUES[score]) - int(scores[f"{score}_high"] < PAR_VALUES[score])
