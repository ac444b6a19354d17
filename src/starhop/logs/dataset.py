"""What a log and a benchmark have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from starhop.arrays import Array, Ints
from starhop.items import ItemIndex
from starhop.sessions import Examples, Sessions

TRAIN_FILE, EXAMPLES_FILE, TEST_FILE = "all_train_seq.txt", "train.txt", "test.txt"
_LESSR_FILE = "num_items.txt"
_PICKLE_STARTS = b"\x80", b"((l", b"(l"
"""Of protocol 2 and later, and of a pair or a list in protocol 0, which Python 2 wrote."""


class Dataset(ABC):
    """Sessions, oldest first. Where a method takes `places`, they are positions among those."""

    sessions: Sessions
    items: ItemIndex
    test: Examples | None
    """The examples to score, if the data comes with a holdout of its own."""
    valid: Examples | None = None
    """The examples to choose by, if it comes with those too. They are never learned."""
    protocol: str = ""
    """How `test` came about, in words for a table's notes."""
    scores_repeats: bool
    """Whether the data's protocol is the papers' view."""
    dropped: dict[str, int]
    reading: dict[str, Any]
    item_changes: Mapping[tuple[str, str], tuple[int, Any]] = MappingProxyType({})
    """Those that came with the clicks: by item id and field, the time and the value of the latest."""
    carried: Mapping[str, Sequence[str | None]] = MappingProxyType({})
    """By session id, the last value of each column that the reader was asked to carry."""

    @abstractmethod
    def take(self, places: Ints) -> Self:
        """With only these sessions."""

    @abstractmethod
    def names(self, places: Ints) -> Array:
        """The sessions' ids, as text."""

    @abstractmethod
    def hashes(self, places: Ints | slice) -> Ints:
        """Numbers by which a model knows these sessions when it meets them again. Empty if it never will."""

    @abstractmethod
    def visitors(self, places: Ints) -> Ints:
        """For each session, a number that its parts in other files share."""

    @abstractmethod
    def aliases(self, places: Ints) -> Ints:
        """Rows of the hash of a user's or a session's own id, and a visitor that it is not the hash of."""

    @abstractmethod
    def account(self) -> str:
        """Indented lines on how the source came down to these sessions."""

    @abstractmethod
    def remarks(self) -> list[str]:
        """What was dropped and what was decided while reading, a line each."""

    @abstractmethod
    def source_facts(self) -> dict[str, Any]:
        """What `inspect --json` says of the source, beside the counts of its sessions."""


def is_benchmark(path: Path) -> bool:
    return (path / TRAIN_FILE).exists() or (
        is_benchmark_file(path / EXAMPLES_FILE) and (path / TEST_FILE).exists()
    )


def is_benchmark_file(path: Path) -> bool:
    return path.suffix in (".txt", ".pkl") and path.is_file() and (is_lessr_file(path) or _is_pickle(path))


def is_lessr_file(path: Path) -> bool:
    return (
        path.name in (EXAMPLES_FILE, TEST_FILE)
        and path.with_name(_LESSR_FILE).exists()
        and not _is_pickle(path)
    )


def _is_pickle(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(3).startswith(_PICKLE_STARTS)
    return False
