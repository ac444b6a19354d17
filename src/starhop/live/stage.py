"""The live stage: it orders a frozen model's best items together with those that the live counts propose."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.list_builder import ListBuilder, known_clicks
from starhop.inference.lists import NO_ITEM, Lists, Rules, allowed, best_candidates, fill
from starhop.inference.merchandising import arranged, deepened, is_plain
from starhop.live.features import COLUMN, DEPTH, FROZEN_SESSIONS, Numbering
from starhop.live.tables import MOST_NEW_ITEMS
from starhop.ranking.perceptron import Perceptron, corrections
from starhop.sessions import Prefixes
from starhop.support.jit import inline, kernel

Scoring = Callable[[Floats], Floats]
"""From the features of candidates to their scores."""

_PRIOR, _LENGTH, _STEPS, _ALL_STEPS = (COLUMN[name] for name in ("prior", "length", "steps_1h", "last_1h"))
_LISTED, _UNTRAINED, _SESSIONS = (COLUMN[name] for name in ("listed", "untrained", "clicks_7d"))
_GUARDED_PLACES = 10
_UNFILTERED = [Rules(DEPTH, False), Rules(DEPTH, True)]


def ranker_scoring(ranker: Perceptron | None) -> Scoring:
    """The prior, corrected by the live ranker for sessions with a click, as all its examples had."""

    if ranker is None:
        return lambda features: features[:, _PRIOR]
    return lambda features: _corrected(ranker, features)


@kernel
def _corrected(ranker: Perceptron, features: Floats) -> Floats:
    added = corrections(ranker, features, np.arange(len(ranker.scaling)))
    return features[:, _PRIOR] + added * (features[:, _LENGTH] > 0)


@kernel
def _spread(items: Ints, scores: Floats, features: Floats, floored: bool) -> Floats:
    """From one score for each candidate, end to end, to rows like those of `items`."""
    spread, used = np.full(items.shape, -np.inf), 0
    for row in range(len(items)):
        size = int(np.count_nonzero(items[row] != NO_ITEM))
        spread[row, :size] = scores[used : used + size]
        if floored and size:
            _hold_back_lone_items(spread[row, :size], features[used : used + size])
            _raise_to_steps(spread[row, :size], features[used : used + size])
        used += size
    return spread


@inline
def _hold_back_lone_items(scores: Floats, features: Floats) -> None:
    """An untrained item that one session alone has clicked stays behind ten others, whatever its score."""
    is_lone = (features[:, _UNTRAINED] > 0) & (features[:, _LISTED] == 0) & (features[:, _SESSIONS] <= 1)
    if is_lone.any() and not is_lone.all():
        level = np.sort(scores[~is_lone])[-_GUARDED_PLACES:][0]
        for at in np.flatnonzero(is_lone):
            if scores[at] >= level:  # They keep their order.
                scores[at] = level - 1e-3 / (1 + scores[at] - level)


@inline
def _raise_to_steps(scores: Floats, features: Floats) -> None:
    """No candidate's probability is below its share of the last hour's steps, less two standard deviations.

    A ranker fitted on a steady site has never seen a rush, and would explain one away. Where rules cut
    the frozen list short, its few items must not inherit the probability of the places that are missing.
    """
    best, listed = scores.max(), features[:, _LISTED].sum()
    total = best + np.log(np.exp(scores - best).sum())
    if 0 < listed < DEPTH:  # As in the prior, place p has a share of about 1 / (p + 2).
        total += np.log(np.log1p(DEPTH / 2.5) / np.log1p(listed / 2.5))
    for at in range(len(scores)):
        sure = features[at, _STEPS] - 2 * np.sqrt(features[at, _STEPS])
        if sure > 0:
            scores[at] = max(scores[at], total + np.log(sure / (features[at, _ALL_STEPS] + FROZEN_SESSIONS)))


class Proposals(NamedTuple):
    """One row a session."""

    items: Ints
    scores: Floats
    features: Floats
    """Of the items that are not `NO_ITEM`, end to end."""

    @property
    def has_clicks(self) -> bool:
        """Whether the live counts know a click of the first session."""
        return bool(len(self.features) and self.features[0, _LENGTH])


@dataclass(frozen=True)
class LiveStage:
    builder: ListBuilder
    numbering: Numbering
    scoring: Scoring
    has_logits: bool = True
    """Whether a softmax makes the scores probabilities."""

    @property
    def items(self) -> int:
        return self.numbering.known + MOST_NEW_ITEMS

    def frozen(self, prefixes: Prefixes, views: Sequence[Rules]) -> list[Lists]:
        """The frozen model's plain lists."""
        builder = self.builder
        own = [
            rules
            if rules.blocked is None and rules.k <= builder.items
            else Rules(
                min(rules.k, builder.items),
                rules.repeats,
                None if rules.blocked is None else rules.blocked[: builder.items],
                None if rules.among is None else rules.among[rules.among < builder.items],
            )
            for rules in views
        ]
        return builder.plain(known_clicks(prefixes, builder.readable), own)

    def scored(self, items: Ints, features: Floats) -> Proposals:
        return Proposals(items, _spread(items, self.scoring(features), features, self.has_logits), features)

    def lists(
        self,
        prefixes: Prefixes,
        proposals: Proposals,
        rules: Rules,
        repeating: Lists | None,
        whole: Lists | None = None,
    ) -> Lists:
        """Where the rules allow repeats, `repeating` has the frozen lists that do.

        `whole` has the frozen lists under the rules themselves, if the caller has them already.
        """
        items, scores, _ = proposals
        if rules.repeats and repeating:
            items, scores = _with_own_items(prefixes, items, scores, repeating, replace(rules, repeats=False))

        def ask(rows: slice, rules: Rules) -> Lists:
            some = prefixes if rows == slice(None) else prefixes.take(rows)
            lists = best_candidates(items[rows], scores[rows], some, rules)
            if not lists.are_full:
                longer = replace(rules, k=rules.k + int(some.lengths.max()))
                fill(lists, whole or best_candidates(*self.frozen(some, [longer])[0], some, rules))
            return lists

        if is_plain(rules, self.builder.groups is not None):
            return ask(slice(None), rules)
        codes = None if self.builder.codes is None else self.builder.codes[: self.numbering.known]
        return arranged(
            ask(slice(None), deepened(rules, self.items)), ask, prefixes, rules, codes, self.items
        )


def frozen_views(rules: Rules) -> list[Rules]:
    """What the model is asked: for candidates, and with repeats also where the session's items stand."""
    views = _UNFILTERED[: 2 if rules.repeats else 1]
    if rules.blocked is None:
        return views
    return [Rules(DEPTH, view.repeats, rules.blocked, rules.among) for view in views]


def _with_own_items(
    prefixes: Prefixes, items: Ints, scores: Floats, repeating: Lists, rules: Rules
) -> tuple[Ints, Floats]:
    """Live counts know nothing of repeats, so a session's own items keep the places that the model gave."""
    scores = np.where(allowed(items, prefixes, rules), scores, -np.inf)
    new = allowed(repeating.items, prefixes, rules)
    behind = np.take_along_axis(-np.sort(-scores, 1), np.cumsum(new, 1), 1)
    own = np.maximum(behind, -1000) + 1e-6 * np.arange(new.shape[1], 0, -1)
    return np.hstack([items, repeating.items]), np.hstack([scores, np.where(new, -np.inf, own)])
