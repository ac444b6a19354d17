"""What following a site costs, against the same model frozen. One process, on one core.

python benchmarks/live_speed.py MODEL LOG... [--http]

LOG has the clicks after the model's cut-off, in one file a day. Each is sent through a journal in batches.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import psutil

import starhop

BATCH, REQUESTS, ROUNDS = 500, 2000, 10


def batches(model: starhop.Model, path: Path) -> Iterator[list[dict]]:
    log = starhop.read_log(path, like=model.facts.reading)
    sessions = log.sessions
    order = np.argsort(sessions.times, kind="stable")
    order = order[sessions.times[order] >= model.facts.cutoff]
    names, times = log.session_ids[sessions.owners[order]], sessions.times[order].astype("datetime64[us]")
    for first in range(0, len(order), BATCH):
        some = slice(first, first + BATCH)
        rows = zip(
            names[some],
            sessions.clicks[order[some]],
            np.datetime_as_string(times[some]).tolist(),
            strict=True,
        )
        yield [{"session": name, "item": log.items.ids[item], "time": at} for name, item, at in rows]


def sample(model: starhop.Model, path: Path) -> list[list[str]]:
    """The newest prefixes that the frozen model can read. For the others it does next to no work."""
    log = starhop.read_log(path, like=model.facts.reading)
    examples = log.sessions.examples()
    prefixes = ([log.items.ids[item] for item in examples[at]] for at in range(len(examples) - 1, -1, -1))
    known = (clicks for clicks in prefixes if not model.recommend(clicks, 1).fallback)
    return [clicks for clicks, _ in zip(known, range(REQUESTS), strict=False)]


def seconds_each(
    calls: dict[str, Callable[[list[str]], object]], sessions: list[list[str]]
) -> dict[str, float]:
    """The calls take turns, so that a busy moment slows all alike."""
    totals = dict.fromkeys(calls, 0.0)
    for part in range(ROUNDS):
        for name, call in calls.items():
            started = time.perf_counter()
            for clicks in sessions[part::ROUNDS]:
                call(clicks)
            totals[name] += time.perf_counter() - started
    return {name: total / len(sessions) for name, total in totals.items()}


def report(where: str, seconds: dict[str, float], events_a_second: float) -> None:
    frozen, live = (1000 * seconds[name] for name in ("frozen", "live"))
    print(f"{where}: a request takes {frozen:.2f} ms frozen and {live:.2f} live, ratio {live / frozen:.2f}")
    ratio = events_a_second * seconds["live"]
    print(f"{where}: {events_a_second:,.0f} events a second, {ratio:.0f} times the requests")


def in_python(model: starhop.Model, logs: list[Path], scratch: Path) -> None:
    events, spent = 0, 0.0
    with starhop.live(model, scratch / "python.db") as live:
        live.record([{"session": "warm", "item": "up", "time": "1971-01-01"}])
        for path in logs:
            for batch in batches(model, path):
                started = time.perf_counter()
                events += live.record(batch).accepted
                spent += time.perf_counter() - started
            if path == logs[0]:
                sessions = sample(model, path)
                live.recommend(sessions[0])
                seconds = seconds_each({"frozen": model.recommend, "live": live.recommend}, sessions)
    report("Python", seconds, events / spent)


def over_http(folder: Path, model: starhop.Model, logs: list[Path], scratch: Path) -> None:
    import httpx
    from http_load import server

    with (
        server(folder, 1) as (frozen, _),
        server(folder, 1, "--journal", str(scratch / "http.db")) as (live, process),
        httpx.Client(trust_env=False, headers={"Content-Type": "application/json"}) as client,
    ):
        events, spent, memory = 0, 0.0, []
        for path in logs:
            for body in (json.dumps({"events": batch}) for batch in batches(model, path)):
                started = time.perf_counter()
                events += client.post(f"{live}/events", content=body).json()["accepted"]
                spent += time.perf_counter() - started
            if path == logs[0]:
                urls = {"frozen": f"{frozen}/recommend", "live": f"{live}/recommend"}
                calls = {
                    name: lambda clicks, url=url: client.post(url, json={"clicks": clicks})
                    for name, url in urls.items()
                }
                seconds = seconds_each(calls, sample(model, path))
            memory.append(psutil.Process(process.pid).memory_info().rss // 10**6)
    report("HTTP", seconds, events / spent)
    print("The server's resident megabytes after each file:", *memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("logs", type=Path, nargs="+")
    parser.add_argument("--http", action="store_true")
    arguments = parser.parse_args()
    model = starhop.load(arguments.model)
    with tempfile.TemporaryDirectory() as scratch:
        in_python(model, arguments.logs[:1], Path(scratch))
        if arguments.http:
            over_http(arguments.model, model, arguments.logs, Path(scratch))


if __name__ == "__main__":
    main()
