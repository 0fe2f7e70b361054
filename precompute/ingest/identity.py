"""One name for each horse, jockey and trainer in a circuit, which is its identity in all derived data.

The functions take the name uses of name_uses.py, and not every start.
"""

import math
from dataclasses import dataclass, field

import pandas as pd

from horace.core.domain import notation
from horace.precompute.parsing.names import canonicalize_names, normalize_names

# Sources disagree on a horse's age by a year or two, but a name is not reissued within several years.
MIN_NAMESAKE_AGE_GAP = 4

_NAME_KEY = ["circuit", "name_key"]
_HORSE_KEY = ["circuit", "identity"]


def resolve_people(uses: pd.DataFrame, has_claims: bool) -> pd.DataFrame:
    """Return `uses` of jockeys' or trainers' names with the canonical `name`, and the `claim_kg` in each.

    A shortened name fills a missing one, and is expanded if other starts give it one full form.
    """
    pairs = uses[["short_name", "given_name"]].dropna().drop_duplicates()
    full_names = pairs.drop_duplicates("short_name", keep=False).set_index("short_name")["given_name"]
    names = (
        uses["given_name"].fillna(uses["short_name"].map(full_names).astype("str")).fillna(uses["short_name"])
    )
    claims = {
        name: notation.split_claim(name) if has_claims else (name, None)
        for name in names.dropna().unique().tolist()
    }
    bare_names = names.map({name: bare_name for name, (bare_name, _) in claims.items()}).astype("str")
    return uses.assign(
        name=canonicalize_names(bare_names, uses["circuit"], uses["use_count"]),
        claim_kg=names.map({name: claim for name, (_, claim) in claims.items()}).astype(float),
    )


def resolve_horses(uses: pd.DataFrame) -> pd.DataFrame:
    """Return `uses` of horses' names with `name` and `horse_id`.

    A horse has its latest name, with a suffix if an earlier horse has that name.
    """
    given_names = uses["given_name"]
    parts = {name: notation.split_country(name) for name in given_names.dropna().unique().tolist()}
    names = given_names.map({name: bare_name for name, (bare_name, _) in parts.items()}).astype("str")
    rows = uses[["circuit", "birth_year", "first_day", "last_day"]].assign(
        horse_id=uses["given_id"],
        name=canonicalize_names(names, uses["circuit"], uses["use_count"]),
        name_key=normalize_names(names),
        country=given_names.map({name: country for name, (_, country) in parts.items()}).astype("str"),
    )
    rows = rows.sort_values("first_day", kind="stable")
    rows["identity"] = _assign_identities(rows)
    # Racecards omit the country, so they don't count against a suffix that every result has.
    rows["lacks_country"] = rows["country"].isna() & uses["has_finish"]
    by_horse = rows.groupby(_HORSE_KEY, sort=False)
    horses = by_horse.agg(
        lacks_country=("lacks_country", "any"),
        horse_id=("horse_id", "first"),
        country=("country", "first"),
        birth_year=("birth_year", "first"),
    ).reset_index()
    horse_indices = by_horse.ngroup()
    latest_names = rows.sort_values("last_day", kind="stable")["name"].groupby(horse_indices).last()
    labels = _label_namesakes(horses.assign(name=latest_names.set_axis(latest_names.index.astype(int))))
    return uses.assign(
        name=horse_indices.map(labels).astype("str"),
        horse_id=horse_indices.map(horses["horse_id"]).astype("str"),
    )


def _assign_identities(rows: pd.DataFrame) -> pd.Series:
    """A row without `horse_id` joins the horse that has its name, or the likeliest of several."""
    groups = rows.groupby(_NAME_KEY)
    horse_ids = rows["horse_id"].fillna(groups["horse_id"].transform("first")).astype("str")
    identities = ("id " + horse_ids).fillna("name " + rows["name_key"])
    is_ambiguous = (groups["horse_id"].transform("nunique") > 1) | (
        groups["country"].transform("nunique") > 1
    )
    birth_year_range = groups["birth_year"].transform("max") - groups["birth_year"].transform("min")
    is_ambiguous |= birth_year_range >= MIN_NAMESAKE_AGE_GAP
    matches = {
        index: identity
        for _, namesakes in rows[is_ambiguous].groupby(_NAME_KEY)
        for index, identity in _separate_namesakes(namesakes).items()
    }
    return pd.Series(matches, rows.index, "str").fillna(identities)


@dataclass
class _Horse:
    countries: set[str] = field(default_factory=set)
    birth_years: set[float] = field(default_factory=set)
    days: list[int] = field(default_factory=list)

    def is_compatible(self, country: str | float, birth_year: float) -> bool:
        age_gaps = [abs(birth_year - year) for year in self.birth_years]
        has_other_country = isinstance(country, str) and self.countries and country not in self.countries
        return not (has_other_country or min(age_gaps, default=0) >= MIN_NAMESAKE_AGE_GAP)


def _separate_namesakes(rows: pd.DataFrame) -> dict[int, str]:
    """Return the identity of each of one name's `rows`. Those with the most evidence are assigned first."""
    horses: dict[str, _Horse] = {}
    identities = {}
    for row in sorted(rows.itertuples(), key=lambda row: (pd.isna(row.horse_id), pd.isna(row.country))):
        days = [row.first_day, row.last_day]
        if pd.notna(row.horse_id):
            identity = f"id {row.horse_id}"
        else:
            day_gaps = {
                identity: min(abs(day - own_day) for day in horse.days for own_day in days)
                for identity, horse in horses.items()
                if horse.is_compatible(row.country, row.birth_year)
            }
            identity = min(day_gaps, key=day_gaps.__getitem__, default=f"name {row.name_key} {len(horses)}")
        horse = horses.setdefault(identity, _Horse())
        horse.days += days
        if pd.notna(row.country):
            horse.countries.add(row.country)
        if not math.isnan(row.birth_year):
            horse.birth_years.add(row.birth_year)
        identities[row.Index] = identity
    return identities


def _label_namesakes(horses: pd.DataFrame) -> pd.Series:
    """The first of `horses` with each name keeps it, so that a newcomer changes no existing URL."""
    names = horses["name"].fillna("Horse " + horses["horse_id"])
    labels = (names + " (" + horses["country"].mask(horses["lacks_country"]) + ")").fillna(names)
    birth_years = horses["birth_year"].astype("Int64").astype("str")
    for suffix in (horses["horse_id"], horses["country"], birth_years, horses["identity"].str[-1]):
        is_duplicate = horses[["circuit"]].assign(label=labels).duplicated() & suffix.notna()
        labels = labels.mask(is_duplicate, names + " (" + suffix + ")")
    return labels
