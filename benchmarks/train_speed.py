"""The whole `starhop train` command against one epoch of RecBole's SR-GNN, with its memory and accuracy.

python benchmarks/train_speed.py BENCHMARK_FOLDER sgnn-hn starhop
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peer import recbole

import starhop
from starhop.datasets.benchmark import read_benchmark
from starhop.datasets.shop import write_shop


def train(data: Path, folder: Path, model: str, *options: str) -> tuple[float, float]:
    """The command's seconds and its peak memory in GB."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "starhop", "train", data, "-o", folder, "--model", model, *options]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"starhop train failed for {model}.")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--keep", type=Path, help="a folder to leave the trained models in")
    arguments = parser.parse_args()
    data, threads = read_benchmark(arguments.data), f"--threads={arguments.threads}"

    with tempfile.TemporaryDirectory() as scratch:
        shop, folders, measured = Path(scratch, "shop.csv"), arguments.keep or Path(scratch), {}
        write_shop(shop)
        for model in arguments.models:
            train(
                shop, folders / model, model, "--set=epochs=1", "--set=negatives=64", threads
            )  # Fills Numba's cache.
            measured[model] = train(arguments.data, folders / model, model, threads)
        rate = recbole("SRGNN", "train", data, arguments.threads)["examples_per_second"]
        epoch = data.sessions.example_count / rate
        print(f"RecBole SR-GNN: {rate:,.0f} examples a second, {epoch:.0f} s an epoch")
        for model, (seconds, peak) in measured.items():
            print(
                f"{model}: {seconds:.0f} s, {seconds / epoch:.2f} of that epoch, peak {peak:.2f} GB",
                flush=True,
            )
        for model in measured:
            print(f"{model}:\n{starhop.evaluate(starhop.load(folders / model), data, progress=False)}")


if __name__ == "__main__":
    main()
