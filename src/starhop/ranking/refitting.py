"""Keeps the ranker up to date: a few trees on top of the first ones, which each better fit replaces."""

from dataclasses import replace

import numpy as np

from starhop.arrays import Floats
from starhop.models.base import Run
from starhop.ranking.ranker import Ranker, RankerSettings, RankingExamples, fit_ranker, scores_of

FEWEST_EXAMPLES = 1000
MOST_EXAMPLES = 6000
_MOST_TREES = 30
_JUDGING_SHARE = 0.3
_STANDARD_ERRORS = 2


def refitted(
    ranker: Ranker | None, examples: RankingExamples, groups: list[str], settings: RankerSettings, run: Run
) -> Ranker | None:
    """A new ranker, if it clearly beats this one on the newest examples, which it was not fitted on."""
    if len(examples.targets) < FEWEST_EXAMPLES:
        return None
    fitting, judging = examples.split(int(len(examples.targets) * (1 - _JUDGING_SHARE)))
    if ranker is not None:
        settings = replace(settings, trees=min(settings.trees, _MOST_TREES))
    rival = fit_ranker(fitting, groups, settings, run, ranker and (ranker.base or ranker))
    gains = _losses(ranker, judging) - _losses(rival, judging)
    return rival if gains.mean() > _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5 else None


def _losses(ranker: Ranker | None, examples: RankingExamples) -> Floats:
    scores, firsts = scores_of(ranker, examples.features), examples.offsets[:-1]
    losses: Floats = np.logaddexp.reduceat(scores, firsts) - scores[firsts + examples.targets]
    return losses
