"""Gmax GPS points. Positions alone show neither the off nor the wire: `P`, the metres to go, does."""

import re
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import utm

from horace.core.domain import tracks
from horace.core.errors import RaceError
from horace.precompute.parsing import cell_parsers, limits
from horace.precompute.parsing.feed import Feed
from horace.precompute.parsing.file_schema import (
    LATITUDE,
    LONGITUDE,
    WIRE_COLUMNS,
    ColumnSpec,
    FileSchema,
    ParseResult,
    build_race_keys,
)
from horace.precompute.parsing.resampling import resample_race

UNDER_WAY_M = 50.0  # a field this far from the start line has not merely circled across it
P_TOLERANCE_M = 0.05  # P is given to a tenth of a metre
STALLS_TOLERANCE_M, STANDING_SPEED = 2.0, 2.0  # in the stalls, P may be this far under the distance; m/s
RACING_SPEED = 11.0  # m/s; faster than a canter to the start
MIN_RACING_SECONDS, MAX_ACCELERATION_SECONDS = 15.0, 8.0
LAST_BRITISH_CODE = "64"
METRIC_CODES = ("31", "65", "66", "67", "68")
MAX_LAST_P_M = 30.0  # a last positive P any greater is a gap in the signal, not the approach to the wire
PULLED_UP_SPEED = 5.0  # m/s; the most tired finisher is faster than this
HEADING_FIXES = 4
HALF_WIRE_M = 15.0


def parse_runner_id(cell: str) -> str:
    """A course code, the off time as yyyymmddHHMM, and a cloth number. A spreadsheet keeps only 15 digits."""
    if not re.fullmatch(r"(\d|[\dA-Z]{2})\d{14}", cell := cell.upper()):
        raise ValueError("a Gmax id of 16 characters, which a spreadsheet must keep as text")
    try:
        datetime.strptime(cell[-14:-2], "%Y%m%d%H%M")
    except ValueError:
        raise ValueError("a Gmax id with a real date and time in it") from None
    return cell.zfill(16)


def parse_timestamp(cell: str) -> float:
    try:
        timestamp = datetime.fromisoformat(cell)
    except ValueError:
        raise ValueError("a time such as 2019-11-26T13:20:38.5Z") from None
    return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).timestamp()


def _describe_course(code: str) -> dict[str, str]:
    """Return `track`, `usual_circuit` and `units`. A course in an unknown country is a circuit of its own."""
    track = tracks.TRACKS_BY_GMAX_CODE.get(code)
    units = "metric" if code in METRIC_CODES else "imperial"
    if track and track.country != tracks.BRITAIN:
        return {"track": track.code, "usual_circuit": track.country, "units": units}
    is_british = code.isdigit() and code <= LAST_BRITISH_CODE
    return {
        "track": f"GB{code}" if is_british else f"GMAX{code}",
        "usual_circuit": tracks.BRITAIN if is_british else f"Gmax course {code}",
        "units": units,
    }


def describe_runners(runner_ids: pd.Series) -> pd.DataFrame:
    """The `program_number` and the columns of `races` that each of the parsed `runner_ids` determines."""
    runner = runner_ids.str
    date = runner[2:6] + "-" + runner[6:8] + "-" + runner[8:10]
    # Races are known by their off time, which also stays the same when more of the card arrives.
    codes = runner[:2].unique()
    courses = pd.DataFrame(map(_describe_course, codes), codes, ["track", "usual_circuit", "units"], "str")
    courses = courses.loc[runner[:2]].set_axis(runner_ids.index)
    keys = build_race_keys(courses["track"], date, runner[10:14].astype(float).replace(0, 2400))
    return keys.assign(
        program_number=runner[14:].map(cell_parsers.parse_program_number),
        post_time=runner[10:12] + ":" + runner[12:14],
        run_up_m=0.0,
        usual_circuit=courses["usual_circuit"],
        units=courses["units"],
    )


def _convert_points(rows: pd.DataFrame, result: ParseResult) -> None:
    runners = describe_runners(rows["i"])
    points = rows.rename(
        columns={"t": "seconds", "x": "longitude", "y": "latitude", "sf": "stride_frequency"}
    ).join(runners)
    is_located = points["latitude"].fillna(0).ne(0) & points["longitude"].notna()
    result.add_warning(
        "skipped", (~is_located).sum(), "Rows without a position", points["race_id"][~is_located]
    )
    races, starts, positions = [], [], []
    for race_id, race in points.sort_values("seconds", kind="stable").groupby("race_id"):
        try:
            distance_m, off = find_off(race) if _has_falling_p(race) else _find_off_from_speed(race, result)
            race_points = race[is_located[race.index]].assign(
                seconds=lambda race, off=off: race["seconds"] - off
            )
            framed, frame_seconds = resample_race(race_points)
        except RaceError as error:
            result.reject_race(race_id, str(error))
            continue
        running = race_points[race_points["seconds"] >= 0].dropna(subset="p")
        runs = {number: run for number, run in running.groupby("program_number") if run["p"].nunique() > 1}
        races.append(
            race[runners.columns.drop("program_number")][:1].assign(
                distance_m=distance_m,
                frame_seconds=frame_seconds,
                **_estimate_finish_line(list(runs.values())),
            )
        )
        field = race.drop_duplicates("program_number")[["race_id", "program_number"]]
        finished_flags = {number: 0.0 for number, run in runs.items() if _has_pulled_up(run)}
        starts.append(field.assign(finished=field["program_number"].map(finished_flags).astype(float)))
        positions.append(framed)
    if races:
        race_rows = pd.concat(races)
        result.tables["frame_timing"] = race_rows[["race_id", "frame_seconds"]]
        result.tables["races"] = race_rows.drop(columns="frame_seconds")
        result.tables["starts"] = pd.concat(starts).assign(complete=0.0)  # it omits most non-finishers
        result.positions = pd.concat(positions)


