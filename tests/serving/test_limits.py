"""What a connection may send, how slowly, and under which name. The real command, on loopback."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from unittest import mock

import httpx
import pytest
from fastapi.testclient import TestClient

from starhop.catalogue.request_schema import MAX_ID_LENGTH
from starhop.serving import run
from starhop.serving.hosts import host_patterns, is_allowed
from starhop.serving.protocol import MAX_HEADER_BYTES, MAX_REQUEST_SECONDS

GET = b"GET /health HTTP/1.1\r\nHost: localhost\r\n"
POST = b"POST /recommend HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
CHUNKED = POST + b'Transfer-Encoding: chunked\r\n\r\ne\r\n{"clicks": []}\r\n'
NOT_FOUND = b"POST /absent HTTP/1.1\r\nHost: localhost\r\n"


def statuses_until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while piece := connection.recv(65_536):
            received += piece
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", received)]


def test_a_request_that_does_not_arrive_in_time_is_dropped_and_a_busy_connection_is_not(server):
    cases = {  # What is sent first, what is sent at each later turn, and the answers.
        "nothing": (b"", [], []),
        "half of the headers": (GET, [], [408]),
        "half of the body": (POST + b"Content-Length: 99\r\n\r\n{", [], [408]),
        "no last chunk": (CHUNKED, [], [408]),
        "a drip of headers": (GET, [b"A: b\r\n"] * 999, [408]),
        "a drip of body": (POST + b"Content-Length: 9999\r\n\r\n", [b" "] * 999, [408]),
        "half of a second request": (GET + b"\r\n", [GET], [200, 408]),
        "half of a pipelined request": (GET + b"\r\n" + GET, [], [200]),
        "blank lines after an answer": (GET + b"\r\n", [b"\r\n"] * 999, [200]),
        "a drip after a refusal": (NOT_FOUND + b"Content-Length: 9999\r\n\r\n", [b" "] * 999, [404]),
        "silence after a refused body": (NOT_FOUND + b"Content-Length: 1\r\n\r\n", [b" "], [404]),
    }
    with ExitStack() as stack:
        busy = stack.enter_context(server.connect())
        connections = {name: stack.enter_context(server.connect()) for name in cases}
        for name, (first, _, _) in cases.items():
            connections[name].sendall(first)
        turns = 2 * (MAX_REQUEST_SECONDS + 2)
        for _ in range(turns):
            busy.sendall(GET)
            time.sleep(0.5)
            busy.sendall(b"\r\n")
            for name, (_, later, _) in cases.items():
                with suppress(ConnectionError):
                    connections[name].sendall(later.pop() if later else b"")
        busy.sendall(GET + b"Connection: close\r\n\r\n")
        assert statuses_until_closed(busy) == [200] * (turns + 1)
        for name, (_, _, expected) in cases.items():
            # Shorter than the limit, or a drip would be closed only because it has now stopped.
            connections[name].settimeout(MAX_REQUEST_SECONDS / 2)
            assert statuses_until_closed(connections[name]) == expected, name
    assert "Traceback" not in server.log.read_text()


@pytest.mark.parametrize(("size", "status"), [(MAX_HEADER_BYTES, 200), (MAX_HEADER_BYTES + 1, 431)])
def test_the_limit_on_headers_is_exact(server, size, status):
    with server.connect() as connection:
        connection.sendall((GET + b"Connection: close\r\nA: ").ljust(size - 4, b"a") + b"\r\n\r\n")
        assert statuses_until_closed(connection) == [status]


@pytest.mark.parametrize(
    ("start", "filling"),
    [(b"GET /", b"a"), (GET + b"A: ", b"a"), (GET, b"A: b\r\n"), (CHUNKED + b"0\r\nA: ", b"a")],
    ids=["address", "one header", "many headers", "trailer"],
)
def test_endless_headers_are_cut_off(server, start, filling):
    with server.connect() as connection:
        with suppress(ConnectionError):
            connection.sendall(start + filling * 3 * MAX_HEADER_BYTES)
        assert statuses_until_closed(connection) == [431]


def test_the_largest_valid_requests_pass(server):
    assert server.request("GET", "/similar", params={"item": "🛒" * MAX_ID_LENGTH}).is_success
    chunks = [b'{"clicks": []}', *[b" " * 40] * 20_000]
    headers = {"Content-Type": "application/json"}
    assert server.request("POST", "/recommend", content=iter(chunks), headers=headers).is_success


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost:80", "shop.localhost", "10.0.0.7", "[::1]:80", "starhop")],
        *[(host, 400) for host in ("a.example:80", "localhost.a.example", "127.0.0.1.a.example", "example.")],
    ],
)
def test_on_loopback_a_public_name_is_refused(server, host, status):
    response = server.request("GET", "/model", headers={"Host": host})
    assert response.status_code == status
    assert response.is_success or "--allow-host" in response.json()["detail"]


def test_allowed_names_match_whole_and_in_any_case():
    patterns = host_patterns(["Shop.example:8443", "*.cdn.example"])
    hosts = ["SHOP.example", "shop.example.:80", "eu.cdn.example", "myshop.example", "shop.example.a.example"]
    assert [host for host in hosts if is_allowed(host, patterns)] == hosts[:3]


@pytest.mark.parametrize(
    ("listening", "names", "allowed"),
    [
        ("127.0.0.1", ["shop.example"], ["shop.example"]),
        ("0.0.0.0", [], ["shop.example", "other.example"]),
        ("0.0.0.0", ["shop.example"], ["shop.example"]),
    ],
)
def test_on_a_network_any_name_passes_until_one_is_given(
    cli, shop_folder, monkeypatch, listening, names, allowed
):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr("signal.signal", mock.Mock())
    monkeypatch.setattr("uvicorn.run", mock.Mock())
    monkeypatch.setattr(run, "_free_address", lambda host, port: host)
    assert cli("serve", shop_folder, "--host", listening, *(f"--allow-host={name}" for name in names))[0] == 0
    client = TestClient(run.worker_app())
    hosts = ["shop.example", "other.example"]
    assert [host for host in hosts if client.get("/health", headers={"Host": host}).is_success] == allowed


@pytest.mark.skipif(not shutil.which("nginx"), reason="no nginx")
def test_the_documented_proxy_works(start, shop_folder, tmp_path):
    (tmp_path / "placements.toml").write_text("[home]")
    options = "--placements", tmp_path / "placements.toml", "--journal", tmp_path / "journal.db"
    server = start("serve", shop_folder, "--public", *options)
    manual = (Path(__file__).parents[2] / "docs/serving.md").read_text()
    site = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    site = site.replace(":8000;", f":{server.port};").replace("listen 8080", f"listen 127.0.0.1:{port}")
    kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{site} }}"
    )
    with (
        subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
        httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers={"Host": "shop.example"}, trust_env=False
        ) as client,
    ):
        try:
            server.wait_until(lambda: (tmp_path / "pid").exists() or proxy.poll() is not None)
            assert client.get("/placements/home", params={"clicks": "Rustic Tent"}).json()["items"]
            assert client.post("/events", json={"events": [{"session": 1, "item": "Slim Tent"}]}).is_success
            assert client.get("/widget.js").is_success
            assert client.post("/recommend", json={"clicks": [], "explain": True}).status_code == 404
        finally:
            proxy.terminate()
