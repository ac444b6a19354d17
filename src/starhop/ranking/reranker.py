"""The two stages at prediction time."""

from dataclasses import dataclass

import numpy as np

from starhop.arrays import Floats, Mask
from starhop.inference.lists import NO_ITEM, Lists, Rules
from starhop.inference.scored import Scored, Scorer
from starhop.items import Attributes
from starhop.ranking.evidence import Evidence
from starhop.ranking.features import Candidates, CandidateSettings, find_candidates
from starhop.ranking.ranker import Ranker
from starhop.sessions import Prefixes


@dataclass(frozen=True)
class Reranker:
    network: Scorer
    evidence: Evidence
    ranker: Ranker
    settings: CandidateSettings
    knows_repeats: bool
    """Whether the ranker was fitted with the session's own items among its candidates."""
    attributes: Attributes | None = None

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return Lists.joined([self._top(chunk, rules) for chunk in self.network.chunks(prefixes)])

    def candidates(self, prefixes: Prefixes, scored: Scored) -> Candidates:
        return find_candidates(self.evidence, prefixes, scored, self.settings, self.attributes)

    def ranked(self, candidates: Candidates, repeats: bool) -> Mask:
        """The candidates that the ranker orders."""
        return candidates.present if repeats and self.knows_repeats else candidates.present & ~candidates.own

    def _top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        scored = self.network.scored(prefixes)
        candidates = self.candidates(prefixes, scored)
        ranked = self.ranked(candidates, rules.repeats)
        scores = np.full(ranked.shape, -np.inf)
        if ranked.any():
            scores[ranked] = self.ranker.scores(candidates.features[ranked])
        if rules.repeats and not self.knows_repeats:
            _place_own_items(candidates, ranked, scores)
        if rules.blocked is not None:
            scores[rules.blocked[candidates.items]] = -np.inf

        order = np.argsort(-scores, 1, kind="stable")[:, : rules.k]
        lists, width = Lists.empty(len(prefixes), rules.k), order.shape[1]
        lists.scores[:, :width] = np.take_along_axis(scores, order, 1)
        lists.items[:, :width] = np.take_along_axis(candidates.items, order, 1)
        lists.items[np.isneginf(lists.scores)] = NO_ITEM
        if (lists.items[:, -1] == NO_ITEM).any():
            _fill(lists, scored.top(rules))
        return lists


def _place_own_items(candidates: Candidates, ranked: Mask, scores: Floats) -> None:
    """Give the session's own items the network's score, moved onto the ranker's level.

    Both scores are logarithms of unnormalised chances. The move keeps the network's odds of a repeat
    against all new candidates together.
    """
    network = candidates.network_scores.astype(np.float64)
    levels = [np.logaddexp.reduce(np.where(ranked, values, -1e30), 1) for values in (scores, network)]
    np.copyto(scores, network + (levels[0] - levels[1])[:, None], where=candidates.own)


def _fill(lists: Lists, more: Lists) -> None:
    """Continue short lists with the network's next best items, scored below all that came before."""
    for items, scores, other_items, other_scores in zip(*lists, *more, strict=True):
        count = int((items != NO_ITEM).sum())
        fresh = np.flatnonzero((other_items != NO_ITEM) & ~np.isin(other_items, items))[: len(items) - count]
        if len(fresh):
            drop = max(other_scores[fresh[0]] - scores[count - 1] + 1, 0) if count else 0
            items[count : count + len(fresh)] = other_items[fresh]
            scores[count : count + len(fresh)] = other_scores[fresh] - drop
