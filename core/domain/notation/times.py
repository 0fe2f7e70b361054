"""Elapsed times and times of day."""

import re

from horace.core.domain.notation.numbers import normalize_text, parse_number

FIRST_OFF_TIME = "09:35"  # Japan's first races are off by 09:45, and Britain's last by 21:30

_MINUTES_AND_SECONDS = (
    re.compile(r"(\d{1,2})[.:']([0-5]\d)[.,\"](\d{1,3})"),  # 1.22.33
    re.compile(r"([1-9]):([0-5]\d):(\d{1,2})"),  # no race lasts an hour, so 1:22:33 is 1:22.33
    re.compile(r"(?:(\d{1,2}) ?(?:m|min|分) ?)?(\d{1,3})(?:[.,秒](\d*))? ?(?:s|secs?|秒)?"),
)
_TIME_OF_DAY = re.compile(r"0*(\d{1,2})[:.H時]?([0-5]\d)(?::\d\d|[.,]0+|分)? ?(?:([AP])\.?M\.?)?")


def parse_seconds(text: str) -> float:
    """Return seconds from 83.45, 1:23.45, 1.23.45 or 1m 23.45s."""
    text = normalize_text(text).lower()
    for pattern in _MINUTES_AND_SECONDS:
        if match := pattern.fullmatch(text):
            return float(f"{60 * int(match[1] or 0) + int(match[2])}.{match[3] or 0}")
    try:
        parts = reversed(text.removeprefix(":").split(":"))
        return sum(parse_number(part) * 60**power for power, part in enumerate(parts))
    except ValueError:
        raise ValueError("a time such as 83.45 or 1:23.45") from None


def parse_time_of_day(text: str) -> str:
    """Return HH:MM from 13:20, 1320 or 1:20 pm."""
    match = _TIME_OF_DAY.fullmatch(
        re.sub(r"(?<=^\d)[,. ](?=\d{3}$)", "", normalize_text(text)).upper().zfill(3)
    )
    if not match or int(match[1]) > 23:
        raise ValueError("a time of day such as 13:20")
    hour = int(match[1]) % 12 + 12 * (match[3] == "P") if match[3] else int(match[1])
    return f"{hour:02}:{match[2]}"


def parse_off_time(text: str) -> str:
    """Like `parse_time_of_day`, but a time before FIRST_OFF_TIME is on a 12-hour clock: 1:20 is 13:20."""
    time = parse_time_of_day(text)
    if "01:00" <= time < FIRST_OFF_TIME and not re.search(r"^09|[AP]", text.upper()):
        return f"{int(time[:2]) + 12}{time[2:]}"
    return time
