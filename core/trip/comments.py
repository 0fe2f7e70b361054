"""A chart comment for each runner: its start, early position, trip and finish. docs/trips.md defines them."""

import numpy as np
import pandas as pd

from horace.core.domain import statuses
from horace.core.trip.context import CLEAR_M
from horace.core.trip.losses import LOSS_COLUMNS, MIN_REPORTED_LOSS_M, add_trip_losses
from horace.core.units import LENGTH_M

NECK_M = 0.3 * LENGTH_M
TAILED_OFF_M = 25 * LENGTH_M

_TERMINAL_FAULTS = ("signal lost", "not tracked")  # these replace the finish phrase


def build_comments(rides: pd.DataFrame) -> pd.Series:
    """Return each ride's comment, or "" if it has no phrase.

    `rides` holds whole races, with the trip metrics, COMMENT_INPUT_TYPES, the pace upgrade and `has_stalls`.
    """
    rides = add_trip_losses(rides)
    loss_phrases = _describe_losses(rides)
    phrases = [
        loss_phrases["start_lost_m"],
        _describe_early_position(rides),
        loss_phrases["wide_lost_m"],
        loss_phrases["traffic_lost_m"],
        _select_phrase({"boxed in": rides["boxed_seconds"] > 0}),
        _describe_middle_stage(rides),
        _describe_terminal_state(rides).replace("", np.nan).fillna(_describe_finish(rides)),
        loss_phrases["pace_lost_m"],
    ]
    comments = [", ".join(filter(None, row)) for row in zip(*map(pd.Series.tolist, phrases), strict=True)]
    return pd.Series(comments, rides.index, "str")


def _select_phrase(conditions: dict[str, pd.Series]) -> pd.Series:
    """Return for each row the first phrase whose condition holds, or ""."""
    masks = [mask.to_numpy(bool) for mask in conditions.values()]
    indices = np.select(masks, range(len(masks)), len(masks))
    return pd.Series(
        np.array([*conditions, ""], object)[indices], next(iter(conditions.values())).index, object
    )


def _describe_losses(rides: pd.DataFrame) -> dict[str, pd.Series]:
    """Return a phrase for each of LOSS_COLUMNS. The largest has its size, if that is a length or more."""
    losses = rides[LOSS_COLUMNS].fillna(0)
    is_largest = {name: losses.idxmax(axis=1) == name for name in LOSS_COLUMNS}
    is_reported = losses >= MIN_REPORTED_LOSS_M
    has_pace_loss = (losses["pace_lost_m"] >= LENGTH_M) | (
        is_reported["pace_lost_m"] & is_largest["pace_lost_m"]
    )
    has_pace_loss &= rides["finish"] > 1
    is_fast_finish = rides["finishing_speed_pct"] > rides["par_finishing_speed_pct"]
    has_stalls = rides["has_stalls"].astype("boolean").fillna(True)
    path_phrase = rides["path_phrase"].fillna("").astype(object)
    phrases = {
        "start_lost_m": _select_phrase(
            {
                "off slowly": is_reported["start_lost_m"] & has_stalls,
                "started behind the field": is_reported["start_lost_m"],
            }
        ),
        "wide_lost_m": path_phrase.mask(
            is_reported["wide_lost_m"] & ~path_phrase.str.contains("wide"), "lost ground on the turns"
        ),
        "traffic_lost_m": _select_phrase({"checked": is_reported["traffic_lost_m"]}),
        "pace_lost_m": _select_phrase(
            {"left with too much to do": has_pace_loss & is_fast_finish, "did too much early": has_pace_loss}
        ),
    }
    for name, phrase in phrases.items():
        has_size = is_largest[name] & (losses[name] >= LENGTH_M) & (phrase != "")
        phrase[has_size] += [f" (cost {lost_m / LENGTH_M:.1f} lengths)" for lost_m in losses[name][has_size]]
    return phrases


def _describe_early_position(rides: pd.DataFrame) -> pd.Series:
    place, gap_m, rival_count = rides["early_place"], rides["early_gap_m"], rides["early_runners"] - 1
    is_prominent = (3 * (place - 1) <= rival_count) | ((place <= 3) & (2 * (place - 1) <= rival_count))
    return _select_phrase(
        {
            "led early": (place == 1) & ~(gap_m > -CLEAR_M),
            "vied for the lead": is_prominent & (gap_m < CLEAR_M),
            "pressed the pace": is_prominent & (place <= 3) & (gap_m <= LENGTH_M),
            "stalked the pace": is_prominent & (gap_m <= 3 * LENGTH_M),
            "chased the leaders": is_prominent & gap_m.notna(),
            "raced prominently": is_prominent,
            "last early": place > rival_count,
            "towards the rear": 3 * (place - 1) >= 2 * rival_count,
            "in midfield": place.notna(),
        }
    )


def _compute_large_place_change(rides: pd.DataFrame) -> pd.Series:
    """Return the places that make a large change: a quarter of the field, and at least two."""
    return np.maximum(rides["runners"] / 4, 2)


