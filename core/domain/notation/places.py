"""Finishing places, and the statuses that stand in for one."""

import re

from horace.core.domain import statuses
from horace.core.domain.notation.numbers import normalize_text

_STATUSES = {
    code: status
    for status, codes in {
        statuses.SCRATCHED: "SCR SCRATCH SCRATCHED LSCR NR NONRUNNER WD WDN WV WVA WX WXA WXNR WR WITHDRAWN "
        "除外 取消 除 取 競走除外 出走取消 退出",
        statuses.DID_NOT_FINISH: "DNF DIDNOTFINISH PU P PULLEDUP F FE FELL UR U UNSEATED UNSEATEDRIDER BD B "
        "BROUGHTDOWN RO RANOUT SU SLIPPEDUP REF R REFUSED RR RTR CO CARRIEDOUT LFT LEFT LR FF TNP EASED "
        "中止 中 競走中止 落馬",
        statuses.DISQUALIFIED: "DSQ DISQ DQ DISQUALIFIED 失格 失",
        statuses.VOID: "VOI VOID 不成立",
    }.items()
    for code in codes.split()
}
_PLACE = re.compile(
    r"(?:=|DH ?)?([+-]?\d+)(?:[.,]0+)?(?:ST|ND|RD|TH|着)?[ -]?\(?(?:=|DH|平頭馬|同着|降|再)?\)?"
)


def parse_finish(text: str) -> int | str:
    """Return the place in 3, 3rd, =3 or `3 DH`, or else the value in `statuses` that PU or 中止 denotes."""
    text = normalize_text(text).upper()
    if status := _STATUSES.get(re.sub(r"[\W_]", "", text)):
        return status
    if match := _PLACE.fullmatch(text):
        return int(match[1])
    raise ValueError("a place such as 3, or SCR for a scratched horse, or DNF for one that did not finish")
