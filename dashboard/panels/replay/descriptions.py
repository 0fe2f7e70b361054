"""Text for runners, results and trip events."""

import numpy as np
import pandas as pd

from horace.core.domain import statuses
from horace.core.domain.results import is_result_amended
from horace.core.queries.races import RaceDetail
from horace.core.trip.trouble import compute_paths_wide
from horace.core.units import FURLONG_M, LENGTH_M
from horace.dashboard.components import formatters
from horace.dashboard.components.grid import Row

MIN_REPORTED_MARGIN_M = LENGTH_M / 20  # a smaller margin would be formatted as 0.0 lengths


def format_runner_name(ride: Row) -> str:
    return ride["horse"] if pd.notna(ride["horse"]) else f"No. {ride['program_number']}"


def format_lengths_with_unit(metres: float) -> str:
    return f"{formatters.format_lengths(metres)} lengths"


def get_official_place(ride: Row) -> float:
    return ride["official_finish"] if is_result_amended(ride) else ride["finish"]


def format_official_place(ride: Row) -> str:
    """`2nd`, `1st=` in a dead heat, `DQ` or `DNF`, for a row of `load_adjusted_rides`."""
    if ride.get("status") == statuses.DISQUALIFIED and pd.isna(ride["official_finish"]):
        return "DQ"
    if ride["is_non_finisher"]:
        return "DNF"
    is_tied = ride["is_dead_heat"] and not is_result_amended(ride)
    return formatters.format_place(get_official_place(ride)) + ("=" if is_tied else "")


def format_wire_place(ride: Row) -> str:
    """`1st at the wire` where that is not the official place, and otherwise an empty string."""
    is_changed = is_result_amended(ride) or (format_official_place(ride) == "DQ" and pd.notna(ride["finish"]))
    return f"{formatters.format_place(ride['finish'])} at the wire" if is_changed else ""


def format_placing(ride: Row) -> str:
    """The official place, with the place at the wire where they differ: `2nd (1st at the wire)`."""
    wire_place = format_wire_place(ride)
    return format_official_place(ride) + (f" ({wire_place})" if wire_place else "")


def format_race_outcome(race: RaceDetail) -> str:
    """The winner, margin and time, as a sentence without its full stop."""
    if not race.winners:
        return "No result yet"
    time = "" if race.winning_time is None else f" in {formatters.format_race_time(race.winning_time)}"
    winners = " and ".join(map(format_runner_name, race.winners))
    if len(race.winners) > 1:
        return f"{winners} dead-heated{time}"
    margin_m = race.winning_margin_m
    margin = f" by {format_lengths_with_unit(margin_m)}" if margin_m >= MIN_REPORTED_MARGIN_M else ""
    if race.promoted_winners:
        promoted = format_runner_name(race.promoted_winners[0])
        return f"{promoted} won on the disqualification of {winners}, first at the wire{margin}{time}"
    return f"{winners} won{margin}{time}"


def format_event_text(event: Row, runner_count: int, units: str) -> str:
    """The predicate of a sentence whose subject is the runner."""
    size, loss = event["size"], format_lengths_with_unit(event["lost_m"])
    match event["kind"]:
        case "slow_start":
            return f"broke slowly, {loss} behind the middle of the field"
        case "checked":
            return f"was checked on a rival's heels, losing {formatters.format_speed(size, units)} and {loss}"
        case "boxed_in":
            return f"was boxed in for {size:.0f} seconds"
        case "wide":
            turn_name = event["place"] if event["place"].startswith("turn") else f"the {event['place']}"
            path_count = compute_paths_wide(np.array(size))
            return f"raced {path_count:.0f} wide round {turn_name}, {loss} further than the innermost"
        case "pace":
            cause, pace = (
                ("was left with too much to do", "faster") if size > 0 else ("did too much early", "slower")
            )
            return f"{cause}, which cost {loss}: its finish was {abs(size):.1f}% {pace} than par"
        case "lead":
            unit, unit_m, digits = get_course_distance_unit(units)
            if (to_go := round(event["metres_to_go"] / unit_m, digits)) <= 0:
                return "was in front at the wire"
            return f"{'had taken the lead' if size else 'was in front'} with {to_go:,.{digits}f}{unit} to go"
        case "move" | "fade":
            verb = "gained" if event["kind"] == "move" else "lost"
            return f"{verb} {size:.0f} places in {event['end_seconds'] - event['seconds']:.0f} seconds"
    return (
        f"{'rose' if size < 0 else 'fell'} {abs(size) * (runner_count - 1):.1f} places in its expected finish"
    )


def format_event_time(event: Row) -> str:
    return "Start" if event["kind"] == "slow_start" else formatters.format_race_time(event["seconds"])


def get_event_css_class(event: Row) -> str:
    if event["kind"] == "lead":
        return "brass"
    return "good" if event["kind"] == "move" or (event["kind"] == "swing" and event["size"] < 0) else "bad"


def get_course_distance_unit(units: str) -> tuple[str, float, int]:
    """The suffix, size in metres and decimal count of the unit for distances along the course."""
    return (" m", 1.0, 0) if units == "metric" else ("f", FURLONG_M, 1)


def format_call_label(metres_to_go: float, distance_m: float, units: str) -> str:
    """The distance from the start to the call, or `Finish` at the wire."""
    return formatters.format_distance(distance_m - metres_to_go, units) if metres_to_go else "Finish"
