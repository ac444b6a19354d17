"""How the ranker learns: thoroughly in training, and by small steps in an update."""

from dataclasses import replace

import numpy as np

from starhop.models.base import Job, Run
from starhop.ranking.columns import names_for
from starhop.ranking.perceptron_fitting import CONTINUING, Contests, Recipe, fitted
from starhop.ranking.ranker import Ranker
from starhop.ranking.settings import TwoStageSettings

_USUAL_EXAMPLES = 10_000
_TRAINING = Recipe(fewest_examples=30, smooth=True, most_seen=300_000, fewest_steps=20)


def widened(ranker: Ranker | None, job: Job, settings: TwoStageSettings) -> Ranker:
    """The ranker, naming every feature that this data has. An update may bring events or a catalogue."""
    ranker = ranker or Ranker()
    has = job.sessions.events is not None, job.attributes is not None, settings.from_graph > 0
    return replace(ranker, names=tuple(dict.fromkeys([*ranker.names, *names_for(*has, settings.without)])))


def fitted_ranker(
    start: Ranker, examples: list[Contests], settings: TwoStageSettings, run: Run
) -> Ranker | None:
    """None if there are too few examples."""
    count = sum(len(part.scores) for part in examples)
    recipe = replace(
        _TRAINING,
        units=settings.ranker_units,
        epochs=settings.ranker_epochs,
        weight_decay=settings.ranker_decay * (_USUAL_EXAMPLES / max(count, 1)) ** 0.5,
    )
    found = fitted(examples, run, recipe, start.perceptron)
    return found and replace(
        start, perceptron=found._replace(last=found.last * np.float32(settings.ranker_weight))
    )


def continued_ranker(
    start: Ranker, examples: Contests, settings: TwoStageSettings, run: Run
) -> Ranker | None:
    """None if there are too few examples."""
    found = fitted([examples], run, replace(CONTINUING, units=settings.ranker_units), start.perceptron)
    return found and replace(start, perceptron=found)
