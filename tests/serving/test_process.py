"""The real command, on loopback."""

import os
import socket
import sys
import time

import psutil
from prometheus_client.parser import text_string_to_metric_families

import starhop


def totals(server):
    found = {}
    for family in text_string_to_metric_families(server.request("GET", "/metrics").text):
        for sample in family.samples:
            found[sample.name] = found.get(sample.name, 0) + sample.value
    return found


def workers_of(server, folder):
    family = psutil.Process(server.process.pid).children()
    return [one for one in family if any(str(folder / "arrays-") in area.path for area in one.memory_maps())]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_two_workers_share_the_arrays_add_up_their_metrics_switch_models_and_log_no_clicks(
    start, folder, ring_model
):
    server = start("serve", folder, "--workers=2", workers=2)
    workers = workers_of(server, folder)
    assert len(workers) == 2
    assert not any("libtorch" in area.path for one in workers for area in one.memory_maps())

    for paused in workers:  # So that each worker answers its share.
        paused.suspend()
        try:
            for clicks in ["Rustic Tent", "private-click", "private-click"], ["private-click"]:
                assert server.request("POST", "/recommend", json={"clicks": clicks}).is_success
        finally:
            paused.resume()
    counted = totals(server)
    assert [
        counted[f"starhop_{name}_total"] for name in ("lists", "fallbacks", "clicks", "unknown_clicks")
    ] == [4, 2, 8, 6]
    assert counted["starhop_request_seconds_count"] == 4

    ring_model.save(folder, force=True)

    def both_switched():
        assert server.request("GET", "/similar?item=private-click").is_success
        return server.log.read_text().count("Now serving") == 2

    server.wait_until(both_switched)
    assert (
        server.request("POST", "/recommend", json={"clicks": ["7"]}).json()["version"]
        == starhop.load(folder).version
    )
    assert "private-click" not in server.log.read_text() + server.request("GET", "/metrics").text


def test_sums_outlast_a_worker_and_nothing_outlasts_a_killed_parent(start, folder, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    # Python passes over a missing temporary folder, unless it is set in this way.
    (tmp_path / "sitecustomize.py").write_text("import tempfile; tempfile.tempdir = '/dev/null/absent'")
    server = start(
        "serve",
        folder,
        "--workers=2",
        workers=2,
        PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path]),
        PROMETHEUS_MULTIPROC_DIR=str(scratch),
    )
    first, second = workers_of(server, folder)
    second.suspend()
    try:
        assert server.request("POST", "/recommend", json={"clicks": []}).is_success
        assert totals(server)["starhop_lists_total"] == 1
    finally:
        second.resume()
    first.kill()
    server.wait_until(lambda: server.log.read_text().count("startup complete") == 3)
    assert server.request("POST", "/recommend", json={"clicks": []}).is_success
    assert totals(server)["starhop_lists_total"] == 2

    family = psutil.Process(server.process.pid).children()
    server.process.kill()
    deadline = time.monotonic() + 30
    while not all(map(has_ended, family)) and time.monotonic() < deadline:
        time.sleep(0.05)
    survivors = [one for one in family if not has_ended(one)]
    for survivor in survivors:
        survivor.kill()
    assert not survivors
    socket.create_server(("127.0.0.1", server.port)).close()
    assert not list(scratch.iterdir())


def test_sigterm_finishes_the_request_in_flight_and_cleans_up(start, folder, tmp_path):
    (tmp_path / "scratch").mkdir()
    server = start("serve", folder, TMPDIR=str(tmp_path / "scratch"))
    assert [address.laddr.ip for address in psutil.Process(server.process.pid).net_connections()] == [
        "127.0.0.1"
    ]
    body = b'{"clicks": ["Rustic Tent"]}'
    head = (
        b"POST /recommend HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    )
    with server.connect() as connection:
        connection.sendall(head + b"Content-Length: %d\r\n\r\n" % len(body))
        assert b"100 Continue" in connection.recv(100)
        server.process.terminate()
        server.wait_until(lambda: "Waiting for connections" in server.log.read_text())
        connection.sendall(body)
        assert b"Rustic Sleeping Bag" in connection.makefile("rb").read()
    assert server.process.wait(30) == 0
    assert not list((tmp_path / "scratch").iterdir())


def test_what_would_stop_the_server_is_named_before_it_starts(cli, folder, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "--port" in cli("serve", folder, "--port", port)[2]
    assert "is not a model" in cli("serve", tmp_path / "absent", "--port", port)[2]
    assert "such as shop.example" in cli("serve", folder, "--allow-host", "https://shop.example")[2]
    monkeypatch.setenv("STARHOP_TOKEN", "")
    status, _, err = cli("serve", folder, "--port", port)
    assert (status, "set but empty" in err) == (2, True)
