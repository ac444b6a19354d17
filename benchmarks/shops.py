"""Simulated shops with catalogues, for timings. A folder keeps them, so that a second run starts at once."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
from simulated import write_catalogue, write_log

import starhop


@dataclass(frozen=True)
class Shop:
    folder: Path
    """It has log.csv, items.csv, ten later clicks in late.csv, and `model`, with a tenth held out."""
    sessions: list[list[str]]
    """Prefixes that it has not learned."""

    @classmethod
    def of(cls, root: Path, clicks: int, trained: int, listed: int) -> "Shop":
        """With no `listed` items, it has no catalogue."""
        folder = root.absolute() / f"{clicks}-{trained}-{listed}"
        if not (folder / "model").exists():
            folder.mkdir(parents=True, exist_ok=True)
            write_log(folder / "log.parquet", clicks, trained, seed=19)
            log = duckdb.read_parquet(str(folder / "log.parquet"))
            log.write_csv(str(folder / "log.csv"))
            late = "row_number() OVER () // 5 session_id, item_id, timestamp + INTERVAL 181 DAY AS timestamp"
            log.limit(10).select(late).write_csv(str(folder / "late.csv"))
            if listed:
                write_catalogue(folder / "items.csv", listed)
            items = folder / "items.csv" if listed else None
            starhop.train(folder / "log.csv", items=items, holdout="10%", progress=False).save(
                folder / "model"
            )
        read = starhop.read_log(folder / "log.csv", progress=False)
        examples = read.sessions.newest(clicks // 20).examples().thinned(500)
        return cls(folder, [read.items.ids_of(examples[at].tolist()) for at in range(len(examples))])

    def command(self, *arguments: str) -> float:
        """The seconds that Python takes with these arguments."""
        started = time.perf_counter()
        run = subprocess.run([sys.executable, *arguments], cwd=self.folder, capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"{' '.join(arguments)}: {run.stderr}")
        return time.perf_counter() - started


def median_seconds(call: Callable[[Any], object], inputs: Iterable[Any], budget: float = 0.5) -> float:
    """After one call to warm up, of as many as fit in the budget, and at least three."""
    seconds: list[float] = []
    for one in inputs:
        started = time.perf_counter()
        call(one)
        seconds.append(time.perf_counter() - started)
        if len(seconds) > 3 and sum(seconds[1:]) > budget:
            break
    return statistics.median(seconds[1:])
