"""Whole commands on two cores against one, and the first model under torchrun.

python benchmarks/scaling.py BENCHMARK_FOLDER [sgnn-hn] [starhop]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import starhop


def seconds(*command: str, launcher: tuple[str, ...] = ()) -> float:
    started = time.perf_counter()
    json.loads(
        subprocess.check_output(
            [sys.executable, *launcher, "-m", "starhop", *command, "--json"], stderr=subprocess.DEVNULL
        )
    )
    return time.perf_counter() - started


def write_sessions(data: str, path: str) -> None:
    """A benchmark's training sessions as a log, for bulk lists."""
    read = starhop.read_log(data)
    rows = zip(read.sessions.owners.tolist(), read.items.ids_of(read.sessions.clicks.tolist()), strict=True)
    Path(path).write_text("session_id,item_id\n" + "".join(f"{owner},{item}\n" for owner, item in rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("models", nargs="+")
    arguments = parser.parse_args()
    data = arguments.data
    for model in arguments.models:
        with tempfile.TemporaryDirectory() as scratch:
            folder, log = f"{scratch}/model", f"{scratch}/log.csv"
            write_sessions(data, log)
            commands = {
                "train": ["train", data, "-o", folder, "--model", model],
                "evaluate": ["evaluate", folder, data],
                "bulk lists": ["recommend", folder, "--sessions", log, "-o", f"{scratch}/lists.jsonl"],
            }
            for name, command in commands.items():
                if name != "train":
                    seconds(*command)  # Fills Numba's cache.
                one, two = (seconds(*command, f"--threads={threads}") for threads in (1, 2))
                print(
                    f"{model}, {name}: {one:.1f} s, then {two:.1f} s, {one / two:.2f} times as fast",
                    flush=True,
                )
                if name == "train" and model == arguments.models[0]:
                    launcher = "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"
                    two = seconds(*command, "--threads=1", launcher=launcher)
                    scores = starhop.evaluate(starhop.load(folder), data, progress=False)
                    print(
                        f"  torchrun: {two:.1f} s, {one / two:.2f} times,",
                        scores["recall@20"],
                        scores["mrr@20"],
                        flush=True,
                    )


if __name__ == "__main__":
    main()
