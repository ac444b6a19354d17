"""Keeps the ranker up to date: each update goes on fitting one perceptron on top of its trees."""

from dataclasses import replace

import numpy as np

from starhop.models.base import Run
from starhop.ranking.columns import COLUMN, GROUPS, NAMES
from starhop.ranking.perceptron_fitting import Contests, continued
from starhop.ranking.ranker import Ranker, RankingExamples

MOST_EXAMPLES = 10_000


def refitted(ranker: Ranker | None, examples: RankingExamples, groups: list[str], run: Run) -> Ranker | None:
    """`examples` are seen through the model as it was before it learned them."""
    old = ranker or Ranker()
    uncorrected = Ranker(old.trees).scores(examples.features)
    contests = Contests.of(examples.features, uncorrected, examples.offsets, examples.targets)
    # Every column has a place, because a later update may bring event types or a catalogue.
    features = np.zeros((*contests.scores.shape, len(NAMES)), np.float32)
    used = [COLUMN[name] for group in groups for name in GROUPS[group]]
    features[:, :, used] = contests.features[:, :, used]
    correction = continued(old.correction, Contests(features, contests.scores), run)
    return replace(old, correction=correction) if correction else ranker
