"""The standard tables that every reader returns, in SI units. An unknown value is null, never a sentinel."""

from typing import Any

import pandera.pandas as pa

from horace.core.domain.keys import CALL_KEY, FRAME_KEY, RACE_KEY, RIDE_KEY


def _build_required_column(dtype: Any, description: str, *checks: pa.Check) -> pa.Column:
    return pa.Column(dtype, list(checks), description=description)


def _build_optional_column(dtype: Any, description: str, *checks: pa.Check) -> pa.Column:
    return pa.Column(dtype, list(checks), nullable=True, description=description)


def _build_schema(key: list[str], **columns: pa.Column) -> pa.DataFrameSchema:
    return pa.DataFrameSchema(columns, unique=key, coerce=True, strict="filter", add_missing_columns=True)


_POSITIVE = pa.Check.gt(0)
_RACE_ID = _build_required_column("str", "Track, date and race number, as in BEL-2019-06-08-3")
_PROGRAM_NUMBER = _build_required_column("str", "The saddle cloth, without padding: 5, 1A")

RACES = _build_schema(
    RACE_KEY,
    race_id=_RACE_ID,
    circuit=_build_required_column("str", "Races that can be compared, such as New York flat"),
    track=_build_required_column("str", "The track's code"),
    date=_build_required_column("str", "The race day, as YYYY-MM-DD"),
    date_obscured=_build_optional_column("boolean", "Whether the feed hides the true date"),
    number=_build_required_column(int, "The race's number on the card", _POSITIVE),
    distance_m=_build_required_column(float, "The timed distance", _POSITIVE),
    run_up_m=_build_optional_column(float, "From the gate to where the clock starts", pa.Check.ge(0)),
    surface=_build_optional_column("str", "dirt, turf or synthetic"),
    course=_build_optional_column("str", "Which of the track's courses, in plain words: dirt, inner turf"),
    rail_position=_build_optional_column("str", "Where the movable rail stood: A, C+3"),
    track_name=_build_optional_column("str", "The track's full name"),
    country=_build_optional_column("str", "The track's country"),
    is_jumps=_build_optional_column("boolean", "Whether the race is over obstacles"),
    has_stalls=_build_optional_column("boolean", "Whether the race starts from stalls"),
    distance_inferred=_build_optional_column("boolean", "Whether the winner's time gave the distance"),
    direction=_build_optional_column("str", "left or right, where the feed says"),
    going=_build_optional_column("str", "The state of the ground, in plain words: fast, good to firm"),
    softness=_build_optional_column(float, "The going from 0 (fast or firm) to 1 (sloppy or heavy)"),
    race_type=_build_optional_column("str", "In plain words: maiden claiming, class 4"),
    race_class=_build_optional_column(float, "The grade of race: 1 is the best, and higher is lesser"),
    purse=_build_optional_column(float, "In the circuit's currency"),
    post_time=_build_optional_column("str", "Local time, as HH:MM"),
    implausibility=_build_optional_column("str", "What the plausibility checks found"),
    units=_build_required_column("str", "The track's own units: imperial or metric"),
    simulated=_build_required_column(bool, "Whether the race is invented"),
    frame_seconds=_build_optional_column(float, "How long one step of `frame` lasts", _POSITIVE),
    decay_steps_per_frame=_build_optional_column(
        float, "New York frames in one frame; unknown means by the clock"
    ),
    wire_latitude_1=_build_optional_column(float, "One point on the finish line, where it is known"),
    wire_longitude_1=_build_optional_column(float, "One point on the finish line"),
    wire_latitude_2=_build_optional_column(float, "Another point on the finish line"),
    wire_longitude_2=_build_optional_column(float, "Another point on the finish line"),
)

STARTS = _build_schema(
    RIDE_KEY,
    race_id=_RACE_ID,
    program_number=_PROGRAM_NUMBER,
    horse=_build_optional_column(
        "str", "The horse's name, or a label made from its id. Its identity in a circuit"
    ),
    horse_id=_build_optional_column("str", "The feed's own id for the horse"),
    jockey=_build_optional_column("str", "The jockey's name, or a label made from an id"),
    trainer=_build_optional_column("str", "The trainer's name, or a label made from an id"),
    weight_kg=_build_optional_column(float, "Weight carried", _POSITIVE),
    claim_kg=_build_optional_column(float, "The apprentice's allowance", pa.Check.ge(0)),
    draw=_build_optional_column(float, "The stall, counted from the rail", _POSITIVE),
    odds=_build_optional_column(float, "The price to 1, without the stake", pa.Check.ge(0)),
    entry=_build_optional_column(
        "str", "Runners of one race with the same entry are coupled: they share one price"
    ),
    finish=_build_optional_column(
        float, "The place at the wire. Runners in a dead heat share the better place"
    ),
    official_finish=_build_optional_column(float, "The place after any disqualification"),
    status=_build_optional_column("str", "did not finish, disqualified or void"),
    finished=_build_optional_column("boolean", "False for a runner known to have fallen or pulled up"),
    finish_seconds=_build_optional_column(float, "The runner's own time, where the feed gives it", _POSITIVE),
    beaten_m=_build_optional_column(float, "How far behind the winner it finished"),
    early_position=_build_optional_column(float, "At a first call that has no distance: 0 leads, 1 is last"),
    win_return=_build_optional_column(
        float, "What a win bet of 1 paid, stake included, where dividends are given"
    ),
    place_return=_build_optional_column(float, "What a place bet of 1 paid, stake included"),
    age=_build_optional_column(float, "In years"),
    official_rating=_build_optional_column(float, "The handicapper's rating"),
    horse_weight_kg=_build_optional_column(float, "The horse's own weight"),
    vet_finding=_build_optional_column(
        float, "1 after a veterinary finding or an incident, 0 if known to have none"
    ),
)

POSITIONS = _build_schema(
    FRAME_KEY,
    race_id=_RACE_ID,
    program_number=_PROGRAM_NUMBER,
    frame=_build_required_column(int, "The feed's own index. Frame 1 is the start"),
    latitude=_build_required_column(float, "In degrees", pa.Check.in_range(-80, 84)),
    longitude=_build_required_column(float, "In degrees", pa.Check.in_range(-180, 180)),
)

SECTIONS = _build_schema(
    CALL_KEY,
    race_id=_RACE_ID,
    program_number=_PROGRAM_NUMBER,
    call=_build_required_column(int, "Counted from 1. The last call is the finish", _POSITIVE),
    metres_to_go=_build_required_column(float, "From the call to the wire", pa.Check.ge(0)),
    seconds=_build_optional_column(float, "The runner's time from the start to the call", _POSITIVE),
    position=_build_optional_column(float, "Its place at the call", _POSITIVE),
    behind_m=_build_optional_column(
        float, "How far behind the leader it was; 0 for the leader", pa.Check.ge(0)
    ),
)
