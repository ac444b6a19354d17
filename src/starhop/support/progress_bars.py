"""Progress on standard error: a bar in a terminal, and a line now and then in a log file."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich import progress
from rich.console import Console

from starhop.support.progress import Advance, Progress

_SECONDS_BETWEEN_LINES = 10


class ProgressBars(Progress):
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        self._display = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeRemainingColumn(compact=True),
            console=self._console,
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )

    @contextmanager
    def task(self, label: str, total: int | None = None) -> Iterator[Advance]:
        if not (self._console.is_terminal or self._console.is_jupyter):
            yield self._lines(label, total)
            return
        task = self._display.add_task(label, total=total)
        self._display.start()
        try:
            yield lambda units: self._display.advance(task, units)
        finally:
            self._display.remove_task(task)
            if not self._display.tasks:
                self._display.stop()

    def _lines(self, label: str, total: int | None) -> Advance:
        start = shown = time.monotonic()
        done = 0

        def advance(units: int) -> None:
            nonlocal shown, done
            done, now = done + units, time.monotonic()
            if total and done and now - shown >= _SECONDS_BETWEEN_LINES:
                shown, left = now, timedelta(seconds=round((now - start) * max(total - done, 0) / done))
                self._console.out(f"{label}: {done / total:.0%}, about {left} left", highlight=False)

        return advance
