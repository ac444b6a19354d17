"""A network's scores for a batch of prefixes, which a second stage can ask about more than once."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.lists import Lists, Rules, top_of_scores
from starhop.sessions import Prefixes


class Scored(Protocol):
    def top(self, rules: Rules) -> Lists:
        """The best items after each prefix."""

    def at(self, items: Ints) -> Floats:
        """The scores of chosen items, with one row of them a prefix."""


@dataclass(frozen=True)
class DenseScores:
    prefixes: Prefixes
    scores: Floats

    def top(self, rules: Rules) -> Lists:
        return top_of_scores(self.scores, self.prefixes, rules)

    def at(self, items: Ints) -> Floats:
        return np.take_along_axis(self.scores, items, 1)
