"""The boosted trees that model folders of formats 1 to 3 hold, in LightGBM's text format."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from starhop.arrays import Array, Floats, Ints, offsets_of
from starhop.ranking.columns import COLUMN
from starhop.support.jit import kernel

_ROWS_AT_ONCE = 128
_COLUMNS = len(COLUMN)


class Forest(NamedTuple):
    """Tree `t` has the splits from `offsets[t]` on, and the leaves from `offsets[t] + t` on.

    As in LightGBM, a child is a later split of its tree, or -1 minus a leaf's number.
    """

    offsets: Ints
    columns: Ints
    thresholds: Floats
    lefts: Ints
    rights: Ints
    leaves: Floats
    leaf_sizes: Floats
    """The training rows that ended in each leaf."""

    @classmethod
    def parse(cls, text: str, columns: Ints) -> "Forest":
        """From LightGBM's text format. Its feature `f` is read from the column `columns[f]`."""
        trees = [_fields(block) for block in text.partition("end of trees")[0].split("\nTree=")[1:]]

        def joined(key: str, dtype: type) -> Array:
            return np.array(" ".join(tree[key] for tree in trees).split(), dtype)

        exact = joined("threshold", np.float64)
        near = exact.astype(np.float32)
        return cls(
            offsets_of(joined("num_leaves", np.int64) - 1),
            columns[joined("split_feature", np.int64)],
            np.where(
                near > exact, np.nextafter(near, np.float32(-np.inf)), near
            ),  # Splits float32 the same way.
            joined("left_child", np.int32),
            joined("right_child", np.int32),
            joined("leaf_value", np.float64),
            np.concatenate(
                [np.array(tree.get("leaf_count", "").split() or ["1"], np.float64) for tree in trees]
            ),
        )


class Trees:
    def __init__(self, text: Array) -> None:
        self.text, source = text, text.tobytes().decode()
        names = _fields(source.partition("\nTree=")[0])["feature_names"].split()
        self._forest = Forest.parse(source, np.array([COLUMN[name] for name in names]))

    def scores(self, features: Floats) -> Floats:
        return _predict(self._forest, features)

    def add_contributions(self, features: Floats, result: Floats) -> None:
        """Saabas's method: each split on a row's path credits its feature with the change in mean score."""
        _credit(self._forest, self._means, features, result)

    @cached_property
    def _means(self) -> Floats:
        return _split_means(self._forest)


def _fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.splitlines() if "=" in line)


@kernel
def _predict(forest: Forest, features: Floats) -> Floats:
    """Every split is tried on a whole block of rows, which vector instructions do without a branch."""
    scores = np.zeros(len(features))
    block, places = (
        np.zeros((_COLUMNS, _ROWS_AT_ONCE), np.float32),
        np.empty(_ROWS_AT_ONCE, np.int32),
    )
    for first in range(0, len(features), _ROWS_AT_ONCE):
        out = scores[first : first + _ROWS_AT_ONCE]
        for row in range(len(out)):
            for column in range(features.shape[1]):
                block[column, row] = features[first + row, column]
        for tree in range(len(forest.offsets) - 1):
            start, end = forest.offsets[tree], forest.offsets[tree + 1]
            places[:] = 0 if end > start else -1
            for split in range(start, end):
                column, threshold, number = (
                    forest.columns[split],
                    forest.thresholds[split],
                    np.int32(split - start),
                )
                left, right = forest.lefts[split], forest.rights[split]
                for row in range(_ROWS_AT_ONCE):
                    child = left if block[column, row] <= threshold else right
                    places[row] = child if places[row] == number else places[row]
            for row in range(len(out)):
                out[row] += forest.leaves[start + tree - 1 - places[row]]
    return scores


@kernel
def _split_means(forest: Forest) -> Floats:
    """The mean score of the training rows that reached each split."""
    totals, sizes = np.zeros(len(forest.columns)), np.zeros(len(forest.columns))
    for tree in range(len(forest.offsets) - 1):
        start = forest.offsets[tree]
        for split in range(forest.offsets[tree + 1] - 1, start - 1, -1):
            for child in forest.lefts[split], forest.rights[split]:
                leaf = start + tree - 1 - child
                totals[split] += (
                    totals[start + child] if child >= 0 else forest.leaves[leaf] * forest.leaf_sizes[leaf]
                )
                sizes[split] += sizes[start + child] if child >= 0 else forest.leaf_sizes[leaf]
    return totals / np.maximum(sizes, 1)


@kernel
def _credit(forest: Forest, means: Floats, features: Floats, result: Floats) -> None:
    for tree in range(len(forest.offsets) - 1):
        start = forest.offsets[tree]
        for row in range(len(features) if forest.offsets[tree + 1] > start else 0):
            place = 0
            while place >= 0:
                split = start + place
                column = forest.columns[split]
                value = features[row, column] if column < features.shape[1] else 0
                place = forest.lefts[split] if value <= forest.thresholds[split] else forest.rights[split]
                reached = means[start + place] if place >= 0 else forest.leaves[start + tree - 1 - place]
                result[row, column] += reached - means[split]