def _has_falling_p(race: pd.DataFrame) -> bool:
    to_go = race.groupby("seconds")["p"].median()
    return bool(to_go.max() - to_go.min() > UNDER_WAY_M)


def _find_off_from_speed(race: pd.DataFrame, result: ParseResult) -> tuple[float, float]:
    """Like `find_off`, for courses whose P never falls: the off precedes the longest spell at racing speed.

    The distance is NaN unless P holds it.
    """
    speed = race.groupby("seconds")["v"].median().dropna()
    is_racing = speed > RACING_SPEED
    spells = speed.index.to_series()[is_racing].groupby((~is_racing).cumsum()[is_racing]).agg(["min", "max"])
    durations = spells["max"] - spells["min"]
    if not (durations >= MIN_RACING_SECONDS).any():
        raise RaceError("its P never falls and its speeds show no race")
    racing_from = spells["min"][durations.idxmax()]
    approach = speed[speed.index.to_series().between(racing_from - MAX_ACCELERATION_SECONDS, racing_from)]
    if not (standing_times := approach.index[approach < STANDING_SPEED]).size:
        raise RaceError("its P never falls and it has no standing start, so the off is unknown")
    result.add_warning(
        "repaired", 1, "Races whose P never falls, timed from their speeds", race["race_id"][:1]
    )
    return race["p"].where(race["p"] > 0).median(), standing_times[-1]


def find_off(race: pd.DataFrame) -> tuple[float, float]:
    """The race's distance, and the last moment at which no runner had crossed the start line."""
    to_go = race.dropna(subset="p").groupby("seconds")["p"]
    starting_p = race.groupby("program_number")["p"].max()
    distance_m = starting_p[starting_p <= starting_p.median() + STALLS_TOLERANCE_M].max()
    is_under_way = to_go.median() < distance_m - UNDER_WAY_M
    if not is_under_way.any():
        raise RaceError("its P never falls, so the recording does not show the race")
    tolerance_m = np.where(race["v"] < STANDING_SPEED, STALLS_TOLERANCE_M, 0) + P_TOLERANCE_M
    holding_times = (
        (~(race["p"] < distance_m - tolerance_m))
        .groupby(race["seconds"])
        .all()[lambda mask: mask & (mask.index < is_under_way.idxmax())]
    )
    if holding_times.empty:
        raise RaceError("its recording begins after the off")
    return distance_m, holding_times.index[-1]


def _find_last_row_before_wire(run: pd.DataFrame) -> int | None:
    """The row of a runner's last positive P, if it then crossed the line. The first zeros tie."""
    to_go = run["p"].to_numpy()
    crossings = np.flatnonzero((to_go[:-1] > 0) & (to_go[:-1] < MAX_LAST_P_M) & (to_go[1:] == 0))
    return int(crossings[0]) if len(crossings) else None


def _has_pulled_up(run: pd.DataFrame) -> bool:
    """Whether its last speeds before the wire are a walk. A lost signal ends at a gallop instead."""
    last = _find_last_row_before_wire(run)
    speeds = run["v"][run["p"] > 0] if last is None else run["v"].iloc[: last + 1]
    return bool(speeds.tail(HEADING_FIXES).median() < PULLED_UP_SPEED)


def _estimate_finish_line(runs: list[pd.DataFrame]) -> dict[str, float]:
    """The line through the points where the runners' P ran out, square to the way that they were going."""
    finishers = [
        (run, last) for run in runs if (last := _find_last_row_before_wire(run)) and not _has_pulled_up(run)
    ]
    if not finishers:
        return {}
    zone = utm.from_latlon(*finishers[0][0][["latitude", "longitude"]].median())[2:]
    points, headings = [], []
    for run, last in finishers:
        last_fixes = run.iloc[max(last - HEADING_FIXES, 0) : last + 2]
        east, north, *_ = utm.from_latlon(
            last_fixes["latitude"].to_numpy(), last_fixes["longitude"].to_numpy(), *zone
        )
        path = east + 1j * north
        headings.append(np.exp(1j * np.angle(path[-1] - path[0])))
        points.append(path[-2] + headings[-1] * last_fixes["p"].iloc[-2])
    heading = np.exp(1j * np.angle(np.sum(headings)))
    rotated = np.array(points) / heading
    ends = (
        np.median(rotated.real) + 1j * (np.median(rotated.imag) + np.array([-1, 1]) * HALF_WIRE_M)
    ) * heading
    latitude, longitude = utm.to_latlon(ends.real, ends.imag, *zone, strict=False)
    return dict(zip(WIRE_COLUMNS, np.column_stack([latitude, longitude]).ravel().round(8), strict=True))


_SCHEMAS = [
    FileSchema(
        "Gmax GPS points",
        {
            "t": ColumnSpec(parse_timestamp, is_key=True),
            "i": ColumnSpec(parse_runner_id, is_key=True),
            "x": ColumnSpec(cell_parsers.parse_number, LONGITUDE.valid_range),
            "y": ColumnSpec(cell_parsers.parse_number, LATITUDE.valid_range),
            "v": ColumnSpec(cell_parsers.parse_number, (0, 50)),
            "p": ColumnSpec(cell_parsers.parse_grouped_number, (0, 10 * limits.MAX_RACE_METRES)),
        },
        {"sf": ColumnSpec(cell_parsers.parse_number, (0.1, 5), sentinels=(0,))},  # strides a second
        _convert_points,
    )
]


class GmaxFeed(Feed):
    schemas = _SCHEMAS
