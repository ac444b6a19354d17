"""The server under wrk on loopback, against the same requests in one process. Then a run with model swaps.

python benchmarks/http_load.py BENCHMARK_FOLDER MODEL_FOLDER
"""

import argparse
import json
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil
from latency import request_seconds, test_sessions

import starhop
from starhop.datasets.benchmark import read_benchmark
from starhop.store.contents import Contents
from starhop.store.read import read_folder
from starhop.store.write import changing, commit, write_data

ROUNDS = 7
SOAK_REQUESTS, SWAPS, MOST_ROUNDS = 100_000, 10, 40


def served_version(url: str) -> str | None:
    with (
        suppress(OSError),
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/health") as answer,
    ):
        return json.load(answer)["version"]
    return None


@contextmanager
def server(folder: Path, workers: int, *options: str) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "starhop", "serve", folder, f"--port={port}", f"--workers={workers}"]
    with subprocess.Popen([*command, *options], stderr=subprocess.DEVNULL) as process:
        try:
            url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + 120
            while served_version(url) is None:
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit("The server did not start.")
                time.sleep(0.2)
            time.sleep(2 * (workers - 1))
            yield url, psutil.Process(process.pid)
        finally:
            process.terminate()


def wrk(url: str, bodies: Path | None, connections: int, seconds: int) -> subprocess.Popen[bytes]:
    script = Path(__file__).with_name("load.lua")
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "-s",
        script,
        url,
        *(["--", bodies] if bodies else []),
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def result(run: subprocess.Popen[bytes]) -> dict[str, float]:
    return json.loads(run.communicate()[0].splitlines()[-1])


def write_folder(folder: Path, contents: Contents) -> None:
    with changing(folder):
        commit(folder, write_data(folder, contents), None)


def soak(folder: Path, bodies: Path, scratch: Path) -> None:
    """Each round swaps a model in under load. They differ in one array, so each is a new file to map."""
    contents, live = read_folder(folder), scratch / "live"
    write_folder(live, contents)
    requests = errors = swaps = 0
    with server(live, 1) as (url, process):
        memory = []
        while (requests < SOAK_REQUESTS or swaps < SWAPS) and len(memory) < MOST_ROUNDS:
            before, run = served_version(url), wrk(url, bodies, 4, 10)
            lately = contents.arrays["catalogue.lately"] + len(memory) + 1
            write_folder(live, replace(contents, arrays={**contents.arrays, "catalogue.lately": lately}))
            counts = result(run)
            requests, errors = requests + counts["requests"], errors + counts["errors"]
            swaps += served_version(url) not in (before, None)
            memory.append(round(process.memory_info().rss / 1e6))
    print(f"{requests:,} requests, {swaps} swaps, {errors} errors. Resident MB after each round: {memory}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--no-swaps", action="store_true")
    arguments = parser.parse_args()
    sessions = test_sessions(read_benchmark(arguments.data))
    model = starhop.load(arguments.model)
    with tempfile.TemporaryDirectory() as scratch:
        bodies = Path(scratch, "bodies.jsonl")
        bodies.write_text("".join(json.dumps({"clicks": clicks, "k": 20}) + "\n" for clicks in sessions))
        for workers, connections in (1, 4), (2, 8):
            rounds = []
            with server(arguments.model, workers) as (url, _):
                for _ in range(ROUNDS):  # In turns, because a shared machine's speed drifts.
                    alone = len(sessions) / sum(request_seconds(model, sessions))
                    counts = result(wrk(url, bodies, connections, 3))
                    rate = counts["requests"] / counts["seconds"]
                    rounds.append(counts | {"alone": alone, "rate": rate, "share": rate / alone})
            medians = {key: statistics.median(one[key] for one in rounds) for key in rounds[0]}
            print(
                f"{workers} workers, {connections} connections,",
                f"{sum(one['errors'] for one in rounds)} errors:",
                "{rate:,.0f} a second, {share:.0%} of the {alone:,.0f} in one process;".format(**medians),
                "p50 {p50:.1f} ms, p90 {p90:.1f} ms, p99 {p99:.1f} ms".format(**medians),
                flush=True,
            )
        if not arguments.no_swaps:
            soak(arguments.model, bodies, Path(scratch))


if __name__ == "__main__":
    main()
