"""Kills a server with two workers under load, and checks that each acknowledged event is stored once.

The journal is SQLite, and then Redis, which is killed as often. Clients send a batch again until it is
acknowledged. The exit status is 1 if an event is lost or stored twice, or the last server lists wrongly.

python -m benchmarks.live_crashes [--kills 20]
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx
import psutil

import starhop
from starhop.datasets.shop import write_shop
from starhop.live.journal.places import open_journal
from tests.redis_server import RedisServer, redis_server
from tests.serving.conftest import STARHOP, Server, running

WORKERS, CLIENTS = 2, 4
SESSIONS_A_BATCH, CLICKS_A_SESSION = 5, 4
SECONDS_BETWEEN_BATCHES = 0.02
COMPARED_LISTS = 100


class Client:
    """Sends to whichever server is the newest."""

    def __init__(self, number: int, items: list[str], servers: list[Server]) -> None:
        self._number, self._items, self._servers = number, items, servers
        self.acknowledged: list[dict[str, str]] = []
        self.counts: Counter[str] = Counter()

    def run(self, done: threading.Event) -> None:
        rng, numbers = random.Random(self._number), itertools.count()
        with httpx.Client(trust_env=False, timeout=30) as http:
            while not done.wait(SECONDS_BETWEEN_BATCHES):
                now = datetime.now(UTC).isoformat()
                sessions = [f"{self._number}-{next(numbers)}" for _ in range(SESSIONS_A_BATCH)]
                events = [
                    {"id": f"{session}-{at}", "session": session, "item": item, "time": now}
                    for session in sessions
                    for at, item in enumerate(rng.sample(self._items, CLICKS_A_SESSION))
                ]
                self._deliver(http, events)

    def _deliver(self, http: httpx.Client, events: list[dict[str, str]]) -> None:
        for attempt in range(1200):
            with suppress(httpx.TransportError):
                answer = http.post(f"{self._servers[-1].url}/events", json={"events": events})
                if answer.status_code != 503:
                    duplicates = answer.raise_for_status().json()["duplicates"]
                    self.counts["resent"] += len(events) if attempt else 0
                    self.counts["resent_and_already_stored"] += duplicates
                    self.acknowledged += events
                    return
            time.sleep(0.1)
        raise TimeoutError("No server takes events.")


def kill(server: Server) -> None:
    parent = psutil.Process(server.process.pid)
    for process in *parent.children(), parent:
        process.kill()


def wrong_lists(server: Server, model: Path, events: list[dict[str, str]]) -> int:
    """Against a model in this process that is told each event once."""
    expected, wrong = starhop.live(model), 0
    expected.record(events)
    time.sleep(1)  # The workers have this long to see an event.
    for event in events[-COMPARED_LISTS * CLICKS_A_SESSION :: CLICKS_A_SESSION]:
        served = server.request("POST", "/recommend", json={"session": event["session"]}).json()
        wrong += served["items"] != expected.recommend(session=event["session"]).as_dict()["items"]
    return wrong


def crashes(model: Path, place: str, kills: int, redis: RedisServer | None = None) -> dict[str, Any]:
    rng, done, servers = random.Random(0), threading.Event(), list[Server]()
    clients = [Client(number, starhop.load(model).search("", 100), servers) for number in range(CLIENTS)]
    arguments = ["serve", model, "--journal", place, f"--workers={WORKERS}"]

    def load_for_a_while() -> None:
        """From when every client is being answered."""
        before = [len(client.acknowledged) for client in clients]
        servers[-1].wait_until(
            lambda: all(len(one.acknowledged) > count for one, count in zip(clients, before, strict=True))
        )
        time.sleep(rng.uniform(0.2, 1))

    with ThreadPoolExecutor(CLIENTS) as pool:
        try:
            while True:
                with running(arguments, model.with_name("server.log"), WORKERS, {}, STARHOP) as server:
                    servers.append(server)
                    if len(servers) == 1:
                        sending = [pool.submit(client.run, done) for client in clients]
                    load_for_a_while()
                    if len(servers) > kills:
                        done.set()
                        for one in sending:
                            one.result()
                        return verdict(server, model, place, clients)
                    if redis:
                        redis.kill()
                        redis.start()
                        load_for_a_while()
                    kill(server)
        finally:
            done.set()


def verdict(server: Server, model: Path, place: str, clients: list[Client]) -> dict[str, Any]:
    acknowledged = {event["id"]: event for client in clients for event in client.acknowledged}
    with open_journal(place) as journal:
        stored = Counter(entry.body["id"] for entry in journal.entries())
    return {
        "acknowledged": len(acknowledged),
        **{name: sum(client.counts[name] for client in clients) for name in clients[0].counts},
        "lost": len(acknowledged.keys() - stored.keys()),
        "stored_twice": stored.total() - len(stored),
        "wrong_lists": wrong_lists(server, model, [acknowledged[name] for name in stored]),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        write_shop(home / "shop.csv", 4000)
        starhop.train(home / "shop.csv", "item-knn", baselines=False, progress=False).save(home / "model")
        results = {"sqlite": crashes(home / "model", str(home / "journal.db"), kills)}
        with redis_server(home / "redis") as redis:
            results["redis"] = crashes(home / "model", redis.url, kills, redis)
    print(json.dumps({"kills": kills, **results}, indent=2))
    sys.exit(any(one[name] for one in results.values() for name in ("lost", "stored_twice", "wrong_lists")))


if __name__ == "__main__":
    main()
