"""The benchmark files of the literature: SR-GNN's pickles of integer lists, and LESSR's lines of them."""

import pickle
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from starhop.arrays import Array, Ints
from starhop.datasets.prefixes import examples_of, whole_sessions
from starhop.errors import LogError
from starhop.items import ItemIndex
from starhop.logs.dataset import EXAMPLES_FILE, TEST_FILE, TRAIN_FILE, Dataset, is_lessr_file
from starhop.logs.from_lists import log_of
from starhop.logs.log import Log
from starhop.sessions import Examples, Sessions

MAX_CLICKS_PER_BYTE = 4


@dataclass(frozen=True, repr=False)
class Benchmark(Dataset):
    """Training sessions without times, and the test examples that are their holdout."""

    sessions: Sessions
    test: Examples
    items: ItemIndex
    """The items of both files."""
    dropped: dict[str, int] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    valid: Examples | None = None
    protocol: str = "the benchmark's test file"

    scores_repeats = True

    def __repr__(self) -> str:
        return f"Benchmark({len(self.sessions):,} training sessions, {len(self.test):,} test examples)"

    def take(self, places: Ints) -> Self:
        return replace(self, sessions=self.sessions.take(places))

    def names(self, places: Ints) -> Array:
        return (places + 1).astype(str)

    def hashes(self, places: Ints | slice) -> Ints:
        return np.zeros(0, np.int64)

    def visitors(self, places: Ints) -> Ints:
        return places

    def aliases(self, places: Ints) -> Ints:
        return np.zeros((0, 2), np.int64)

    def account(self) -> str:
        return f"  sessions: {len(self.sessions):,}"

    def remarks(self) -> list[str]:
        return []

    def source_facts(self) -> dict[str, Any]:
        return {"test_examples": len(self.test)}


def read_benchmark(folder: Path) -> Benchmark:
    train = _training_sessions(folder / (TRAIN_FILE if (folder / TRAIN_FILE).exists() else EXAMPLES_FILE))
    test = _examples(folder / TEST_FILE)
    items, (train_rows, prefix_rows, target_rows) = _numbered(train.clicks, test.clicks, test.targets)
    return Benchmark(
        Sessions(train_rows, train.offsets), replace(test, clicks=prefix_rows, targets=target_rows), items
    )


def read_training_file(path: Path) -> Log:
    sessions = _training_sessions(path)
    items, (rows,) = _numbered(sessions.clicks)
    return replace(log_of(Sessions(rows, sessions.offsets), items), scores_repeats=True)


def read_test_file(path: Path) -> tuple[Examples, ItemIndex]:
    test = _examples(path)
    items, (clicks, targets) = _numbered(test.clicks, test.targets)
    return replace(test, clicks=clicks, targets=targets), items


def _numbered(*parts: Ints) -> tuple[ItemIndex, list[Ints]]:
    ids, rows = np.unique(np.concatenate(parts), return_inverse=True)
    bounds = np.cumsum([len(part) for part in parts[:-1]], dtype=np.int64)
    return ItemIndex(map(str, ids.tolist())), np.split(rows.astype(np.int32), bounds)


def _training_sessions(path: Path) -> Sessions:
    content = _content(path)
    if not _is_pair(content):
        return _sessions(content, path)
    _pair(content, path)
    if (sessions := whole_sessions(*content)) is None:
        raise LogError(
            f"{path} lacks some prefixes of its sessions, so these cannot be rebuilt. Add {TRAIN_FILE}, "
            "which has them whole."
        )
    return Sessions.from_lists(sessions)


def _examples(path: Path) -> Examples:
    content = _content(path)
    if is_lessr_file(path):
        return _sessions(content, path).examples()
    if not _is_pair(content):
        raise LogError(f"{path} must hold a pair: the prefixes and their next items.")
    return examples_of(*_pair(content, path))


def _is_pair(content: Any) -> bool:
    """Two sessions would be two lists of numbers."""
    is_two = isinstance(content, tuple | list) and len(content) == 2 and isinstance(content[0], list)
    return is_two and (isinstance(content, tuple) or isinstance(next(iter(content[0]), None), list))


def _pair(content: Any, path: Path) -> tuple[Sessions, Ints]:
    prefixes, targets = _sessions(content[0], path), _sessions([content[1]], path).clicks
    if len(prefixes) != len(targets):
        raise LogError(f"{path} has {len(prefixes):,} prefixes but {len(targets):,} next items.")
    return prefixes, targets


def _content(path: Path) -> Any:
    if not is_lessr_file(path):
        return _unpickle(path)
    try:
        return [
            list(map(int, line.split(",")))
            for line in path.read_text("utf-8-sig").splitlines()
            if line.strip()
        ]
    except (OSError, ValueError) as error:
        raise LogError(
            f"Each line of {path} must be a session, as numbers with commas between: {error}."
        ) from error


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it names the code {module}.{name}, and only plain lists are read")


def _unpickle(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            return _PlainUnpickler(file).load()
    except Exception as error:  # A damaged pickle can raise almost any type.
        raise LogError(f"Cannot read the benchmark file {path}: {error}.") from error


def _sessions(lists: Any, path: Path) -> Sessions:
    problem = f"{path} must hold lists of whole-number item ids below 2^31, none of them empty."
    if not (isinstance(lists, list) and lists and all(isinstance(one, list) and one for one in lists)):
        raise LogError(problem)
    # A pickle can name one list many times over, so a small file could ask for any amount of memory.
    if sum(map(len, lists)) > MAX_CLICKS_PER_BYTE * path.stat().st_size:
        raise LogError(f"{path} unpacks to over {MAX_CLICKS_PER_BYTE} clicks a byte, which is the limit.")
    clicks = list(chain.from_iterable(lists))
    if set(map(type, clicks)) != {int} or max(-min(clicks), max(clicks)) >= 2**31:
        raise LogError(problem)
    return Sessions.from_lists(lists)
