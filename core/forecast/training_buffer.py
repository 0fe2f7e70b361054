"""The training rows of the fits that are due, collected from consecutive batches of runs."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from horace.core.forecast.refit_schedule import find_first_training_date


class TrainingBuffer:
    """Retains a batch only while a fit that is trained to one of `dates` needs it."""

    def __init__(self, dates: Iterable[str], run_counts: pd.Series) -> None:
        self.first_dates = {date: find_first_training_date(run_counts, date) for date in sorted(dates)}
        self._batches: list[tuple[pd.DataFrame, np.ndarray]] = []

    def iter_due_fits(
        self, runs: pd.DataFrame, inputs: np.ndarray
    ) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
        """Add the next batch. Yield the date, runs and inputs of each fit that it completes."""
        self._batches.append((runs, inputs))
        for date in [date for date in self.first_dates if date <= runs["date"].iloc[-1]]:
            yield date, *self._select_rows(self.first_dates.pop(date), date)
        first_date = min(self.first_dates.values(), default="9999")
        self._batches = [batch for batch in self._batches if batch[0]["date"].iloc[-1] >= first_date]

    def _select_rows(self, first_date: str, last_date: str) -> tuple[pd.DataFrame, np.ndarray]:
        parts = []
        for runs, inputs in self._batches:
            rows = slice((runs["date"] < first_date).sum(), (runs["date"] <= last_date).sum())
            parts.append((runs.iloc[rows], inputs[rows]))
        runs = pd.concat([part[0] for part in parts], ignore_index=True)
        inputs = np.concatenate([part[1] for part in parts]) if len(parts) > 1 else parts[0][1]
        return runs.assign(race=pd.factorize(runs["race_id"])[0]), inputs
