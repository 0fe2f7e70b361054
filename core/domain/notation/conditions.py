"""A race's class, surface, direction and going."""

import math
import re

from horace.core.domain.notation.numbers import normalize_text, parse_number

_SOFTNESS = {
    "hard": 0.0,
    "fast": 0.0,
    "firm": 0.0,
    "frozen": 0.0,
    "good to firm": 0.15,
    "standard": 0.15,
    "wet fast": 0.3,
    "good": 0.35,
    "good to yielding": 0.5,
    "good to soft": 0.5,
    "dead": 0.5,
    "sealed": 0.5,
    "slow": 0.6,
    "yielding": 0.65,
    "wet slow": 0.75,
    "yielding to soft": 0.75,
    "muddy": 0.8,
    "soft": 0.85,
    "very soft": 0.9,
    "holding": 0.95,
    "sloppy": 1.0,
    "heavy": 1.0,
    "very heavy": 1.0,
}


def _invert_spellings[T](spellings_by_value: dict[T, str]) -> dict[str, T]:
    return {
        spelling: value for value, spellings in spellings_by_value.items() for spelling in spellings.split()
    }


_GOINGS = _invert_spellings(
    {
        "fast": "ft fst",
        "firm": "fm frm 快地 良",
        "good to firm": "gf gd/fm gd-fm g/f 好地至快地 好快",
        "good": "gd 好地 稍重 稍",
        "good to yielding": "gy gd/yl 好地至黏地 好黏",
        "good to soft": "gs gd/sft gd-sft g/s",
        "yielding": "yl yld 黏地 重",
        "yielding to soft": "ys 黏地至軟地 黏軟",
        "soft": "sf sft 軟地",
        "heavy": "hy hvy 大爛地 不良 不",
        "standard": "std",
        "standard to slow": "std/slow",
        "slow": "sl 慢地",
        "wet fast": "wf 濕快地 濕快",
        "wet slow": "ws 濕慢地 濕慢",
        "muddy": "my",
        "sloppy": "sy sly",
        "sealed": "(sealed) 封地",
    }
)
_DIRT_GOINGS = _invert_spellings({"fast": "快地 良", "muddy": "重", "sloppy": "不良 不"})
_SURFACES = {
    "synthetic": r"\b(synthetic|synth?|all[ -]?weather|awt?|polytrack|poly|tapeta|fibresand)\b|全天候|^[ae]$",
    "turf": r"\b(turf|grass)\b|草地|芝|^t$",
    "dirt": r"\b(dirt|sand)\b|泥地|^ダ|^d$",
}
_DIRECTIONS = {"left": r"l|左|anti|counter", "right": r"r|右|clockwise"}
_CLASS_NUMBER = re.compile(r"(?:class|cls?|c) ?(\d+)\b.*|第([一二三四五六])班.*")
# Pattern races are class 1, as in Britain. Japan's classes are ranked by the wins that they require.
_NAMED_CLASSES = {
    r"\b(group|grade|grp|gr|g|jpn) ?(\d|i{1,3}|one|two|three)\b|listed|級賽|オープン|^(op|l)$": 1.0,
    r"3勝|1600万": 2.0,
    r"2勝|1000万": 3.0,
    r"1勝|500万": 4.0,
    r"新馬賽|griffin|restricted": math.nan,
    r"未勝利|新馬": 5.0,
}


def parse_surface(text: str) -> str:
    """Return turf, dirt or synthetic."""
    for surface, pattern in _SURFACES.items():
        if re.search(pattern, normalize_text(text).lower()):
            return surface
    raise ValueError("turf, dirt or synthetic")


def parse_direction(text: str) -> str | None:
    """Return left or right, or None for a straight course."""
    text = normalize_text(text).lower()
    for direction, pattern in _DIRECTIONS.items():
        if re.match(pattern, text):
            return direction
    if re.match("straight|直", text):
        return None
    raise ValueError("left or right")


def parse_race_class(text: str) -> float:
    """Return the class, in which 1 is the best, from 5, Class 5, 第五班, Group 2 or 1勝クラス."""
    text = normalize_text(text).lower()
    if match := _CLASS_NUMBER.fullmatch(text):
        return float(match[1] or "一二三四五六".index(match[2]) + 1)
    for pattern, race_class in _NAMED_CLASSES.items():
        if re.search(pattern, text):
            return race_class
    try:
        return parse_number(text)
    except ValueError:
        raise ValueError("a class such as 4, Class 4 or Group 1") from None


def parse_going(text: str, surface: str | None = None) -> str:
    """Return the going in lowercase English. An unknown one is only lowercased.

    Hong Kong's and Japan's words have other translations if `surface` is dirt or synthetic.
    """
    text = normalize_text(text).lower()
    return (_GOINGS | _DIRT_GOINGS if surface in ("dirt", "synthetic") else _GOINGS).get(text, text)


def get_softness(going: str) -> float:
    """Return `going` on one scale, from 0 (fast or firm) to 1 (sloppy or heavy), or NaN if it is unknown.

    Qualifiers are ignored, as in `heavy 10` and `good (soft in places)`. `a to b` is the mean of both.
    """
    main_going = re.split(r"[(,;\d]", parse_going(going))[0].replace("-", " ").replace("/", " to ")
    main_going = " ".join(main_going.split())
    terms = [main_going] if main_going in _SOFTNESS else main_going.split(" to ")
    return sum(_SOFTNESS.get(parse_going(term), math.nan) for term in terms) / len(terms)
