"""Searching and sorting every row of a table."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from horace.core.queries.text_matching import build_natural_key, build_needle, normalize_text, split_terms


def search_rows(
    rows: pd.DataFrame, query: str, formatters: Mapping[str, Callable[[Any], str]]
) -> pd.DataFrame:
    """Return the `rows` that match `query` in the columns of `formatters`, each formatted by its function.

    If any cell holds the whole query, only such rows match: "Jockey 13" is not every jockey on the 13th.
    Otherwise each term must match some cell of the row.
    """
    terms = split_terms(query)
    if not terms:
        return rows
    indexes = []
    for column, format_value in formatters.items():
        codes, values = pd.factorize(rows[column])
        texts = [normalize_text(format_value(value)) for value in values.tolist()]
        indexes.append((codes, [*texts, ""]))  # a null has the code -1

    def match_phrase(phrase: str) -> np.ndarray:
        needle, mask = build_needle(phrase), np.zeros(len(rows), bool)
        for codes, texts in indexes:
            mask |= np.array([needle in text for text in texts])[codes]
        return mask

    mask = match_phrase(" ".join(terms))
    return rows[mask if mask.any() else np.all([match_phrase(term) for term in terms], axis=0)]


def sort_rows(rows: pd.DataFrame, column: str, descending: bool) -> pd.DataFrame:
    """Sort stably by `column`, with text in natural order, and nulls last in both directions."""

    def compute_sort_keys(values: pd.Series) -> pd.Series:
        if pd.api.types.infer_dtype(values) != "string":
            return values
        texts = sorted(values.dropna().unique().tolist(), key=build_natural_key)
        return values.map({text: index for index, text in enumerate(texts)})

    return rows.sort_values(column, ascending=not descending, kind="stable", key=compute_sort_keys)
