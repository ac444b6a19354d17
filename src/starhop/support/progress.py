"""How long work reports its progress without knowing who is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


class Progress:
    """Shows nothing. A subclass draws bars."""

    @contextmanager
    def task(self, label: str, total: int | None = None) -> Iterator[Advance]:
        """A stage of `total` units of work. Call the yielded function with the units just finished."""
        yield lambda units: None

    @contextmanager
    def validating(self) -> Iterator[None]:
        """Training wraps each validation in this, so that a subclass can time the two apart."""
        yield


SILENT = Progress()
