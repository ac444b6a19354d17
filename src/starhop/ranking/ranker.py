"""The ranker: the network's score of each candidate, corrected by a perceptron."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from starhop.arrays import Array, Floats, Ints, under, within
from starhop.ranking.columns import COLUMN, FORMAT_3_NAMES
from starhop.ranking.forest import Trees
from starhop.ranking.perceptron import Perceptron, corrections, gradients, inputs_of

_SCORE = COLUMN["network_score"]
_TREE_KEYS = "ranker", "ranker_base"
"""The second is from format 2, whose updates added trees."""
_WAYPOINTS = ((np.arange(4) + 0.5) / 4).astype(np.float32)


@dataclass(frozen=True)
class Ranker:
    perceptron: Perceptron | None = None
    names: tuple[str, ...] = ()
    """The perceptron's features."""
    trees: tuple[Trees, ...] = ()
    """Only a model that was trained in format 3 or earlier has any."""

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "Ranker | None":
        trees = tuple(Trees(arrays[key]) for key in _TREE_KEYS if key in arrays)
        if not (weights := within(arrays, "correction")):
            return cls(trees=trees) if trees else None
        names = (
            tuple(arrays["features"].tobytes().decode().split()) if "features" in arrays else FORMAT_3_NAMES
        )
        return cls(Perceptron(**weights), names, trees)

    def arrays(self) -> dict[str, Array]:
        arrays = {key: trees.text for key, trees in zip(_TREE_KEYS, self.trees, strict=False)}
        if self.perceptron:
            arrays |= under("correction", self.perceptron._asdict())
            arrays["features"] = np.frombuffer(" ".join(self.names).encode(), np.uint8)
        return arrays

    @cached_property
    def columns(self) -> Ints:
        return np.array([COLUMN[name] for name in self.names], np.int64)

    def uncorrected(self, features: Floats) -> Floats:
        """What the perceptron's output is added to."""
        scores = features[:, _SCORE].astype(np.float64)
        for trees in reversed(self.trees):
            scores += trees.scores(features)
        return scores

    def inputs(self, features: Floats) -> Floats:
        """The perceptron's features, of which those past the rows' end are 0."""
        taken = features.take(self.columns, -1, mode="clip")
        taken[..., self.columns >= features.shape[-1]] = 0
        return taken

    def scores(self, features: Floats) -> Floats:
        scores = self.uncorrected(features)
        return scores + corrections(self.perceptron, features, self.columns) if self.perceptron else scores

    def contributions(self, features: Floats) -> Floats:
        """What each column adds to each row's score. A constant is left over.

        For the perceptron these are integrated gradients, from the mean of the rows. What the few waypoints
        miss is shared out in proportion.
        """
        result = np.zeros((len(features), len(COLUMN)))
        result[:, _SCORE] = features[:, _SCORE]
        for trees in self.trees:
            trees.add_contributions(features, result)
        if self.perceptron:
            inputs = inputs_of(self.inputs(features), self.perceptron.scaling)
            middle = inputs.mean(0)
            way = middle + _WAYPOINTS[:, None, None] * (inputs - middle)
            shares = gradients(self.perceptron, way).mean(0).astype(np.float64) * (inputs - middle)
            rest = corrections(self.perceptron, features, self.columns) - shares.sum(1)
            sizes = np.abs(shares) + 1e-12
            result[:, self.columns] += shares + (rest - rest.mean())[:, None] * sizes / sizes.sum(
                1, keepdims=True
            )
        return result
