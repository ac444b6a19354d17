"""Training examples a second at width 100, against RecBole's model of the same name where it has one.

python benchmarks/step_speed.py BENCHMARK_FOLDER
"""

import argparse
from pathlib import Path

from peer import recbole
from steps import seconds_a_step

from starhop.datasets.benchmark import read_benchmark
from starhop.history.history import training_history
from starhop.registry import specify
from starhop.training.plans import BATCH_OF_A_CORE

PEERS = {
    "sr-gnn": "SRGNN",
    "narm": "NARM",
    "stamp": "STAMP",
    "gru4rec": "GRU4Rec",
    "hogan": None,
    "lessr": None,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    data = read_benchmark(arguments.data)
    sessions = training_history(data, None, 1).sessions
    for name, peer in PEERS.items():
        spec = specify(name, settings={"dim": 100})
        ours = arguments.threads * BATCH_OF_A_CORE / seconds_a_step(spec, sessions, arguments.threads)
        line = f"{name}: {ours:,.0f} examples a second, {sessions.example_count / ours:.0f} s an epoch"
        if peer:
            theirs = recbole(peer, "train", data, arguments.threads)["examples_per_second"]
            line += f"; RecBole {theirs:,.0f}; ratio {ours / theirs:.1f}"
        print(line, flush=True)


if __name__ == "__main__":
    main()
