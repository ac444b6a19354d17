"""Keeps the ranker up to date: a few trees on top of the first ones, which each better fit replaces."""

from dataclasses import replace

import numpy as np

from starhop.arrays import Floats
from starhop.models.base import Run
from starhop.ranking.ranker import Questions, Ranker, RankerSettings, fit_ranker, scores_of

FEWEST_QUESTIONS = 1000
MOST_EXAMPLES = 6000
_MOST_TREES = 30
_JUDGING_SHARE = 0.3
_STANDARD_ERRORS = 2


def refitted(
    ranker: Ranker | None, questions: Questions, groups: list[str], settings: RankerSettings, run: Run
) -> Ranker | None:
    """A new ranker, if it clearly beats this one on the newest questions, which it was not fitted on."""
    if len(questions.answers) < FEWEST_QUESTIONS:
        return None
    fitting, judging = questions.split(int(len(questions.answers) * (1 - _JUDGING_SHARE)))
    if ranker is not None:
        settings = replace(settings, trees=min(settings.trees, _MOST_TREES))
    rival = fit_ranker(fitting, groups, settings, run, ranker and (ranker.base or ranker))
    gains = _losses(ranker, judging) - _losses(rival, judging)
    return rival if gains.mean() > _STANDARD_ERRORS * gains.std() / len(gains) ** 0.5 else None


def _losses(ranker: Ranker | None, questions: Questions) -> Floats:
    scores, firsts = scores_of(ranker, questions.features), questions.offsets[:-1]
    losses: Floats = np.logaddexp.reduceat(scores, firsts) - scores[firsts + questions.answers]
    return losses
