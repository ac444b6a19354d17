import hashlib
import json
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from starhop.datasets.downloads import BENCHMARKS
from tests.logs.helpers import SHARED, needs_shared, run_command, write

FILES = {"test.txt": b"test", "all_train_seq.txt": b"train"}
PLACE = "CCIIPLab/GCE-GNN/212575302e42d64b8cf0b9ffe1b71b0db398d5be/datasets/Tmall"


@pytest.fixture
def get(tmp_path, capsys, monkeypatch):
    """Runs `starhop data get` against a local server that holds small stand-ins for Tmall."""
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in FILES.items()}
    monkeypatch.setitem(BENCHMARKS, "tmall", replace(BENCHMARKS["tmall"], hashes=hashes))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name, content in FILES.items():
        write(tmp_path / "site" / PLACE, content, name)
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        options = ["--mirror", f"http://127.0.0.1:{server.server_port}", "--cache", tmp_path / "cache"]
        yield partial(run_command, capsys, "data", "get", *options)
        server.shutdown()


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_a_benchmark_is_downloaded_once_and_repaired_when_damaged(get, tmp_path):
    status, out, _ = get("tmall")
    folder = Path(out.strip())
    assert (status, contents(folder)) == (0, FILES)
    (folder / "test.txt").write_bytes(b"damaged")
    (tmp_path / "site" / PLACE / "all_train_seq.txt").unlink()
    _, out, _ = get("tmall", "--json")
    assert (json.loads(out)["path"], contents(folder)) == (str(folder), FILES)


def test_a_file_with_another_hash_is_not_kept(get, tmp_path):
    write(tmp_path / "site" / PLACE, b"altered", "test.txt")
    status, _, err = get("tmall")
    assert (status, "not the published file" in err, contents(tmp_path / "cache")) == (2, True, {})


@pytest.mark.parametrize(("name", "message"), [("diginetica", "404"), ("other", "yoochoose1_64")])
def test_refusals(get, name, message):
    status, _, err = get(name)
    assert (status, message in err) == (2, True)


@needs_shared
@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_hashes_are_those_of_the_published_files(name):
    files = contents(SHARED / "benchmarks" / name)
    assert {file: hashlib.sha256(data).hexdigest() for file, data in files.items()} == BENCHMARKS[name].hashes
