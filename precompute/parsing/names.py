"""The identity of a horse's, person's or circuit's name."""

import pandas as pd

from horace.core.domain.notation.names import normalize_name, split_country

_HORSE_AND_BRAND = r"^(?P<horse>.*?)(?: ?[(（](?P<horse_id>[A-Z]{1,2}\d{3})[)）])?$"


def split_brand_numbers(names: pd.Series) -> pd.DataFrame:
    """Return `horse` and `horse_id` from names as the Hong Kong Jockey Club prints them: `Echo (K411)`."""
    return names.str.extract(_HORSE_AND_BRAND)


def normalize_names(names: pd.Series) -> pd.Series:
    return names.map({name: normalize_name(name) for name in names.dropna().unique().tolist()}).astype("str")


def normalize_horse_names(names: pd.Series) -> pd.Series:
    """Like `normalize_names`, but also without a country suffix."""
    keys = {name: normalize_name(split_country(name)[0]) for name in names.dropna().unique().tolist()}
    return names.map(keys).astype("str")


def canonicalize_names(names: pd.Series, circuits: pd.Series, use_counts: pd.Series) -> pd.Series:
    """Give equal names in each circuit the commonest of their spellings that has both cases."""
    key = ["circuit", "identity"]
    rows = pd.DataFrame({"circuit": circuits, "identity": normalize_names(names), "name": names}, dtype="str")
    spellings = rows.assign(use_count=use_counts).groupby([*key, "name"], as_index=False).sum()
    spellings["is_one_case"] = spellings["name"].str.isupper() | spellings["name"].str.islower()
    ranked = spellings.sort_values(["is_one_case", "use_count", "name"], ascending=[True, False, True])
    return rows[key].merge(ranked.drop_duplicates(key), how="left")["name"].set_axis(names.index)
