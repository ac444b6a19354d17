"""Training examples a second at width 100, against RecBole's model of the same name where it has one.

python benchmarks/step_speed.py BENCHMARK_FOLDER
"""

import argparse
import time
from pathlib import Path

import numpy as np
from peer import recbole

from starhop.logs.benchmark import read_benchmark
from starhop.logs.history import training_history
from starhop.registry import specify
from starhop.sessions import Sessions
from starhop.training.candidates import Sampler
from starhop.training.devices import thread_limit
from starhop.training.loop import Trainer
from starhop.training.rows import ItemTable

PEERS = {
    "sr-gnn": "SRGNN",
    "narm": "NARM",
    "stamp": "STAMP",
    "gru4rec": "GRU4Rec",
    "hogan": None,
    "lessr": None,
}
WARM_UP_STEPS, TIMED_STEPS = 50, 150


def rate(name: str, sessions: Sessions) -> float:
    """With the fast recipe. Batches are built inside the timing, as in training."""
    spec, counts, examples = (
        specify(name, settings={"dim": 100}),
        np.bincount(sessions.clicks),
        sessions.examples(),
    )
    settings, network = spec.settings, spec.kind(spec.settings)
    network.initialise()
    trainer = Trainer(network, ItemTable(network.new_rows(len(counts)), network.longest_row), seed=0)
    sampler = Sampler(counts, settings.negatives, settings.negative_power, trainer.rng)
    for step in range(WARM_UP_STEPS + TIMED_STEPS):
        if step == WARM_UP_STEPS:
            started = time.perf_counter()
        batch = examples.take(trainer.rng.integers(len(examples), size=settings.batch_size))
        trainer.step(batch, sampler, settings.learning_rate)
    return TIMED_STEPS * settings.batch_size / (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    data = read_benchmark(arguments.data)
    sessions = training_history(data, None, 1).sessions
    for name, peer in PEERS.items():
        with thread_limit(arguments.threads):
            ours = rate(name, sessions)
        line = f"{name}: {ours:,.0f} examples a second, {sessions.example_count / ours:.0f} s an epoch"
        if peer:
            theirs = recbole(peer, "train", data, arguments.threads)["examples_per_second"]
            line += f"; RecBole {theirs:,.0f}; ratio {ours / theirs:.1f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
