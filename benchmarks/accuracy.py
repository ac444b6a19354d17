"""Trains models on a benchmark or a log, and scores its test split.

python benchmarks/accuracy.py BENCHMARK_FOLDER starhop sgnn-hn
python benchmarks/accuracy.py LOG starhop sgnn-hn v-sknn --holdout 7d --seeds 3

"5+" keeps the targets with 5 or more training clicks.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import starhop
from starhop.api.model import runtime_of
from starhop.api.read import as_data
from starhop.evaluation.metrics import gains

FREQUENT = 5


def scores(model: starhop.Model, data: object) -> dict[str, list[float]]:
    result, clicks = starhop.evaluate(model, data, progress=False), runtime_of(model).clicks
    found = {}
    for view, ranking in ("all", result.papers), ("new items", result.new_items):
        frequent = np.isin(ranking.examples.targets, np.flatnonzero(clicks >= FREQUENT))
        for name, ranks in (view, ranking.ranks), (f"{view}, 5+", ranking.ranks[frequent]):
            found[name] = [gains(ranks, 20)[metric].mean() for metric in ("recall", "mrr")]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--holdout")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    data = as_data(arguments.data)
    for name in arguments.models:
        runs, seconds = [], 0.0
        for seed in range(arguments.seeds):
            started = time.perf_counter()
            model = starhop.train(
                data,
                name,
                holdout=arguments.holdout,
                seed=seed,
                threads=arguments.threads,
                live=False,
                progress=False,
            )
            seconds += (time.perf_counter() - started) / arguments.seeds
            runs.append(scores(model, data))
        means = ("{} {:.2f} / {:.2f}".format(key, *np.mean([run[key] for run in runs], 0)) for key in runs[0])
        print(f"{name}: {'; '.join(means)}; {seconds:.0f} s", flush=True)


if __name__ == "__main__":
    main()
