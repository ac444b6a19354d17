"""LightGBM's trees in a compiled loop. For one request, LightGBM's own call takes several times as long."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Array, Floats, Ints, offsets_of
from starhop.support.jit import kernel

_ROWS_AT_ONCE = 128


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

    @classmethod
    def parse(cls, text: str, columns: Ints) -> "Forest":
        """From LightGBM's text format. Its feature `f` is read from the column `columns[f]`."""
        trees = [fields(block) for block in text.partition("end of trees")[0].split("\nTree=")[1:]]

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
        )


def fields(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.splitlines() if "=" in line)


@kernel
def predict(forest: Forest, features: Floats) -> Floats:
    """Every split is tried on a whole block of rows, which vector instructions do without a branch."""
    scores = np.zeros(len(features))
    block, places = (
        np.zeros((features.shape[1], _ROWS_AT_ONCE), np.float32),
        np.empty(_ROWS_AT_ONCE, np.int32),
    )
    for first in range(0, len(features), _ROWS_AT_ONCE):
        out = scores[first : first + _ROWS_AT_ONCE]
        for row in range(len(out)):
            for column in range(len(block)):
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
