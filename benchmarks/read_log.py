"""Time `read_log` on simulated clicks, against DuckDB reading and sorting the same CSV file.

Usage: python benchmarks/read_log.py [--clicks 10000000] [--repeats 3] [--layout LAYOUT] [--numbers]

Each timing is the best of the repeats, in a process of its own, and leaves out imports. The exit status is 1
if a target is missed.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import duckdb

LAYOUTS = {"by-time": "moment", "by-session": "visit, moment", "shuffled": "hash(click)"}
AS_TEXT = "'s' || hex(hash(visit)) AS session_id, 'sku-' || item AS item_id, moment AS timestamp"
AS_NUMBERS = "visit AS session_id, item AS item_id, epoch_ms(moment) AS timestamp"
MAX_RATIO_TO_DUCKDB, MAX_GB, MAX_GROWTH = 3, 2, 12


def simulate(path: Path, clicks: int, layout: str, numbers: bool) -> None:
    """Sessions of five clicks on average, which overlap in time, on 50,000 items of skewed popularity."""
    columns = AS_NUMBERS if numbers else AS_TEXT
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(
        f"""COPY (
            SELECT {columns} FROM (
                SELECT click, hash(click, 1) % {clicks // 5} AS visit,
                    (50000 * pow(hash(click, 2) / pow(2, 64), 3))::INT AS item,
                    TIMESTAMP '2026-01-01' + to_seconds((visit + hash(click, 3) % 900)::BIGINT) AS moment
                FROM range({clicks}) AS clicks(click)
            ) ORDER BY {LAYOUTS[layout]}
        ) TO $path""",
        {"path": str(path)},
    )


def time_duckdb(path: Path, options: str = "") -> tuple[float, float]:
    duckdb.execute("SET enable_progress_bar = false")
    start = time.perf_counter()
    query = f"CREATE TABLE sorted AS FROM read_csv(?{options}) ORDER BY session_id, timestamp"
    duckdb.execute(query, [str(path)])
    return time.perf_counter() - start, peak_gb()


def time_duckdb_with_text_ids(path: Path) -> tuple[float, float]:
    """Left to itself, DuckDB reads ids as numbers where it can, and so takes 007 for 7."""
    return time_duckdb(path, ", types = {session_id: 'VARCHAR', item_id: 'VARCHAR'}")


def time_starhop(path: Path) -> tuple[float, float]:
    from starhop.logs.read import read_log

    start = time.perf_counter()
    read_log(path)
    return time.perf_counter() - start, peak_gb()


def peak_gb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        1e9 if sys.platform == "darwin" else 1e9 / 1024
    )


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(function, path: Path, repeats: int) -> tuple[float, float]:
    seconds, peaks = zip(*(in_new_process(function, path) for _ in range(repeats)), strict=True)
    print(f"{function.__name__[5:]:22}{path.stem:>10} clicks {min(seconds):6.2f} s {max(peaks):5.2f} GB")
    return min(seconds), max(peaks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--clicks", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--layout", choices=LAYOUTS, default="by-time")
    parser.add_argument("--numbers", action="store_true", help="whole-number ids and Unix times")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        large, small = (Path(folder, f"{clicks}.csv") for clicks in (options.clicks, options.clicks // 10))
        for path in (large, small):
            in_new_process(simulate, path, int(path.stem), options.layout, options.numbers)
        peers = {"DuckDB": measure(time_duckdb, large, options.repeats)[0]}
        if options.numbers:
            peers["DuckDB with ids as text"] = measure(time_duckdb_with_text_ids, large, options.repeats)[0]
        seconds, peak = measure(time_starhop, large, options.repeats)
        tenth, _ = measure(time_starhop, small, options.repeats)
    results = [
        *((f"time against {name}", seconds / peer, MAX_RATIO_TO_DUCKDB) for name, peer in peers.items()),
        ("peak memory in GB", peak, MAX_GB),
        ("time against a tenth of the clicks", seconds / tenth, MAX_GROWTH),
    ]
    for name, value, target in results:
        print(f"{name}: {value:.2f} (target: at most {target})")
    return any(value > target for _, value, target in results)


if __name__ == "__main__":
    sys.exit(main())
