"""The terms of the model in rating.py, as arrays with a row for each ride."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from horace.core.domain.array_types import FloatArray, IntArray
from horace.core.form.strike_rates import compute_rivals_beaten
from horace.core.jockeys.mixed_effects import build_indicator_matrix

COURSE_DISTANCE_KEY = ["track", "course", "surface", "distance_m"]
HORSE_PERIOD_DAYS = 365  # horses improve and decline, so each year of a career has its own effect
DEMAND_PRIOR_RIDES = 3  # shrinks the demand of a jockey who has few rides
JOCKEY_DEMAND_SHARE = 0.5  # best reproduces the named ratings of Hong Kong, 1997 to 2005


@dataclass(frozen=True)
class RatingDesign:
    response: FloatArray
    race: IntArray
    jockey: IntArray  # a row of `jockeys`
    jockeys: pd.DataFrame  # jockey, rides, support (the sum of its mounts'), demand and demand_variance
    horse: IntArray  # a row of `horses`
    horses: pd.DataFrame  # horse, period and first_day. Unnamed horses share a row
    horse_status: FloatArray  # shape (horses, 2): its jockeys' mean support and log ride count
    course: IntArray  # an index into `courses`
    courses: IntArray  # hashes of COURSE_DISTANCE_KEY
    draw: FloatArray
    covariates: FloatArray  # shape (rides, 4)

    @classmethod
    def from_rides(
        cls,
        rides: pd.DataFrame,
        jockey_demand_share: float = JOCKEY_DEMAND_SHARE,
        earlier_jockeys: pd.DataFrame | None = None,
        earlier_horses: pd.DataFrame | None = None,
    ) -> Self:
        """`earlier_jockeys` and `earlier_horses` are the tables of a design of the rides before `rides`."""
        race = rides["race_id"].factorize()[0]

        def center_covariate(values: pd.Series) -> FloatArray:
            return (values - values.groupby(race).transform("mean")).fillna(0).to_numpy()

        support = center_covariate(np.log(rides["market_probability"]))
        jockeys = _summarize_jockeys(rides[["jockey"]].assign(rides=1, support=support), earlier_jockeys)
        codes, names = rides["jockey"].factorize()
        jockey = pd.Index(jockeys["jockey"]).get_indexer(names)[codes]
        ride_counts = jockeys["rides"].to_numpy()
        jockey_status = np.c_[
            jockeys["support"] / ride_counts,
            np.log(ride_counts / np.average(ride_counts, weights=ride_counts)),
        ]
        horse, horses = _encode_horses(rides, earlier_horses)
        has_horse = rides["horse"].notna().to_numpy()
        status_sums = build_indicator_matrix(horse, has_horse).T @ jockey_status[jockey]
        draw = center_covariate(rides["draw"]) / rides["runners"].to_numpy()
        covariates = np.c_[
            center_covariate(rides["weight_kg"]),
            draw,
            (support - jockey_demand_share * jockeys["demand"].to_numpy()[jockey]) * ~has_horse,
            has_horse,
        ]
        course, courses = pd.factorize(hash_rows(rides, COURSE_DISTANCE_KEY))
        # A place gained is also a place lost by a rival, which would count twice within a race.
        response = compute_rivals_beaten(rides) * (1 - 1 / rides["runners"])
        horse_status = status_sums / np.bincount(horse)[:, None]
        return cls(
            response.to_numpy(),
            race,
            jockey,
            jockeys,
            horse,
            horses,
            horse_status,
            course,
            courses,
            draw,
            covariates,
        )

    def build_horse_matrix(self, scales: FloatArray | float = 1.0) -> sparse.csr_array:
        """An indicator of each ride's horse, times its value in `scales`. It is 0 for an unnamed horse."""
        return build_indicator_matrix(
            self.horse, (self.horses["horse"].notna().to_numpy() * scales)[self.horse]
        )


def hash_rows(rides: pd.DataFrame, columns: list[str]) -> IntArray:
    """An id for each distinct value of `columns`, which is the same in any table."""
    codes = rides.groupby(columns, dropna=False, sort=False).ngroup().to_numpy()
    distinct_rows = rides[columns].iloc[np.unique(codes, return_index=True)[1]]
    texts = distinct_rows.astype("str").fillna("")
    return pd.util.hash_pandas_object(texts, index=False).to_numpy().view(np.int64)[codes]


def _summarize_jockeys(rides: pd.DataFrame, earlier_jockeys: pd.DataFrame | None) -> pd.DataFrame:
    rows = rides if earlier_jockeys is None else pd.concat([earlier_jockeys[rides.columns], rides])
    jockeys = rows.groupby("jockey", as_index=False).sum()
    mean_support = (jockeys["support"] / jockeys["rides"]).to_numpy()
    shrinkage_weight = DEMAND_PRIOR_RIDES / (jockeys["rides"] + DEMAND_PRIOR_RIDES)
    return jockeys.assign(
        demand=(1 - shrinkage_weight) * mean_support + shrinkage_weight * mean_support.mean(),
        demand_variance=shrinkage_weight * mean_support.var(),
    )


def _encode_horses(rides: pd.DataFrame, earlier_horses: pd.DataFrame | None) -> tuple[IntArray, pd.DataFrame]:
    day = (pd.to_datetime(rides["date"], format="%Y-%m-%d") - pd.Timestamp(0)).dt.days
    first_day = day.groupby(rides["horse"]).transform("min")
    if earlier_horses is not None:
        earlier_days = earlier_horses.set_index("horse")["first_day"]
        first_day = rides["horse"].map(earlier_days).astype(float).fillna(first_day)
    rows = rides[["horse"]].assign(period=(day - first_day) // HORSE_PERIOD_DAYS, first_day=first_day)
    groups = rows.groupby(["horse", "period"], dropna=False)
    return groups.ngroup().to_numpy(), groups.first().reset_index()
