"""How alike items are, by what visitors do and by what the catalogue says."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from starhop.arrays import Floats, Ints, spans
from starhop.catalogue.attributes import Postings
from starhop.inference.item_vectors import ItemVectors, browsed_like
from starhop.inference.lists import NO_ITEM, Lists, Rules, best_candidates, top_of_scores
from starhop.inference.predictor import Explained, Predictor, Reason
from starhop.items import Attributes
from starhop.sessions import Prefixes

DEPTH = 100
"""Of each of the two measures' lists, from which similar items are chosen."""
HALF_TRUSTED = 30
"""With so many clicks, what an item's clicks say of it counts half."""
BEHAVIOUR_WEIGHT = 0.7
_EASE = 5
_ALIKE = 0.2


@dataclass(frozen=True)
class Likeness:
    """Either measure may be missing, and either may have no row for an item."""

    attributes: Attributes | None
    vectors: ItemVectors | None

    def pairs(self, rows: Ints) -> Floats:
        """The higher of the two cosines, for each pair of these items."""
        found = np.zeros((len(rows), len(rows)), np.float32)
        for table in self._term_rows(rows), self._embeddings(rows):
            found = np.maximum(found, table @ table.T)
        return found

    def by_embedding(self, item: int, rows: Ints) -> Floats:
        found: Floats = self._embeddings(rows) @ self._embeddings(np.array([item]))[0]
        return found

    def by_content(self, item: int) -> Floats:
        """The cosine of every item's terms with this one's."""
        assert self.attributes
        _, prices, offsets, terms, weights = self.attributes
        starts, holders, held_weights = self._by_term
        own = slice(offsets[item], offsets[item + 1])
        counts = starts[terms[own] + 1] - starts[terms[own]]
        at = spans(starts[terms[own]], counts)
        return np.bincount(
            holders[at], held_weights[at] * np.repeat(weights[own], counts), len(prices)
        ).astype(float)

    @cached_property
    def _by_term(self) -> Postings:
        assert self.attributes
        rows = np.arange(len(self.attributes.prices), dtype=np.int32)
        return Postings.of(self.attributes, rows, self.attributes.terms.max(initial=0) + 1)

    def _embeddings(self, rows: Ints) -> Floats:
        if self.vectors is None:
            return np.zeros((len(rows), 0), np.float32)
        has_one = rows < len(self.vectors.rows)
        return self.vectors.vectors(np.where(has_one, rows, 0)) * has_one[:, None]

    def _term_rows(self, rows: Ints) -> Floats:
        """Over only the terms that these items have."""
        if self.attributes is None:
            return np.zeros((len(rows), 0), np.float32)
        _, _, offsets, terms, weights = self.attributes
        lengths = offsets[rows + 1] - offsets[rows]
        at = spans(offsets[rows], lengths)
        used, columns = np.unique(terms[at], return_inverse=True)
        table = np.zeros((len(rows), len(used)), np.float32)
        table[np.repeat(np.arange(len(rows)), lengths), columns] = weights[at]
        return table


@dataclass(frozen=True)
class Similar(Predictor):
    """The items most like the last click by both measures. The fewer the clicks, the more content counts."""

    likeness: Likeness
    behaviour: Predictor
    """Of the trained items: their nearest embeddings, or else what follows them."""
    clicks: Ints
    trained: int

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return Lists.joined([self._top(one, rules) for one in prefixes.chunks(1)])

    def _top(self, prefix: Prefixes, rules: Rules) -> Lists:
        item, depth = int(prefix[0][-1]), max(rules.k, DEPTH)
        content, followers = self.likeness.by_content(item), np.zeros(0, np.int32)
        if item < self.trained:
            blocked = None if rules.blocked is None else rules.blocked[: self.trained]
            own = Rules(min(depth, self.trained), rules.repeats, blocked)
            followers = self.behaviour.top(prefix, own).items[0]
            followers = followers[followers != NO_ITEM]
        described = top_of_scores(content[None], prefix, Rules(depth, rules.repeats, rules.blocked)).items[0]
        rows = np.concatenate([followers, np.setdiff1d(described[described != NO_ITEM], followers)])
        behaviour = np.pad(_EASE / (np.arange(len(followers)) + _EASE), (0, len(rows) - len(followers)))
        if self.likeness.vectors is not None:
            behaviour = np.maximum(self.likeness.by_embedding(item, rows), 0)
        weights = BEHAVIOUR_WEIGHT * np.sqrt(self._trust(self.clicks[item]) * self._trust(self.clicks[rows]))
        scores = weights * behaviour + (1 - BEHAVIOUR_WEIGHT) * content[rows]
        return best_candidates(rows[None], scores[None], prefix, rules)

    @staticmethod
    def _trust(clicks: Ints) -> Floats:
        return clicks / (clicks + HALF_TRUSTED)

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        item = int(asked.prefixes[0][-1])
        content, name = self.likeness.by_content(item)[asked.listed], asked.name(item)
        clicked = np.minimum(self.clicks[asked.listed], self.clicks[item]) > 0
        both = Reason("attributes", f"Its description is like that of {name}."), browsed_like(name)
        return [
            [
                reason
                for reason, holds in zip(both, (cosine >= _ALIKE or not has_clicks, has_clicks), strict=True)
                if holds
            ]
            for cosine, has_clicks in zip(content, clicked, strict=True)
        ]
