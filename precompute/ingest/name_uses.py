"""How each year's starts spell their horses, jockeys and trainers.

A name's identity depends on every year. These summaries are stored, so that a job reads the starts of only
the years that changed. A use is a distinct value of its kind's key in one year, with its `use_count`.
"""

from dataclasses import dataclass

import pandas as pd

from horace.core.snapshot import Snapshot, SnapshotBuilder, datasets
from horace.precompute.ingest.identity import resolve_horses, resolve_people
from horace.precompute.ingest.input_tables import ensure_columns
from horace.precompute.ingest.name_aliases import apply_name_aliases, load_aliases

_LAST_YEAR = "9999"


@dataclass(frozen=True)
class NameUses:
    tables: dict[str, pd.DataFrame]  # by kind, for the years of the starts that were resolved
    first_changed_year: str  # the first stored year whose names those starts change

    def store_years(self, builder: SnapshotBuilder, first_year: str) -> None:
        for kind, year in datasets.NAME_USES.list_partitions(builder):
            if year >= first_year:
                datasets.NAME_USES.remove_partitions(builder, kind, year)
        for kind, uses in self.tables.items():
            for year, rows in uses.groupby("year"):
                datasets.NAME_USES.write_table(builder, kind, str(year), rows=rows)


def resolve_names(snapshot: Snapshot, starts: pd.DataFrame, first_year: str) -> tuple[pd.DataFrame, NameUses]:
    """Return `starts`, which are all those from `first_year` on, with canonical names and jockeys' claims.

    `starts` also has `circuit` and `date`.
    """
    aliases, resolved, tables, changed_years = load_aliases(snapshot), {}, {}, [_LAST_YEAR]
    for kind, keys in _build_keys(starts).items():
        uses, use_indices = _summarize_uses(keys, starts["date"])
        years = [year for year in datasets.NAME_USES.list_values(snapshot, kind) if year < first_year]
        stored = [datasets.NAME_USES.read_table(snapshot, kind, year) for year in years]
        previous = pd.concat([*stored, uses], ignore_index=True)
        current = resolve_horses(previous) if kind == "horse" else resolve_people(previous, kind == "jockey")
        current["name"] = apply_name_aliases(current, aliases[aliases["kind"] == kind])
        is_stored = current["year"] < first_year
        for column in previous.columns.intersection(["name", "horse_id"]):
            is_changed = is_stored & (current[column].fillna("") != previous[column].fillna(""))
            changed_years += current["year"][is_changed].unique().tolist()
        tables[kind] = current[~is_stored]
        resolved[kind] = tables[kind].take(use_indices).set_axis(starts.index)
    starts = starts.assign(
        **{kind: rows["name"] for kind, rows in resolved.items()},
        horse_id=resolved["horse"]["horse_id"],
        claim_kg=starts["claim_kg"].fillna(resolved["jockey"]["claim_kg"]),
    )
    return starts, NameUses(tables, min(changed_years))


def _build_keys(starts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each kind of name, what each start says about it."""
    common = starts[["circuit"]].assign(year=starts["date"].str[:4])
    short_names = ensure_columns(starts.filter(like="short_"), ["short_jockey", "short_trainer"])
    return {
        "horse": common.assign(
            given_name=starts["horse"],
            given_id=starts["horse_id"],
            birth_year=common["year"].astype(int) - starts["age"],
            has_finish=starts["finish"].notna(),
        ),
        **{
            kind: common.assign(given_name=starts[kind], short_name=short_names[f"short_{kind}"])
            for kind in ("jockey", "trainer")
        },
    }


def _summarize_uses(keys: pd.DataFrame, dates: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Return the distinct `keys` in order of first appearance, and each row's index among them."""
    days = (pd.to_datetime(dates, format="%Y-%m-%d") - pd.Timestamp(0)).dt.days
    rows = keys.assign(day=days).sort_values("day", kind="stable")
    groups = rows.groupby(list(keys.columns), dropna=False, sort=False)
    uses = groups["day"].agg(first_day="min", last_day="max", use_count="size").reset_index()
    return uses.astype(keys.dtypes), groups.ngroup().reindex(keys.index)
