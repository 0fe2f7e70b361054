"""The specification of each timeline chart under the map."""

from collections.abc import Container
from dataclasses import asdict, dataclass
from typing import Any

from horace.dashboard.components import formatters


@dataclass(frozen=True)
class Timeline:
    """Field names are JSON keys of the replay payload."""

    label: str
    series: str  # a key of the payload's series; the browser replaces `efp` with the selected estimate
    note: str
    digits: int = 0
    span: tuple[float, float] | None = None  # the y axis's bottom and top values, or None to fit the data
    downwards: bool = False  # zero is at the top
    stacked: bool = False


def select_timelines(series: Container[str], units: str, runner_count: int) -> dict[str, dict[str, Any]]:
    """The timelines whose data is in `series`, by their value of the query key `chart`."""
    speed_unit, distance_unit = (
        formatters.get_speed_unit(units)[0],
        formatters.get_short_distance_unit(units)[0],
    )
    place_span = (runner_count, 1)
    timelines = {
        "efp": Timeline("EFP", "efp", "Expected finish position: 0 is first, and 1 is last", 2, (1, 0)),
        "rank": Timeline(
            "EFP rank", "efp_rank", "The order that the model expects at the wire", span=place_span
        ),
        "area": Timeline("EFP area", "efp", "EFP stacked: the thinner the band, the better", 2, stacked=True),
        "win": Timeline("Win chance", "win", "Chance of winning (%)", span=(0, 100), stacked=True),
        "position": Timeline("Position", "position", "Place in the running order", span=place_span),
        "speed": Timeline("Speed", "speed", f"Speed ({speed_unit})", 1),
        "stride": Timeline("Stride", "stride", "Strides a second", 2),
        "gap": Timeline("Gap", "gap", "Gap to the leader (lengths)", 1, downwards=True),
        "rail": Timeline("Off rail", "rail", f"Distance off the rail ({distance_unit})", 1, downwards=True),
    }
    return {key: asdict(timeline) for key, timeline in timelines.items() if timeline.series in series}
