"""Real servers that follow a journal, on loopback. Tests that share one use sessions of their own."""

import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import httpx
import psutil
import pytest

import starhop
from starhop.api.model import Model
from starhop.errors import JournalError
from starhop.live.journal.base import Record
from starhop.live.journal.places import open_journal
from starhop.sessions import SECOND, wall_clock
from tests.redis_server import RedisServer, redis_server
from tests.serving.conftest import STARHOP, Server, running
from tests.serving.test_process import totals, workers_of

TENT, LAMP, CUPS = "Rustic Tent", "Rustic Desk Lamp", "Classic Espresso Cups"


def visits(name, items, sessions=1, **more):
    """The events of some sessions, which all click these items."""
    now = datetime.now(UTC).isoformat()
    return [
        {"id": f"{name}-{session}-{at}", "session": f"{name}-{session}", "item": item, "time": now, **more}
        for session in range(sessions)
        for at, item in enumerate(items)
    ]


def post(server, events):
    return server.request("POST", "/events", json={"events": events})


def record(server, events):
    assert post(server, events).json() == {"accepted": len(events), "duplicates": 0}


def patch(server, *items):
    return server.request("PATCH", "/items", json={"items": items})


def answer(server, **request):
    return server.request("POST", "/recommend", json=request).raise_for_status().json()


def listed(server, **request):
    return [item["id"] for item in answer(server, **request)["items"]]


def stored_ids(place, name):
    with open_journal(place) as journal:
        ids = [entry.body.get("id", "") for entry in journal.entries() if entry.kind == "event"]
    return [one for one in ids if one.startswith(f"{name}-")]


def shown_to(place):
    with open_journal(place) as journal:
        return [entry.body["session"] for entry in journal.entries() if entry.kind == "list"]


