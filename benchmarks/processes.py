"""Two processes on loopback against one, each with one thread.

python benchmarks/processes.py BENCHMARK_FOLDER [--model sgnn-hn]
"""

import argparse
import json
import subprocess
import sys
import tempfile

import starhop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="sgnn-hn")
    arguments = parser.parse_args()
    for count in 1, 2:
        with tempfile.TemporaryDirectory() as folder:
            launcher = ["-m", "torch.distributed.run", f"--nproc-per-node={count}", "--master-addr=127.0.0.1"]
            command = ["-m", "starhop", "train", arguments.data, "-o", folder, "--model", arguments.model]
            output = subprocess.check_output([sys.executable, *launcher, *command, "--threads=1", "--json"])
            result, scores = (
                json.loads(output),
                starhop.evaluate(starhop.load(folder), arguments.data, progress=False),
            )
        print(
            f"{count} process(es): {scores['recall@20']:.2f} / {scores['mrr@20']:.2f} "
            f"in {result['seconds']:.0f} s; examples {result['examples_by_process']}",
            flush=True,
        )


if __name__ == "__main__":
    main()
