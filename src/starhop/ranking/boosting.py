"""Fits boosted trees that correct the network's score of each candidate."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.models.base import Run, setting
from starhop.models.search_ranges import WithinFactor
from starhop.ranking.columns import COLUMN, GROUPS
from starhop.ranking.ranker import Ranker, RankingExamples, Trees
from starhop.support.cores import brief_spinning
from starhop.support.jit import kernel

if TYPE_CHECKING:
    import lightgbm

_STOPPING_SHARE = 0.1
_PATIENCE = 20
_WEIGHTS = (0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)


@dataclass(frozen=True)
class RankerSettings:
    trees: int = setting(
        150, "The most trees. Fitting stops once more of them gain nothing.", ge=1, le=10_000
    )
    leaves: int = setting(31, "Leaves of each tree.", ge=2, le=4096, search=WithinFactor(3))
    ranker_rate: float = setting(0.12, "The ranker's learning rate.", gt=0, le=1, search=WithinFactor(2))
    caution: float = setting(
        0.01, "The loss for each example that may be given up to keep the scores nearer the network's.", ge=0
    )


def fit_trees(
    examples: RankingExamples,
    groups: list[str],
    settings: RankerSettings,
    run: Run,
) -> Trees:
    """Minimises the cross-entropy of a softmax over each example's candidates, from the network's scores on.

    The newest examples decide when to stop.
    """
    with brief_spinning():
        import lightgbm

    names = [name for group in groups for name in GROUPS[group]]
    columns = [COLUMN[name] for name in names]
    fitting, stopping = examples.split(int(len(examples.targets) * (1 - _STOPPING_SHARE)))

    def dataset(part: RankingExamples, **options: Any) -> "lightgbm.Dataset":
        features = part.features if len(columns) == part.features.shape[1] else part.features[:, columns]
        start = Ranker().scores(part.features)
        return lightgbm.Dataset(
            features, np.zeros(len(start)), init_score=start, feature_name=names, **options
        )

    parameters = {
        "objective": lambda scores, _: softmax_loss(scores, fitting.offsets, fitting.targets)[1:],
        "metric": "None",
        "num_leaves": settings.leaves,
        "learning_rate": settings.ranker_rate,
        "max_bin": 63,
        "min_data_in_leaf": 50,
        "min_sum_hessian_in_leaf": 5,
        "lambda_l2": 20,
        "feature_fraction": 0.6,
        "feature_pre_filter": False,
        "seed": run.seed,
        "num_threads": run.threads,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    data = dataset(fitting)
    with run.progress.task("Fitting the ranker", settings.trees) as advance:
        booster = lightgbm.train(
            parameters,
            data,
            settings.trees,
            valid_sets=[dataset(stopping, reference=data)],
            feval=lambda scores, _: (
                "loss",
                softmax_loss(scores, stopping.offsets, stopping.targets)[0],
                False,
            ),
            callbacks=[lambda _: advance(1), lightgbm.early_stopping(_PATIENCE, verbose=False)],
        )
    start, scores = (one.scores(stopping.features) for one in (Ranker(), Ranker((_trees(booster),))))
    weight = cautious_weight(stopping, start, scores, settings.caution)
    for tree, shape in enumerate(booster.dump_model()["tree_info"]):
        for leaf in range(shape["num_leaves"]):
            booster.set_leaf_output(tree, leaf, weight * booster.get_leaf_output(tree, leaf))
    return _trees(booster)


def cautious_weight(examples: RankingExamples, start: Floats, scores: Floats, caution: float) -> float:
    """The smallest factor on the trees' correction that costs at most `caution` an example.

    Part of what the trees learn holds only for their own days, which examples from those days cannot show.
    """
    losses = [softmax_loss(start + weight * (scores - start), *examples[1:])[0] for weight in _WEIGHTS]
    allowed = min(losses) + caution * len(examples.targets)
    return next(weight for weight, loss in zip(_WEIGHTS, losses, strict=True) if loss <= allowed)


def _trees(booster: "lightgbm.Booster") -> Trees:
    return Trees(np.frombuffer(booster.model_to_string().encode(), np.uint8))


@kernel
def softmax_loss(scores: Floats, offsets: Ints, targets: Ints) -> tuple[float, Floats, Floats]:
    """The summed loss, and its first and second derivative by each score."""
    loss, slopes, curves = 0.0, np.empty(len(scores), np.float32), np.empty(len(scores), np.float32)
    for example, answer in enumerate(targets):
        start, end = offsets[example], offsets[example + 1]
        own, slope, curve = scores[start:end], slopes[start:end], curves[start:end]
        peak, total = own.max(), 0.0
        for at in range(len(own)):
            slope[at] = np.exp(np.float32(own[at] - peak))
            total += slope[at]
        for at in range(len(own)):
            slope[at] /= total
            curve[at] = slope[at] * (1 - slope[at])
        slope[answer] -= 1
        loss += np.log(total) + peak - own[answer]
    return loss, slopes, curves
