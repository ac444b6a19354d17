"""What a log and a benchmark have in common."""

from pathlib import Path

TRAIN_FILE = "all_train_seq.txt"
"""It marks a benchmark folder."""


def is_benchmark(path: Path) -> bool:
    return (path / TRAIN_FILE).exists()