def _describe_middle_stage(rides: pd.DataFrame) -> pd.Series:
    """Describe the running from the early call to the closing call."""
    places_gained = rides["early_place"] - rides["closing_place"]
    gained_m = rides["early_gap_m"] - rides["closing_gap_m"]
    large_change = _compute_large_place_change(rides)
    return _select_phrase(
        {
            "took the lead": (rides["early_place"] > 1) & (rides["closing_gap_m"] <= -CLEAR_M),
            "made headway": (places_gained >= large_change) & (gained_m > 0),
            "lost position": (places_gained <= -large_change) & (gained_m < 0),
        }
    )


def _describe_terminal_state(rides: pd.DataFrame) -> pd.Series:
    is_non_finisher = ~rides["finished"].astype("boolean").fillna(True)
    return _select_phrase(
        {
            statuses.DISQUALIFIED: (rides["status"] == statuses.DISQUALIFIED) & rides["finish"].isna(),
            statuses.DID_NOT_FINISH: is_non_finisher & (rides["status"] != statuses.VOID),
            **{fault: rides["faults"].str.contains(fault) for fault in _TERMINAL_FAULTS},
        }
    )


def _describe_finish(rides: pd.DataFrame) -> pd.Series:
    """Describe the running from the closing call to the wire."""
    is_winner = rides["finish"] == 1
    return _describe_win(rides).where(is_winner, _describe_defeat(rides))


def _describe_win(rides: pd.DataFrame) -> pd.Series:
    race_ids, gap_m, late_gap_m = rides["race_id"], rides["closing_gap_m"], rides["late_gap_m"]
    margin_m = rides["behind_winner_m"].where(rides["finish"] == 2).groupby(race_ids).transform("min")
    is_clear, is_narrow = margin_m >= 2 * LENGTH_M, margin_m <= LENGTH_M / 2
    # Without tracking, only a narrow win from well behind shows that the lead came late.
    has_led_late = (late_gap_m > 0) | (late_gap_m.isna() & (gap_m >= 2 * LENGTH_M))
    return _select_phrase(
        {
            "dead-heated": (rides["finish"] == 1).groupby(race_ids).transform("sum") > 1,
            "drew clear": is_clear & (margin_m + gap_m >= LENGTH_M),
            "stayed clear": is_clear & (gap_m <= -LENGTH_M),
            "got up late": is_narrow & (gap_m >= CLEAR_M) & has_led_late,
            "held on": (margin_m <= LENGTH_M) & (margin_m + gap_m <= -CLEAR_M) & ~(late_gap_m > 0),
            "prevailed": is_narrow & gap_m.notna(),
            "rallied to win": (rides["closing_place"] >= 4) & (gap_m >= 2 * LENGTH_M),
            "ran on to win": rides["closing_place"] > 1,
            "kept on to win": rides["closing_place"] == 1,
        }
    )


def _describe_defeat(rides: pd.DataFrame) -> pd.Series:
    finish, beaten_m = rides["finish"], rides["behind_winner_m"]
    place, gap_m, late_gap_m = rides["closing_place"], rides["closing_gap_m"], rides["late_gap_m"]
    places_gained, gained_m = place - finish, gap_m.clip(lower=0) - beaten_m
    middle_place, large_change = (rides["runners"] + 1) / 2, _compute_large_place_change(rides)
    was_in_contention = (place <= middle_place) & (gap_m <= 5 * LENGTH_M)
    has_led_late = (late_gap_m < 0) | (late_gap_m.isna() & (gap_m <= -CLEAR_M) & (beaten_m <= LENGTH_M / 2))
    return _select_phrase(
        {
            "caught late": has_led_late & (beaten_m <= LENGTH_M),
            "just missed": beaten_m <= NECK_M,
            "rallied": (places_gained >= large_change)
            & (gained_m >= LENGTH_M)
            & (finish < np.minimum(middle_place, 5))
            & (beaten_m <= 5 * LENGTH_M),
            "faded": was_in_contention & (places_gained <= -large_change) & (gained_m <= -4 * LENGTH_M),
            "weakened": was_in_contention
            & (
                ((places_gained < 0) & (gained_m <= -2 * LENGTH_M))
                | ((finish > 3) & (gained_m <= -4 * LENGTH_M))
            ),
            "tailed off": (beaten_m >= TAILED_OFF_M) & (finish > middle_place),
            "ran on": (places_gained >= 0)
            & (gained_m >= LENGTH_M)
            & (finish < rides["runners"].clip(lower=4)),
            "never a factor": rides["early_place"].notna()
            & (np.minimum(rides["best_place"], finish) > middle_place)
            & (beaten_m >= 4 * LENGTH_M),
            "passed beaten rivals": (places_gained >= 2) & (gained_m < 0) & (beaten_m >= 4 * LENGTH_M),
            "outfinished": (gap_m <= LENGTH_M) & (gained_m < 0) & (gained_m > -2 * LENGTH_M),
            "kept on": (places_gained >= 0) & (gained_m > -LENGTH_M),
            "one paced": gained_m.abs() < 2 * LENGTH_M,
            "dropped back": (places_gained < 0) & (gained_m < 0),
            "no match for the winner": (finish <= 3) & (gained_m < 0),
            "made no impression": gained_m < 0,
        }
    )
