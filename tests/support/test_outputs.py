"""Result files, and what a command leaves behind when it is stopped."""

import os
import signal
import subprocess
import sys
import time

import pytest

from starhop.errors import SettingsError
from starhop.support import cores, scratch
from starhop.support.outputs import ResultFile

NESTED = '{"session": "a", "items": [{"item_id": "Rustic Tent"}, {"item_id": "Slim Desk"}]}\n'


@pytest.fixture(params=["extended attributes", "without"])
def file(request, tmp_path, monkeypatch):
    if request.param == "without":
        monkeypatch.delattr(os, "setxattr", raising=False)
    return ResultFile(tmp_path / "lists.jsonl", "-o", "lists")


def test_a_result_replaces_an_earlier_one_and_keeps_its_permissions(file):
    file.write(b"first")
    file.path.chmod(0o600)
    file.write(b"second")
    assert (file.path.read_bytes(), file.path.stat().st_mode & 0o777) == (b"second", 0o600)


def test_it_spares_a_result_of_another_kind_an_edited_one_and_an_input(file):
    file.write(b"first")
    with pytest.raises(SettingsError, match="did not write as ranks"):
        ResultFile(file.path, "--ranks", "ranks").write(b"other")
    with pytest.raises(SettingsError, match="is being read"):
        file.check([file.path.parent / "." / file.path.name])
    file.path.write_bytes(b"first, edited")
    with pytest.raises(SettingsError, match="has changed since"):
        file.write(b"second")
    assert file.path.read_bytes() == b"first, edited"


@pytest.mark.parametrize("source", ["log.jsonl", "*.jsonl", "other.json"])
def test_a_log_that_looks_like_lists_is_not_overwritten(cli, shop_folder, tmp_path, source):
    for name in "log.jsonl", "other.json":
        (tmp_path / name).write_text(NESTED)
    assert (
        cli("recommend", shop_folder, "--sessions", tmp_path / source, "-o", tmp_path / "log.jsonl")[0] == 2
    )
    assert (tmp_path / "log.jsonl").read_text() == NESTED


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, -signal.SIGTERM), (signal.SIGINT, 130)])
def test_a_signal_while_reading_leaves_no_copy_of_the_log_and_no_traceback(tmp_path, number, status):
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    (tmp_path / "log.csv").write_text("session,item\na,mug\n")
    endless = "SELECT session, max(hash(range)) AS item FROM log, range(1000000000000) GROUP BY 1"
    command = [sys.executable, "-m", "starhop", "inspect", tmp_path / "log.csv", "--query", endless]
    with subprocess.Popen(
        command,
        env=os.environ | {"TMPDIR": str(temporary)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        try:
            while not list(temporary.glob("*/source_*")) and run.poll() is None:
                time.sleep(0.05)
            time.sleep(0.5)
            run.send_signal(number)
            errors = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert (run.returncode, errors, list(temporary.iterdir())) == (status, b"", [])


def test_a_scratch_folder_that_outlived_its_process_is_deleted_and_one_in_use_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(scratch, "_SECONDS_TO_LOCK", -1)
    code = "import os; from starhop.support.scratch import *\nwith scratch_folder(): os._exit(0)"
    subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True)
    assert len(list(tmp_path.iterdir())) == 1
    with scratch.scratch_folder() as first, scratch.scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {first, second}


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 2),
        ("0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "300000 100000"}, 3),
        ("4:cpu,cpuacct:/a", {"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_cores_follow_a_cpu_quota(tmp_path, monkeypatch, membership, files, expected):
    for name, text in {**files, "membership": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    monkeypatch.setattr(cores, "_CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert cores.usable_cores() == expected


def test_duckdb_keeps_to_the_threads_asked_for(cli, shop_file, tmp_path):
    query = "SELECT session_id, 'threads ' || current_setting('threads') AS item_id FROM log"
    assert cli("train", shop_file, "-o", tmp_path, "--model=s-pop", "--threads=3", "--query", query)[0] == 0
    assert "threads 3" in cli("recommend", tmp_path)[1]
