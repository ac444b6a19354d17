"""Wall and CPU time, with and without validation."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from starhop.support.progress import SILENT, Advance, Progress
from starhop.support.workers import cpu_seconds


@dataclass(frozen=True)
class Elapsed:
    """In seconds."""

    wall: float = 0.0
    cpu: float = 0.0

    def __add__(self, other: "Elapsed") -> "Elapsed":
        return Elapsed(self.wall + other.wall, self.cpu + other.cpu)

    def __sub__(self, other: "Elapsed") -> "Elapsed":
        return Elapsed(self.wall - other.wall, self.cpu - other.cpu)


class Stopwatch(Progress):
    """Starts when it is made. Given to training as its progress, it also times validation."""

    def __init__(self, progress: Progress = SILENT) -> None:
        self._progress = progress
        self._start = _clocks()
        self._validation = Elapsed()

    def elapsed(self) -> Elapsed:
        return _clocks() - self._start

    def without_validation(self) -> Elapsed:
        return self.elapsed() - self._validation

    @contextmanager
    def task(self, label: str, total: int | None = None) -> Iterator[Advance]:
        with self._progress.task(label, total) as advance:
            yield advance

    @contextmanager
    def validating(self) -> Iterator[None]:
        before = _clocks()
        with self._progress.validating():
            yield
        self._validation += _clocks() - before


def _clocks() -> Elapsed:
    return Elapsed(time.perf_counter(), cpu_seconds())
