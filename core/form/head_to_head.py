"""A horse's head-to-head records."""

import numpy as np
import pandas as pd


def compute_head_to_head(fields: pd.DataFrame, horse: str) -> pd.DataFrame:
    """For each rival: met, ahead, behind, the mean `margin_m` in the horse's favour, and last_met.

    A finisher is ahead of a non-finisher. A dead heat, or neither finishing, counts for neither.
    """
    results = fields[fields["win_share"].notna()]
    results = results.assign(place=results["target"].fillna(np.inf))
    results["beaten_m"] = results["beaten_m"].where(results["target"].notna())
    is_horse = results["horse"] == horse
    pairs = results[~is_horse].merge(
        results.loc[is_horse, ["race_id", "place", "beaten_m"]], on="race_id", suffixes=("", "_own")
    )
    pairs["ahead"], pairs["behind"] = pairs["place_own"] < pairs["place"], pairs["place_own"] > pairs["place"]
    pairs["margin_m"] = pairs["beaten_m"] - pairs["beaten_m_own"]
    rivals = (
        pairs.sort_values("date")
        .groupby("horse", as_index=False)
        .agg(
            met=("race_id", "size"),
            ahead=("ahead", "sum"),
            behind=("behind", "sum"),
            margin_m=("margin_m", "mean"),
            last_met=("date", "last"),
            race_id=("race_id", "last"),
        )
    )
    return rivals.sort_values(["met", "last_met"], ascending=False)
