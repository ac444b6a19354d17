"""A network's scores for a batch of prefixes, which a second stage can ask about more than once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.lists import Lists, Rules, top_of_scores
from starhop.sessions import Prefixes, SomePrefixes


class Scored(Protocol):
    def top(self, rules: Rules) -> Lists:
        """The best items after each prefix."""

    def at(self, items: Ints) -> Floats:
        """The scores of chosen items, with one row of them a prefix."""


@runtime_checkable
class Scorer(Protocol):
    """A model that has a score for every item."""

    def scored(self, prefixes: Prefixes) -> Scored:
        """For at most one of `chunks`."""

    def chunks(self, prefixes: SomePrefixes) -> Iterator[SomePrefixes]:
        """The prefixes in batches whose scores fit in memory."""

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        """The best items after each prefix."""


@dataclass(frozen=True)
class DenseScores:
    prefixes: Prefixes
    scores: Floats

    def top(self, rules: Rules) -> Lists:
        return top_of_scores(self.scores, self.prefixes, rules)

    def at(self, items: Ints) -> Floats:
        return np.take_along_axis(self.scores, items, 1)
