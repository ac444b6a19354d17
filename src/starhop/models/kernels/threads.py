"""A second thread for a step's work on the candidates, while the first runs the network.

A step's operations are too short for PyTorch's own threads to gain much, and the compiled loops between them
use one. Two threads that each ran the network would queue for the interpreter's lock.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

import torch

First = TypeVar("First")
Second = TypeVar("Second")


class ThreadPair:
    def __init__(self, helper: ThreadPoolExecutor | None = None) -> None:
        self._helper = helper

    def both(self, own: Callable[[], First], other: Callable[[], Second]) -> tuple[First, Second]:
        """The results of both calls, which run side by side if there is a second thread."""
        if self._helper is None:
            return own(), other()
        second = self._helper.submit(copy_context().run, other)
        return own(), second.result()

    def halves(self, work: Callable[[slice], First], size: int) -> list[First]:
        """The results for `range(size)`, in two parts if there is a second thread."""
        if self._helper is None or size < 2:
            return [work(slice(0, size))]
        return list(self.both(lambda: work(slice(0, size // 2)), lambda: work(slice(size // 2, size))))


_THREADS = ContextVar("threads", default=ThreadPair())  # noqa: B039 (it holds no state)


def current_threads() -> ThreadPair:
    return _THREADS.get()


@contextmanager
def second_thread(threads: int) -> Iterator[None]:
    """Start the second thread for the calling one. It runs PyTorch with this many threads."""
    with ThreadPoolExecutor(1, "training", torch.set_num_threads, (threads,)) as helper:
        token = _THREADS.set(ThreadPair(helper))
        try:
            yield
        finally:
            _THREADS.reset(token)