@contextmanager
def suspended(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


@pytest.fixture(scope="module")
def recent_folder(shop, items_file, tmp_path_factory):
    """A model with a catalogue, whose last click was an hour ago. Tests must not change it."""
    times = shop.sessions.times + (wall_clock() - 3600 * SECOND - shop.sessions.now)
    log, folder = (
        replace(shop, sessions=replace(shop.sessions, times=times)),
        tmp_path_factory.mktemp("model"),
    )
    items = starhop.read_items(items_file, columns={"group": "none"})
    starhop.train(log, "item-knn", items=items, baselines=False, threads=1).save(folder)
    return folder


@dataclass
class Machine:
    """Two workers on one SQLite journal."""

    server: Server
    workers: list[psutil.Process]
    folder: Path
    journal: Path

    def on_each_worker(self, ask):
        results = []
        for other in self.workers:
            with suspended(other):
                results.append(ask(self.server))
        return results

    def wait_until(self, holds):
        self.server.wait_until(lambda: all(self.on_each_worker(holds)))

    def wait_for_the_saved_model(self):
        version = starhop.load(self.folder).version
        self.wait_until(lambda server: answer(server, clicks=[])["version"] == version)


@pytest.fixture(scope="module")
def machine(recent_folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("machine")
    folder, journal = shutil.copytree(recent_folder, home / "model"), home / "journal.db"
    arguments = ["serve", folder, "--journal", journal, "--workers=2"]
    with running(arguments, home / "server.log", 2, {}, STARHOP) as server:
        workers = workers_of(server, folder)
        assert len(workers) == 2
        yield Machine(server, workers, folder, journal)


def test_a_launched_item_and_a_session_reach_both_workers(machine):
    server = machine.server
    assert patch(server, {"id": "launch", "title": "Just launched", "price": 9.5}).is_success
    assert "launch" not in listed(server, clicks=[TENT], k=3)
    events = visits("launch", [TENT, "launch"], 30) + visits("browser", [TENT])
    record(server, events)
    machine.wait_until(lambda server: "launch" in listed(server, clicks=[TENT], k=3))
    before = listed(server, clicks=[TENT])
    assert machine.on_each_worker(lambda server: listed(server, session="browser-0")) == [before] * 2
    assert machine.on_each_worker(lambda server: listed(server, clicks=[TENT])) == [before] * 2

    assert post(server, events).json() == {"accepted": 0, "duplicates": len(events)}
    assert {f"starhop_{name}_age_seconds" for name in ("model", "catalogue", "newest_event")} < {
        *totals(server)
    }


def test_stock_and_price_reach_both_workers(machine):
    request = {"clicks": ["Rustic Head Torch"], "max_price": 10_000}
    sold_out, dear, *_ = listed(machine.server, **request)
    changes = {"id": sold_out, "available": False}, {"id": dear, "price": 10_001}
    assert patch(machine.server, *changes).is_success
    machine.wait_until(lambda server: not {sold_out, dear} & {*listed(server, **request)})
    assert patch(machine.server, {"id": sold_out, "available": True}).is_success
    machine.wait_until(lambda server: {sold_out, dear} & {*listed(server, **request)} == {sold_out})


def test_an_update_under_the_server_counts_each_event_once(machine, cli, monkeypatch):
    server = machine.server
    assert cli("update", machine.folder, machine.journal, "--force")[0] == 0  # The other tests' events.
    learned, save = starhop.load(machine.folder).facts.trained.clicks, Model.save
    record(server, visits("before", [LAMP, CUPS], 20))
    meanwhile = visits("meanwhile", [LAMP, TENT], 10)

    def save_after_more_events(*arguments, **options):
        record(server, meanwhile)
        return save(*arguments, **options)

    monkeypatch.setattr(Model, "save", save_after_more_events)
    status, out, _ = cli("update", machine.folder, machine.journal, "--force", "--json")
    model = starhop.load(machine.folder)
    assert (status, json.loads(out)["clicks"], model.facts.trained.clicks) == (0, 40, learned + 40)
    machine.wait_for_the_saved_model()
    after = visits("after", [CUPS, LAMP], 5)
    record(server, after)

    expected = starhop.live(model)
    expected.record(meanwhile + after)
    machine.wait_until(lambda server: not answer(server, session="after-4")["fallback"])
    for request in (
        {"clicks": [LAMP]},
        *({"session": f"{name}-0"} for name in ("before", "meanwhile", "after")),
    ):
        items = expected.recommend(**request).as_dict()["items"]
        assert (
            machine.on_each_worker(lambda server, asked=request: answer(server, **asked)["items"])
            == [items] * 2
        )

    monkeypatch.undo()
    assert json.loads(cli("update", machine.folder, machine.journal, "--force", "--json")[1])["clicks"] == 30
    machine.wait_for_the_saved_model()


def test_a_user_is_forgotten_under_the_server(machine, cli):
    server = machine.server
    record(server, visits("private", [TENT, CUPS], user="private-user") + visits("other", [TENT, LAMP]))
    assert cli("update", machine.folder, machine.journal, "--force")[0] == 0
    record(server, visits("private-again", [LAMP], user="private-user"))
    machine.wait_for_the_saved_model()
    sessions = "private-0", "private-again-0", "other-0"

    def known(server):
        return [name for name in sessions if not answer(server, session=name)["fallback"]]

    machine.wait_until(lambda server: known(server) == [*sessions])
    machine.on_each_worker(lambda server: answer(server, session="last"))
    server.wait_until(lambda: shown_to(machine.journal).count("last") == 2)
    status, out, _ = cli(
        "forget", machine.folder, "--journal", machine.journal, "--user=private-user", "--json"
    )
    assert (status, json.loads(out)["model"], json.loads(out)["journal"]) == (0, 2, 3)
    for path in machine.journal.parent.glob("journal.db*"):
        assert b"private" not in path.read_bytes()
    machine.wait_until(lambda server: known(server) == ["other-0"])


def test_lists_go_on_while_the_journal_cannot_grow(machine):
    server, sent = machine.server, []
    usual = machine.workers[0].rlimit(psutil.RLIMIT_FSIZE)
    size = max(path.stat().st_size for path in machine.journal.parent.glob("journal.db*"))
    try:
        for worker in machine.workers:
            worker.rlimit(psutil.RLIMIT_FSIZE, (size, usual[1]))
        for number in range(100):
            events = visits(f"full-{number}", [CUPS, LAMP], 50, list="x" * 1000)
            if not (refusal := post(server, events)).is_success:
                break
            sent += events
        assert (refusal.status_code, refusal.headers["Retry-After"]) == (503, "1")
        assert str(machine.journal) not in refusal.text
        assert machine.on_each_worker(lambda server: len(listed(server, clicks=[TENT]))) == [10, 10]
    finally:
        for worker in machine.workers:
            worker.rlimit(psutil.RLIMIT_FSIZE, usual)
    record(server, events)
    assert stored_ids(machine.journal, "full") == [event["id"] for event in sent + events]
    machine.wait_until(lambda server: not answer(server, session=events[-1]["session"])["fallback"])


def test_acknowledged_events_outlast_a_killed_server(start, recent_folder, tmp_path):
    arguments, acknowledged = ("serve", recent_folder, "--journal", tmp_path / "journal.db"), []
    server = start(*arguments)

    def send_until_it_fails():
        for number in itertools.count():
            events = visits(f"crash-{number}", [TENT, LAMP], 5)
            try:
                record(server, events)
            except httpx.TransportError:
                return events
            acknowledged.extend(events)

    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send_until_it_fails)
        try:
            server.wait_until(lambda: len(acknowledged) >= 100 or sending.done())
        finally:
            server.process.kill()
        in_flight = sending.result()
    server = start(*arguments)
    assert not answer(server, session=acknowledged[-1]["session"])["fallback"]
    assert post(server, in_flight).is_success
    assert stored_ids(tmp_path / "journal.db", "crash") == [event["id"] for event in acknowledged + in_flight]


@dataclass
class Replicas:
    """Two servers on one Redis. The first waits long for it, and the second started while it was down."""

    redis: RedisServer
    servers: list[Server]
    folder: Path
    while_down: dict
    """What the second answered then."""

    def agree_after(self, name):
        """Each is sent events, and then both give the same lists and scores."""
        for at, (server, item) in enumerate(zip(self.servers, (LAMP, CUPS), strict=True)):
            events = visits(f"{name}-{at}", [TENT, item], 3 + at)
            server.wait_until(lambda server=server, events=events: post(server, events).is_success)
        for server in self.servers:
            server.wait_until(lambda server=server: not answer(server, session=f"{name}-1-0")["fallback"])
        for request in {"clicks": [TENT]}, {"clicks": []}, {"session": f"{name}-0-0"}:
            first, second = (answer(server, **request) for server in self.servers)
            assert first == second


@pytest.fixture(scope="module")
def replicas(recent_folder, tmp_path_factory):
    home = tmp_path_factory.mktemp("replicas")
    folder = shutil.copytree(recent_folder, home / "model")
    with ExitStack() as stack:
        redis = stack.enter_context(redis_server(home / "redis"))

        def start(name, url):
            return stack.enter_context(
                running(["serve", folder, "--journal", url], home / name, 1, {}, STARHOP)
            )

        first = start("first.log", f"{redis.url}?socket_timeout=600")
        record(first, visits("early", [TENT, LAMP], 5))
        redis.stop()
        second = start("second.log", redis.url)
        while_down = {"events": post(second, visits("lost", [TENT])), "list": listed(second, clicks=[TENT])}
        redis.start()
        yield Replicas(redis, [first, second], folder, while_down)


def test_a_server_that_starts_while_redis_is_down_lists_and_then_catches_up(replicas):
    second, frozen = replicas.servers[1], starhop.load(replicas.folder).recommend([TENT])
    assert replicas.while_down["events"].status_code == 503
    assert replicas.while_down["list"] == [item.id for item in frozen.items]
    assert f"{replicas.redis.url} is unavailable" in second.log.read_text()
    assert "ERROR:    Lists go on without the newest events." in second.log.read_text()
    second.wait_until(lambda: not answer(second, session="early-0")["fallback"])
    replicas.agree_after("late")


def test_two_servers_list_while_redis_is_dead_and_agree_after_its_restart(replicas):
    first, second = replicas.servers
    replicas.agree_after("alive")
    sold_out = listed(first, clicks=[CUPS])[0]
    assert patch(first, {"id": sold_out, "available": False}).is_success
    second.wait_until(lambda: sold_out not in listed(second, clicks=[CUPS]))
    before, events = answer(first, clicks=[CUPS]), visits("refused", [CUPS, TENT])
    complaints = first.log.read_text().count("are refused")
    replicas.redis.kill()
    try:
        for server in replicas.servers:
            assert {post(server, events).status_code for _ in range(5)} == {503}
            assert patch(server, {"id": sold_out, "available": True}).status_code == 503
            assert answer(server, clicks=[CUPS]) == before
        assert first.log.read_text().count("are refused") < complaints + 5
    finally:
        replicas.redis.start()
    replicas.agree_after("restarted")
    assert post(second, visits("alive-0", [TENT, LAMP], 3)).json() == {"accepted": 0, "duplicates": 6}
    record(second, events)
    with starhop.live(replicas.folder, replicas.redis.url) as newcomer:
        assert newcomer.recommend([CUPS]).as_dict()["items"] == answer(second, clicks=[CUPS])["items"]


def test_lists_go_on_while_redis_is_out_of_memory(replicas):
    server, events = replicas.servers[0], visits("no-room", [TENT, LAMP])
    with replicas.redis.client() as client:
        client.config_set("maxmemory", 1)
        try:
            assert post(server, events).status_code == 503
            assert len(listed(server, clicks=[TENT])) == 10
        finally:
            client.config_set("maxmemory", 0)
    record(server, events)
    replicas.agree_after("room")


def test_writes_that_wait_for_a_hung_redis_keep_no_list_waiting(replicas):
    server, writes = replicas.servers[0], 45  # More than the threads that answer other requests.
    body = json.dumps({"events": visits("hung", [TENT])}).encode()
    head = b"POST /events HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    with ExitStack() as stack:
        waiting = [stack.enter_context(server.connect()) for _ in range(writes)]
        with suspended(psutil.Process(replicas.redis.process.pid)):
            for connection in waiting:
                connection.sendall(head % len(body) + body)
            assert post(replicas.servers[1], visits("hung", [TENT])).status_code == 503
            assert server.request("GET", "/similar", params={"item": TENT}).is_success
        assert all(b" 200 " in connection.recv(100) for connection in waiting)
    assert stored_ids(replicas.redis.url, "hung") == ["hung-0-0"]
    replicas.agree_after("woken")


def test_a_full_redis_can_be_made_to_delete_events(replicas):
    with open_journal(f"{replicas.redis.url}/1", create=True) as journal, replicas.redis.client() as client:
        journal.append([Record("event", {"id": name, "session": name}) for name in "abc"])
        client.config_set("maxmemory", 1)
        try:
            journal.erase(journal.read(0)[:1])
            assert [entry.body["id"] for entry in journal.read(0)] == ["b", "c"]
            with suppress(JournalError):  # Even an empty Redis has no room for the new age.
                journal.expire(keep=1)
            assert not journal.read(0)
        finally:
            client.config_set("maxmemory", 0)


def test_settings_of_redis_that_lose_events_are_named(tmp_path):
    with redis_server(tmp_path) as redis, redis.client() as client, open_journal(redis.url, True) as journal:
        assert journal.risks() == []
        for settings, remedies in (
            (["appendfsync", "everysec"], ["appendfsync always."]),
            (["appendonly", "no"], ["appendonly yes."]),
            (
                ["maxmemory", "1gb", "maxmemory-policy", "allkeys-lru"],
                ["appendonly yes.", "maxmemory-policy noeviction."],
            ),
        ):
            client.config_set(*settings)
            assert [risk.partition(" Set ")[2] for risk in journal.risks()] == remedies


def test_a_journal_that_can_never_work_is_named_before_the_server_starts(
    cli, replicas, tmp_path, monkeypatch
):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr("uvicorn.run", lambda *arguments, **options: pytest.fail("It started."))
    monkeypatch.setattr("starhop.serving.run._free_address", lambda host, port: host)
    (tmp_path / "clicks.csv").write_text("session,item\n" * 100)
    for place, words in (
        (tmp_path / "clicks.csv", "is no journal"),
        (tmp_path, "is a folder"),
        (tmp_path / "absent" / "journal.db", "No such file or directory"),
        (tmp_path / ("x" * 300), "name too long"),
        (replicas.folder / "journal.db", "Put it beside"),
        (f"{replicas.redis.url}/shop", "redis://HOST:PORT/DATABASE"),
        (f"{replicas.redis.url}?pasword=x", "redis://HOST:PORT/DATABASE"),
        (f"{replicas.redis.url}/99", "DB index is out of range"),
        (replicas.redis.url.replace("//", "//shop:secret@"), "refused the password"),
    ):
        status, _, err = cli("serve", replicas.folder, "--journal", place)
        assert (status, words in " ".join(err.split()), "secret" in err) == (2, True, False), err
    assert (tmp_path / "clicks.csv").read_text() == "session,item\n" * 100
