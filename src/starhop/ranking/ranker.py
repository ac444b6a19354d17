"""The ranker: the network's score of each candidate, corrected by trees and by what updates have learned."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from starhop.arrays import Array, Floats, Ints, under, within
from starhop.ranking.columns import COLUMN
from starhop.ranking.forest import Forest, fields, predict
from starhop.ranking.perceptron import Perceptron, corrections

if TYPE_CHECKING:
    import lightgbm

_SCORE = COLUMN["network_score"]
_TREE_KEYS = "ranker", "ranker_base"
"""The second is from format 2, whose updates added trees."""


class RankingExamples(NamedTuple):
    """Examples whose target is a candidate. Example `e` has the rows `offsets[e]:offsets[e + 1]`."""

    features: Floats
    offsets: Ints
    targets: Ints
    """The place of each target among its example's rows."""

    def split(self, count: int) -> tuple["RankingExamples", "RankingExamples"]:
        row = self.offsets[count]
        return (
            RankingExamples(self.features[:row], self.offsets[: count + 1], self.targets[:count]),
            RankingExamples(self.features[row:], self.offsets[count:] - row, self.targets[count:]),
        )


class Trees:
    def __init__(self, text: Array) -> None:
        """From LightGBM's own text format, as bytes."""
        self.text, source = text, text.tobytes().decode()
        self.names = fields(source.partition("\nTree=")[0])["feature_names"].split()
        self.columns = np.array([COLUMN[name] for name in self.names])
        self._forest = Forest.parse(source, self.columns)

    @cached_property
    def booster(self) -> "lightgbm.Booster":
        import lightgbm

        return lightgbm.Booster(model_str=self.text.tobytes().decode())

    def scores(self, features: Floats) -> Floats:
        return predict(self._forest, features)

    def contributions(self, features: Floats) -> Floats:
        """The SHAP value of each of `columns`."""
        shares = self.booster.predict(features.take(self.columns, 1), pred_contrib=True, num_threads=1)
        return np.asarray(shares)[:, :-1]


@dataclass(frozen=True)
class Ranker:
    trees: tuple[Trees, ...] = ()
    correction: Perceptron | None = None

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "Ranker | None":
        trees = tuple(Trees(arrays[key]) for key in _TREE_KEYS if key in arrays)
        correction = Perceptron(**weights) if (weights := within(arrays, "correction")) else None
        return cls(trees, correction) if trees or correction else None

    def arrays(self) -> dict[str, Array]:
        texts = {key: trees.text for key, trees in zip(_TREE_KEYS, self.trees, strict=False)}
        return texts | under("correction", self.correction._asdict() if self.correction else {})

    def scores(self, features: Floats) -> Floats:
        scores = features[:, _SCORE].astype(np.float64)
        for trees in reversed(self.trees):
            scores += trees.scores(features)
        return scores + corrections(self.correction, features) if self.correction else scores

    def contributions(self, features: Floats) -> Floats:
        """What each of `NAMES` adds to each row's score. A constant is left over.

        In the correction, that is how far the score falls if the feature takes its mean over these rows.
        What the features do only together is shared out in proportion.
        """
        rows, columns = features.shape
        result = np.zeros(features.shape)
        result[:, _SCORE] = features[:, _SCORE]
        for trees in self.trees:
            result[:, trees.columns] += trees.contributions(features)
        if self.correction:
            varied = np.where(np.eye(columns, dtype=np.bool_), features.mean(0), features[:, None])
            without = corrections(self.correction, varied.reshape(-1, columns)).reshape(rows, columns)
            whole = corrections(self.correction, features)
            falls = whole[:, None] - without
            rest = whole - corrections(self.correction, features.mean(0, keepdims=True)) - falls.sum(1)
            sizes = np.abs(falls) + 1e-12
            result += falls + rest[:, None] * sizes / sizes.sum(1, keepdims=True)
        return result
