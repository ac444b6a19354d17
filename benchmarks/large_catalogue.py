"""With a million items: recommend() against the same on Diginetica, what the index loses, and where it pays.

python benchmarks/large_catalogue.py MILLION_DIR DIGINETICA_FOLDER DIGINETICA_MODEL

MILLION_DIR is what `scale.py million` left.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from latency import REQUESTS, request_seconds, test_sessions
from periods import ranking, recall

import starhop
from starhop.api.model import runtime_of
from starhop.datasets.benchmark import read_benchmark
from starhop.inference.index import Index, IndexedQueries, index_arrays
from starhop.inference.item_vectors import ItemVectors, Queries
from starhop.inference.lists import Rules
from starhop.sessions import Sessions

COMPARED_EXAMPLES = 6000
SIZES = 50_000, 100_000, 200_000, 400_000


def search_times(model: starhop.Model, size: int) -> list[float]:
    """Median milliseconds for the best 60 among the first items, by a full scan and through an index."""
    rows = np.array(runtime_of(model).predictor.scorer.item_vectors.rows[:size])
    catalogue, prefixes = ItemVectors.of(rows), Sessions.from_lists([[0]]).whole()
    index, seconds = Index(catalogue, index_arrays(rows, runtime_of(model).clicks[:size], 2)), [[], []]
    for way, own in enumerate(seconds):
        for vector in ItemVectors.units(rows[:: size // 300])[0][:, None]:
            queries = (
                IndexedQueries(catalogue, prefixes, vector, index)
                if way
                else Queries(catalogue, prefixes, vector)
            )
            started = time.perf_counter()
            queries.top(Rules(60))
            own.append(time.perf_counter() - started)
    return (1000 * np.median(seconds, 1)).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in "million", "diginetica", "diginetica_model":
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    model, log = (
        starhop.load(arguments.million / "model"),
        starhop.read_log(arguments.million / "log.parquet"),
    )
    examples = log.sessions.take(runtime_of(model).boundary.unseen(log)).examples()
    chosen = np.random.default_rng(0).choice(len(examples), REQUESTS, replace=False)
    large = request_seconds(model, [[log.items.ids[item] for item in examples[at]] for at in chosen])
    small = request_seconds(
        starhop.load(arguments.diginetica_model), test_sessions(read_benchmark(arguments.diginetica))
    )
    large, small = 1000 * np.percentile([large, small], 90, 1)
    print(f"p90: {large:.2f} ms with {len(runtime_of(model).items):,} items, {small:.2f} ms on Diginetica")
    print(f"Ratio: {large / small:.2f}")
    for size in SIZES:
        print(
            "{:,} items: scan {:.2f} ms, index {:.2f} ms".format(size, *search_times(model, size)), flush=True
        )
    indexed = recall(ranking(model, log, COMPARED_EXAMPLES).ranks)
    runtime_of(model).predictor.scorer.index = None
    exact = recall(ranking(model, log, COMPARED_EXAMPLES).ranks)
    print(f"Recall@20: {indexed:.2f} with the index, {exact:.2f} by a full scan")


if __name__ == "__main__":
    main()
