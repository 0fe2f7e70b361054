"""The dates of veterinary findings, by the horse's code. They test the slowdown flag, and train nothing."""

from collections.abc import Callable

import pandas as pd

from horace.core.domain.membership import is_in
from horace.precompute.parsing import cell_parsers, date_parsers
from horace.precompute.parsing.feed import Feed, FeedTable
from horace.precompute.parsing.file_schema import ColumnSpec, FileSchema, ParseResult

MAX_DAYS_AFTER_RACE = 2  # a horse is examined on the day, and often again the next morning

_FINDINGS_TABLE = FeedTable("vet_findings", ["horse_id", "date"], ["horse_id"], "findings")


def _convert_findings(rows: pd.DataFrame, result: ParseResult) -> None:
    result.tables[_FINDINGS_TABLE.name] = rows.rename(columns={"horse_code": "horse_id"})


class VetFindingsFeed(Feed):
    schemas = (
        FileSchema(
            "veterinary findings",
            {
                "horse_code": ColumnSpec(cell_parsers.parse_id, is_key=True),
                "date": ColumnSpec(date_parsers.parse_date, is_key=True),
            },
            {},
            _convert_findings,
        ),
    )
    tables = (_FINDINGS_TABLE,)

    def enrich_starts(self, starts: pd.DataFrame, load_table: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
        """Only the horses in the list are known to be free of findings at their other starts."""
        if (findings := load_table(_FINDINGS_TABLE.name)).empty:
            return starts
        dates = pd.to_datetime(findings["date"])
        keys = pd.concat(
            findings["horse_id"] + (dates - pd.Timedelta(days=days)).dt.strftime("%Y-%m-%d")
            for days in range(MAX_DAYS_AFTER_RACE + 1)
        )
        has_finding = is_in(starts["horse_id"] + starts["date"], keys).astype(float)
        is_listed = is_in(starts["horse_id"], findings["horse_id"])
        return starts.assign(vet_finding=starts["vet_finding"].mask(is_listed, has_finding))
