"""Work on several threads, for functions that spend their time outside the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")


def threaded_map(
    function: Callable[[_Input], _Output], inputs: Iterable[_Input], threads: int
) -> Iterator[_Output]:
    """In order. Unlike `Executor.map`, it draws few inputs ahead, so large ones do not pile up."""
    if threads == 1:
        yield from map(function, inputs)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[_Output]] = deque()
        for one in inputs:
            pending.append(pool.submit(function, one))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
