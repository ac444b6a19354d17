"""Each test runs a copy of the package, in which a small kernel takes a constant from two imports away."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import starhop

KERNEL = """\
from starhop.support.jit import kernel
from starhop.probe_middle import (
    COLUMN,
)


@kernel
def column():
    return COLUMN
"""
RUN = "from starhop.probe import column; print(column(), sum(column.stats.cache_hits.values()))"
READ_ONLY = """
import sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and "w" in str(arguments[1])):
        raise OSError(30, "Read-only file system")
sys.addaudithook(refuse)
"""


@pytest.fixture
def package(tmp_path):
    root = Path(starhop.__file__).parent
    copy = shutil.copytree(root, tmp_path / "starhop", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "probe.py").write_text(KERNEL)
    (copy / "probe_middle.py").write_text(
        "from starhop import probe_names\nCOLUMN = len(probe_names.NAMES)\n"
    )
    (copy / "probe_names.py").write_text("NAMES = ['a']\n")
    return copy


def run(package, prelude=""):
    """The kernel's result, and whether it came from the cache."""
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", prelude + RUN]
    done = subprocess.run(command, cwd=package.parent, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    value, hits = map(int, done.stdout.split())
    return value, bool(hits)


def test_a_change_in_any_imported_file_compiles_the_kernel_again(package):
    assert run(package) == (1, False)
    (package / "registry.py").write_text("# The kernel does not import this.")
    assert run(package) == (1, True)
    (package / "probe_names.py").write_text("NAMES = ['a', 'b']\n")
    assert run(package) == (2, False)
    assert len(list(package.glob("__pycache__/probe.*"))) == 1


def test_it_runs_where_nothing_is_writable_and_uses_a_filled_cache_there(package):
    assert run(package, READ_ONLY) == (1, False)
    assert run(package) == (1, False)
    assert run(package, READ_ONLY) == (1, True)
