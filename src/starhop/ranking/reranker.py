"""The two stages at prediction time."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from starhop.arrays import Floats, Ints, Mask, filled
from starhop.inference.item_vectors import ItemVectors
from starhop.inference.lists import NO_ITEM, Lists, Rules, best_candidates, fill
from starhop.inference.predictor import Explained, Predictor, Reason, Scorer, by_view
from starhop.inference.scored import Scored
from starhop.items import Attributes
from starhop.ranking.evidence import Evidence
from starhop.ranking.features import NO_EXTRA, Candidates, CandidateSettings, find_candidates
from starhop.ranking.ranker import Ranker
from starhop.ranking.reasons import ranker_reasons
from starhop.sessions import Prefixes


@dataclass(frozen=True)
class Reranker(Predictor):
    network: Scorer
    evidence: Evidence
    ranker: Ranker
    settings: CandidateSettings
    knows_repeats: bool
    """Whether the ranker was fitted with the session's own items among its candidates."""
    attributes: Attributes | None = None
    _latest: dict[tuple[bytes, bytes], Candidates] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )
    """Of the last single session, whose reasons may be asked for next."""

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self.tops(prefixes, [rules])[0]

    def tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        return by_view([self._tops(chunk, views) for chunk in self.network.chunks(prefixes)])

    @property
    def suits_threads(self) -> bool:
        return self.network.suits_threads

    @property
    def scorer(self) -> Scorer:
        return self.network

    @property
    def embeddings(self) -> ItemVectors | None:
        return self.network.embeddings

    def with_attributes(self, attributes: Attributes) -> Self:
        return replace(self, attributes=attributes)

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        prefixes = asked.prefixes
        candidates = self._latest.get(_key(prefixes)) or self.candidates(
            prefixes, self.network.scored(prefixes)
        )
        ranked = self.ranked(candidates, asked.repeats)
        return ranker_reasons(self.ranker, candidates.items[ranked], candidates.features[ranked], asked)

    def candidates(self, prefixes: Prefixes, scored: Scored, extra: Ints = NO_EXTRA) -> Candidates:
        return find_candidates(self.evidence, prefixes, scored, self.settings, self.attributes, extra)

    def ranked(self, candidates: Candidates, repeats: bool) -> Mask:
        """The candidates that the ranker orders."""
        return candidates.listable(repeats and self.knows_repeats)

    def _tops(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        scored, repeats = self.network.scored(prefixes), any(rules.repeats for rules in views)
        candidates = self.candidates(prefixes, scored, NO_EXTRA if views[0].among is None else views[0].among)
        if views[0].among is not None:
            usual = candidates.present.sum(1, keepdims=True) - len(views[0].among)
            candidates.items[np.arange(candidates.items.shape[1]) < usual] = NO_ITEM
        elif len(prefixes) == 1:
            self._latest.clear()
            self._latest[_key(prefixes)] = candidates
        ranked = self.ranked(candidates, repeats)
        scores, at = filled(ranked.shape, -np.inf), ranked.ravel().nonzero()[0]  # Quicker than a mask.
        scores.put(at, self.ranker.scores(candidates.features.reshape(ranked.size, -1).take(at, 0)))
        if repeats and not self.knows_repeats:
            _place_own_items(candidates, ranked, scores)
        found = [best_candidates(candidates.items, scores, prefixes, rules) for rules in views]
        for lists, rules in zip(found, views, strict=True):
            if rules.among is None and not lists.are_full:
                fill(lists, scored.top(rules))
        return found


def _key(one: Prefixes) -> tuple[bytes, bytes]:
    own = slice(one.starts[0], one.ends[0])
    return one.clicks[own].tobytes(), b"" if one.events is None else one.events[own].tobytes()


def _place_own_items(candidates: Candidates, ranked: Mask, scores: Floats) -> None:
    """Give the session's own items the network's score, moved onto the ranker's level.

    Both scores are logarithms of unnormalised chances. The move keeps the network's odds of a repeat
    against all new candidates together.
    """
    network = candidates.network_scores.astype(np.float64)
    levels = [np.logaddexp.reduce(np.where(ranked, values, -1e30), 1) for values in (scores, network)]
    np.copyto(scores, network + (levels[0] - levels[1])[:, None], where=candidates.own)
