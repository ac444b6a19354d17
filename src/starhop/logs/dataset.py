"""What a log and a benchmark have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self

from starhop.arrays import Array, Ints
from starhop.items import ItemIndex
from starhop.sessions import Examples, Sessions

TRAIN_FILE = "all_train_seq.txt"
"""It marks a benchmark folder."""


class Dataset(ABC):
    """Sessions, oldest first. Where a method takes `places`, they are positions among those."""

    sessions: Sessions
    items: ItemIndex
    test: Examples | None
    """The examples to score, if the data comes with a holdout of its own."""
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
    return (path / TRAIN_FILE).exists()
