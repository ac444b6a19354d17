"""`read_log` and `read_items`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from starhop.api import arguments
from starhop.catalogue.feed import Feed
from starhop.catalogue.read import read_like
from starhop.datasets.benchmark import read_benchmark
from starhop.errors import LogError
from starhop.logs.dataset import Dataset, is_benchmark


def read_log(source: Any, *more: Any, **options: Any) -> Dataset:
    """Read logs from files or tables, or one benchmark folder. docs/logs.md lists the options."""
    sources = [*source, *more] if isinstance(source, list | tuple) else [source, *more]
    folders = [Path(one) for one in sources if isinstance(one, str | os.PathLike) and is_benchmark(Path(one))]
    if not folders:
        from starhop.logs import read

        if options.get("threads") is not None:
            arguments.thread_count(options["threads"])
        return read.read_log(sources, **options)
    if len(sources) > 1:
        raise LogError(f"{folders[0]} is a benchmark folder, which cannot be joined with other data.")
    return read_benchmark(folders[0])


def read_items(source: Any, *, encoding: str | None = None, columns: Mapping[str, str] | None = None) -> Feed:
    """Read a catalogue from a file or a table. docs/catalogue.md has the rules."""
    return read_like(source, encoding, columns)


def as_data(data: Any, **options: Any) -> Dataset:
    return data if isinstance(data, Dataset) else read_log(data, **options)


def as_feed(items: Any, like: Feed | None, partial: bool, threads: int | None) -> Feed | None:
    if items is None or items is False:
        return None
    return items if isinstance(items, Feed) else read_like(items, like=like, partial=partial, threads=threads)
