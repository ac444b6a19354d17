"""Keeps slow requests off the event loop, and quick ones on it, where no thread's hand-over delays them."""

import asyncio
import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from pydantic import BaseModel

Result = TypeVar("Result")

QUICK_SECONDS = 0.002
_THREADS = 2
"""More would only take the interpreter's lock from the event loop more often."""
_MOST_SHAPES = 4096


class Scheduler:
    """A request is quick if the last of its shape was. A model's first of a shape may build an index."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_THREADS, "slow requests")
        self._quick: set[Hashable] = set()

    async def run(self, work: Callable[[], Result], request: BaseModel, *names: Hashable) -> Result:
        """`names` say what is asked, and of which model."""
        shape = names, _shape(request)
        if shape not in self._quick:
            return await asyncio.get_running_loop().run_in_executor(self._pool, self._timed, work, shape)
        # Requests that came together take each stage in turn, which finds its code in the processor's caches.
        await asyncio.sleep(0)
        result = self._timed(work, shape)
        await asyncio.sleep(0)
        return result

    def _timed(self, work: Callable[[], Result], shape: Hashable) -> Result:
        started = time.thread_time()
        try:
            result = work()
        finally:
            self._quick.discard(shape)
        if time.thread_time() - started < QUICK_SECONDS:
            if len(self._quick) >= _MOST_SHAPES:
                self._quick.clear()
            self._quick.add(shape)
        return result


def _shape(value: Any) -> Hashable:
    """The fields and columns that are named, and sizes to within a factor of four."""
    if isinstance(value, list):
        nested = isinstance(value[0], BaseModel) if value else False
        return (len(value) >> 4).bit_length() // 2, frozenset(map(_shape, value)) if nested else None
    if isinstance(value, int):
        return (value.bit_length() + 1) // 2
    if isinstance(value, dict):
        return frozenset([(name, type(one)) for name, one in value.items()])
    if isinstance(value, BaseModel):
        return frozenset([(name, _shape(getattr(value, name))) for name in value.model_fields_set])
    return None
