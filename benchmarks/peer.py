"""The peer that speed is measured against: RecBole 1.2.1, in an environment of its own."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from starhop.datasets.benchmark import Benchmark

HERE = Path(__file__).resolve().parent
REQUIREMENTS = ["torch==2.13.0", "recbole==1.2.1", "numpy==1.26.4", "pandas==2.3.3", "setuptools<81"]
SAMPLE = 50 * 512


def recbole(name: str, job: str, data: Benchmark, threads: int) -> dict[str, Any]:
    """Time `train` or `predict` on a random sample of the training examples, with the whole catalogue."""
    examples = data.sessions.examples()
    chosen = np.random.default_rng(0).choice(len(examples), SAMPLE, replace=False)
    items = np.unique(data.sessions.clicks)
    parts = {
        "train": [(examples[at][-10:], examples.targets[at]) for at in chosen],
        "valid": [(items[:1], items[0])],
        "test": [([item], item) for item in items],  # So that RecBole's table has every item.
    }
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "sample").mkdir()
        for part, rows in parts.items():
            lines = (
                f"{part}{n}\t{' '.join(map(str, clicks))}\t{target}"
                for n, (clicks, target) in enumerate(rows)
            )
            header = "session_id:token\titem_id_list:token_seq\titem_id:token"
            Path(scratch, "sample", f"sample.{part}.inter").write_text("\n".join([header, *lines]) + "\n")
        command = [environment("recbole", REQUIREMENTS), HERE / "recbole_side.py", name, job, str(threads)]
        run = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    result: dict[str, Any] = json.loads(run.stdout.splitlines()[-1])
    assert result["items"] == len(items)
    return result


def environment(name: str, requirements: list[str]) -> Path:
    """A peer's Python, which is made on first use. RECBOLE_VENV or RECTOOLS_VENV may name its folder."""
    home = Path(os.environ.get(f"{name.upper()}_VENV", HERE.parent / f".venv-{name}")).absolute()
    if not list(home.glob(f"lib/*/site-packages/{name}")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", *requirements], check=True)
    return home / "bin/python"
