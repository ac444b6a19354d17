import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import starhop

ROOT = Path(__file__).parents[1]


def test_the_version_is_the_changelogs_newest(cli):
    newest = re.search(r"^## (\S+)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]
    assert cli("--version")[:2] == (0, f"starhop {newest}\n")


def test_importing_changes_no_environment_variable():
    code = """
import os
before = dict(os.environ)
import starhop
starhop.train, starhop.load, starhop.compare
assert dict(os.environ) == before, set(os.environ) - set(before)
"""
    assert subprocess.run([sys.executable, "-c", code], env={}).returncode == 0


def test_a_model_shows_only_what_the_manual_names(ring_model):
    attributes = {name for name in vars(ring_model) if not name.startswith("_")}
    assert attributes == {"facts", "version", "report"}


def test_no_two_classes_share_a_name():
    sources = Path(starhop.__file__).parent.rglob("*.py")
    names = Counter(name for path in sources for name in re.findall(r"^class (\w+)", path.read_text(), re.M))
    assert [name for name, count in names.items() if count > 1] == []
