"""The live ranker learns from a replay in which the model is frozen, as it is in service."""

import math
from bisect import bisect_right
from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Ints, evenly, offsets_of, slices
from starhop.evaluation.metrics import Figures, figures
from starhop.evaluation.ranks import EXAMPLES_AT_ONCE, is_repeat, rank_views
from starhop.inference.lists import NO_ITEM, Rules
from starhop.live.features import NAMES
from starhop.live.replay import Replay
from starhop.live.stage import LiveStage, frozen_views, ranker_scoring
from starhop.models.base import Run
from starhop.ranking.perceptron import Perceptron
from starhop.ranking.perceptron_fitting import Contests, Recipe, fitted

MOST_EXAMPLES = 30_000
_HIDDEN_SHARE = 0.04
"""Of the trained items pass for new ones, so that a shop that launches none in the replay learns of them."""
_EXAMPLES_OF_A_DRAW = 128
_REFITS = (1 / 8, 1 / 4, 1 / 2)
"""The shares of a replay after which validation fits a ranker."""


@dataclass(frozen=True)
class LiveExamples:
    contests: Contests
    times: Ints
    """Of their targets."""

    @classmethod
    def of(cls, replay: Replay, stage: LiveStage, run: Run, most: int = MOST_EXAMPLES) -> "LiveExamples":
        """Those of a replay whose target is a candidate. `stage` has no ranker."""
        wanted = np.flatnonzero(~is_repeat(replay.examples, stage.builder.groups))
        replay = replay.take(wanted[evenly(len(wanted), min(most, MOST_EXAMPLES))])
        counts, rng, shares = replay.counts(), np.random.default_rng(run.seed), stage.numbering.shares
        empty = Contests.of(
            np.zeros((0, len(NAMES)), np.float32), np.zeros(0, np.float32), offsets_of(wanted[:0]), wanted[:0]
        )
        parts, times = [empty], [replay.times[:0]]
        with run.progress.task("Replaying the newest clicks", len(replay.times)) as advance:
            draws = slices(len(replay.times), _EXAMPLES_OF_A_DRAW)
            found = replay.frozen(draws, stage, frozen_views(Rules(1)), run.threads)
            for chosen, (_, moments, (frozen,)) in zip(draws, found, strict=True):
                examples = replay.examples.take(chosen)
                shown = np.where(rng.random(len(shares)) < _HIDDEN_SHARE, np.float32(0), shares)
                items, features = counts.candidates(stage.numbering._replace(shares=shown), moments, frozen)
                sizes, is_target = (items != NO_ITEM).sum(1), items == examples.targets[:, None]
                answered = is_target.any(1)
                features = features[np.repeat(answered, sizes)]
                places = offsets_of(sizes[answered]), is_target[answered].argmax(1)
                parts.append(Contests.of(features, stage.scoring(features).copy(), *places))
                times.append(replay.times[chosen][answered])
                advance(len(examples))
        return cls(Contests.joined(parts), np.concatenate(times))

    def ranker(self, run: Run, before: int | None = None) -> Perceptron | None:
        """Fitted on the examples whose targets come before a time, or on all, if those are enough."""
        contests = self.contests if before is None else self.contests.take(self.times < before)
        return fitted([contests], run, Recipe())


def live_figures(
    replay: Replay, stage: LiveStage, k: int, run: Run, examples: LiveExamples | None = None
) -> Figures:
    """The stage's score in the run's view. With `examples`, by rankers fitted on those before each list."""
    firsts, stages = [0], [stage]
    for share in _REFITS if examples else ():
        first = math.ceil(share * len(replay.times) / EXAMPLES_AT_ONCE) * EXAMPLES_AT_ONCE
        if examples and firsts[-1] < first < len(replay.times):
            moment = int(replay.stream.times[max(replay.positions[first] - 1, 0)])
            firsts.append(first)
            stages.append(replace(stage, scoring=ranker_scoring(examples.ranker(run, before=moment))))
    lister = replay.lister(lambda example: stages[bisect_right(firsts, example) - 1], run.threads)
    (ranking,) = rank_views(
        stage.builder, replay.examples, k, [run.repeats], run.progress, "Scoring live lists", lister
    )
    return figures(ranking, [k])
