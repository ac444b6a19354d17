"""One whole recommend() on one core against RecBole's bare SR-GNN call, and what the int8 scan loses.

python benchmarks/latency.py BENCHMARK_FOLDER MODEL_FOLDER
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from peer import recbole

import starhop
from starhop.api.evaluate import unseen_examples
from starhop.api.model import runtime_of
from starhop.arrays import within
from starhop.datasets.benchmark import Benchmark, read_benchmark
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.registry import specify
from starhop.store.read import read_folder

REQUESTS, ROUNDS, COMPARED_EXAMPLES = 5000, 3, 20_000


def test_sessions(data: Benchmark) -> list[list[str]]:
    chosen = np.random.default_rng(0).choice(len(data.test), REQUESTS, replace=False)
    return [[data.items.ids[item] for item in data.test[at]] for at in chosen]


def request_seconds(model: starhop.Model, sessions: list[list[str]]) -> list[float]:
    seconds = []
    for clicks in [*sessions[:100], *sessions]:
        started = time.perf_counter()
        model.recommend(clicks, 20)
        seconds.append(time.perf_counter() - started)
    return seconds[100:]


def recalls(model: starhop.Model, folder: Path, data: Benchmark) -> list[float]:
    """Through the fast path, and with PyTorch scoring every item in float32 in its place."""
    network = specify("starhop", settings=model.facts.settings).first_stage.build()
    network.restore(within(read_folder(folder).arrays, "model.network"))
    exact = replace(
        runtime_of(model).builder, predictor=replace(runtime_of(model).builder.predictor, network=network)
    )
    examples = unseen_examples(runtime_of(model), data).take(slice(COMPARED_EXAMPLES))
    return [
        figures(rank_examples(builder, examples, 20, True), [20])["recall@20"]
        for builder in (runtime_of(model).builder, exact)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path, help="the default model, trained on that data")
    arguments = parser.parse_args()
    data, model = read_benchmark(arguments.data), starhop.load(arguments.model)
    sessions, rounds = test_sessions(data), []
    for _ in range(ROUNDS):  # In turns, and each side's best, so that a busy moment favours neither.
        both = request_seconds(model, sessions), recbole("SRGNN", "predict", data, 1)["seconds"]
        rounds.append([1000 * np.percentile(seconds, [50, 90, 99]) for seconds in both])
    ours, theirs = np.min(rounds, 0)
    for name, times in ("Starhop", ours), ("RecBole", theirs):
        print("{}: p50 {:.2f} ms, p90 {:.2f} ms, p99 {:.2f} ms".format(name, *times))
    print(f"Ratio of p90: {ours[1] / theirs[1]:.2f}", flush=True)
    print("Recall@20: fast path {:.3f}, float32 {:.3f}".format(*recalls(model, arguments.model, data)))


if __name__ == "__main__":
    main()
