"""What each part of the default model is worth, on the newest training sessions. No test split is used.

python benchmarks/ablation.py BENCHMARK_FOLDER
python benchmarks/ablation.py LOG --holdout 7d --examples 8000 --seeds 3

The network is trained once for all rankers of a seed. Only the parts that change it train it again.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from starhop.api import fitting
from starhop.api.read import as_data
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.history.history import training_history
from starhop.history.split import TimeSplit, split_newest
from starhop.inference.list_builder import ListBuilder, recent_clicks
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.models.base import Run
from starhop.ranking import two_stage
from starhop.ranking.columns import GROUPS
from starhop.ranking.learning import fitted_ranker
from starhop.ranking.perceptron_fitting import Contests
from starhop.registry import restore, specify

CHANGES = {
    "Random item vectors at the start": {"graph_init": 0},
    "No co-click graph in the second stage": {"from_graph": 0},
}


class Recording(two_stage.TwoStage):
    """Keeps the examples of each fit of the ranker."""

    def _fit_ranker(self, job):
        super()._fit_ranker(job)
        self.fits = [*getattr(self, "fits", []), list(self._examples)]


def scores(predictor: Predictor, split: TimeSplit, run: Run) -> list[float]:
    builder = ListBuilder(predictor, Popularity(recent_clicks(split.older)))
    found = figures(rank_examples(builder, split.newest, 20, run.repeats), [20])
    return [found["recall@20"], found["mrr@20"]]


def trained(split: TimeSplit, run: Run, settings: dict) -> tuple[Recording, Predictor]:
    spec = replace(specify("starhop", settings=settings), kind=Recording)
    model = fitting.fit(spec, split.older, run, baselines=()).recommender
    return model, restore("starhop", spec.values, model.arrays(), None)


def ablations(split: TimeSplit, run: Run) -> dict[str, list[float]]:
    model, whole = trained(split, run, {})
    found = {
        "The whole model": scores(whole, split, run),
        "Its network alone": scores(whole.scorer, split, run),
    }
    for group, features in GROUPS.items():
        kept = [at for at, name in enumerate(whole.ranker.names) if name not in features]
        if len(kept) == len(whole.ranker.names):
            continue
        ranker = replace(whole.ranker, perceptron=None, names=tuple(whole.ranker.names[at] for at in kept))
        for parts in model.fits:
            narrowed = [Contests(part.features.take(kept, 2), part.scores) for part in parts]
            ranker = fitted_ranker(ranker, narrowed, model.settings, run)
        found[f"Without {group}"] = scores(replace(whole, ranker=ranker), split, run)
    del model
    return found | {
        name: scores(trained(split, run, change)[1], split, run) for name, change in CHANGES.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--holdout", help="A log's test split, which is left out.")
    parser.add_argument("--examples", type=int, default=40_000, help="To score on.")
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    data = as_data(arguments.data)
    split = split_newest(training_history(data, arguments.holdout, 1).sessions, arguments.examples)
    runs = [ablations(split, Run(seed, repeats=data.scores_repeats)) for seed in range(arguments.seeds)]
    for name in runs[0]:
        print("{}: {:.2f} / {:.2f}".format(name, *np.mean([run[name] for run in runs], 0)))


if __name__ == "__main__":
    main()
