"""Exact SHAP values, computed once for each leaf instead of once for each row.

CatBoost's trees are oblivious: every node of a level has the same split. A row's leaf therefore determines
its outcome at every split of the tree, and so its SHAP values. The shap library explains one synthetic row
for each leaf, and a real row's values are the sum over its leaves.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Self

import numpy as np
from scipy import sparse

from horace.core.domain.array_types import FloatArray, IntArray

EMPTY_LEAF_WEIGHT = 1e-9  # shap divides by the weight of every node


@dataclass(frozen=True)
class LeafShap:
    """The SHAP values of every leaf. They are stored with a model, so that scoring need not import shap."""

    base_value: float
    split_values: FloatArray  # (leaves, trees, depth): the value of each split's feature
    feature_indices: IntArray  # (trees, depth)

    @classmethod
    def from_model_json(cls, model_json: dict[str, Any]) -> Self:
        """`model_json` is a model in CatBoost's JSON format."""
        import shap  # with matplotlib and scikit-learn, it takes a second and 100 MB

        trees = model_json["oblivious_trees"]
        depth = max(1, *(len(tree["splits"] or []) for tree in trees))  # `splits` is null for a single leaf
        # Each tree reads its own columns, so that one call explains the same leaf of every tree.
        converted = [_convert_oblivious_tree(tree, depth, index * depth) for index, tree in enumerate(trees)]
        explainer = shap.TreeExplainer({"trees": [nodes for nodes, _, _ in converted]})
        values = explainer.shap_values(np.hstack([rows for _, rows, _ in converted]))
        scale, (bias,) = model_json["scale_and_bias"]
        return cls(
            float(bias + scale * np.squeeze(explainer.expected_value)),
            (scale * values).astype(np.float32).reshape(2**depth, len(trees), depth),
            np.array([indices for _, _, indices in converted], np.int32),
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(BytesIO(data)) as arrays:
            return cls(float(arrays["base"]), arrays["values"], arrays["features"])

    def to_bytes(self) -> bytes:
        """Return an npz archive, whose keys are part of the snapshot format."""
        np.savez(
            buffer := BytesIO(), base=self.base_value, values=self.split_values, features=self.feature_indices
        )
        return buffer.getvalue()

    def build_leaf_matrix(self, feature_count: int) -> FloatArray:
        """Return the values as (trees, leaves, features)."""
        leaf_count, tree_count, _ = self.split_values.shape
        matrix = np.zeros((tree_count, leaf_count, feature_count), np.float32)
        cells = np.arange(tree_count)[:, None], np.arange(leaf_count)[:, None, None], self.feature_indices
        np.add.at(matrix, cells, self.split_values)
        return matrix


def sum_leaf_values(leaf_matrix: FloatArray, leaf_indices: IntArray) -> FloatArray:
    """Return SHAP values as (features, rows), from `build_leaf_matrix` and `leaf_indices` (rows, trees)."""
    tree_count, leaf_count, feature_count = leaf_matrix.shape
    columns = (leaf_indices.astype(np.int32) + np.arange(tree_count, dtype=np.int32) * leaf_count).ravel()
    row_offsets = np.arange(len(leaf_indices) + 1, dtype=np.int32) * tree_count
    membership = sparse.csr_array(
        (np.ones(leaf_indices.size, np.float32), columns, row_offsets),
        (len(leaf_indices), tree_count * leaf_count),
    )
    return (membership @ leaf_matrix.reshape(-1, feature_count)).T


def _convert_oblivious_tree(
    tree: dict[str, Any], depth: int, first_column: int
) -> tuple[dict[str, Any], FloatArray, IntArray]:
    """Return `tree` in shap's node format, a synthetic row for each leaf, and each column's feature index."""
    splits: Sequence[dict[str, Any]] = tree["splits"] or []
    feature_indices = np.array([split["float_feature_index"] for split in splits], int)
    borders = np.argsort(np.argsort([split["border"] for split in splits])) + 0.5  # only their order matters
    columns = np.array([feature_indices.tolist().index(index) for index in feature_indices], int)

    rows = np.zeros((2**depth, depth))
    for bit in range(len(splits)):  # bit i of a leaf's index is set if the row is above border i
        is_above = (np.arange(2**depth) >> bit) & 1
        column, values = int(columns[bit]), is_above * (borders[bit] + 0.5)
        column_values = np.maximum(rows[:, column], values)
        rows[:, column] = column_values

    leaf_weights = np.maximum(tree["leaf_weights"], EMPTY_LEAF_WEIGHT)
    node_splits = np.repeat(np.arange(len(splits))[::-1], 2 ** np.arange(len(splits)))  # the last is the root
    left_children, leaf_markers = 2 * np.arange(len(node_splits)) + 1, np.full(len(leaf_weights), -1)
    nodes = {
        "children_left": np.r_[left_children, leaf_markers],
        "children_right": np.r_[left_children + 1, leaf_markers],
        "children_default": np.r_[left_children, leaf_markers],
        "features": np.r_[first_column + columns[node_splits], leaf_markers],
        "thresholds": np.r_[borders[node_splits], leaf_markers],
        "values": np.r_[np.zeros(len(node_splits)), tree["leaf_values"]][:, None],
        "node_sample_weight": np.concatenate(
            [leaf_weights.reshape(2**level, -1).sum(axis=1) for level in range(len(splits) + 1)]
        ),
    }
    return nodes, rows, np.pad(feature_indices, (0, depth - len(splits)))
