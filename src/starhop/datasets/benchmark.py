"""The benchmark folders of the literature: two pickles of integer lists."""

import pickle
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np

from starhop.arrays import Array, Ints
from starhop.errors import LogError
from starhop.items import ItemIndex
from starhop.logs.dataset import TRAIN_FILE, Dataset
from starhop.sessions import Examples, Sessions

TEST_FILE = "test.txt"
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
    train_path, test_path = folder / TRAIN_FILE, folder / TEST_FILE
    train = _sessions(_unpickle(train_path), train_path)
    pair = _unpickle(test_path)
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise LogError(f"{test_path} must hold a pair: the prefixes and their next items.")
    prefixes, targets = _sessions(pair[0], test_path), _sessions([pair[1]], test_path).clicks
    if len(prefixes) != len(targets):
        raise LogError(f"{test_path} has {len(prefixes):,} prefixes but {len(targets):,} next items.")

    ids, rows = np.unique(np.concatenate([train.clicks, prefixes.clicks, targets]), return_inverse=True)
    train_rows, prefix_rows, target_rows = np.split(
        rows.astype(np.int32), np.cumsum([len(train.clicks), len(prefixes.clicks)])
    )
    test = Examples(
        prefix_rows, prefixes.offsets[:-1], prefixes.offsets[1:], target_rows, _rebuild_sessions(*pair)
    )
    return Benchmark(Sessions(train_rows, train.offsets), test, ItemIndex(map(str, ids.tolist())))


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
    if not all(type(item) is int and abs(item) < 2**31 for one in lists for item in one):
        raise LogError(problem)
    return Sessions.from_lists(lists)


def _rebuild_sessions(prefixes: list[list[int]], targets: list[int]) -> Any:
    """Number the sessions: two adjacent examples share one if the longer prefix is the shorter example."""
    continues = [
        first == [*second, second_target] or second == [*first, first_target]
        for first, first_target, second, second_target in zip(
            prefixes, targets, prefixes[1:], targets[1:], strict=False
        )
    ]
    return np.cumsum(~np.array([True, *continues]))
