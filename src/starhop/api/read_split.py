"""`read_split` and `time_slices`: data that is cut otherwise than by a holdout."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from starhop.api import arguments
from starhop.api.read import as_data
from starhop.datasets import protocols
from starhop.datasets.benchmark import read_test_file
from starhop.datasets.prefixes import examples_of
from starhop.errors import LogError, SettingsError
from starhop.items import UNKNOWN, ItemIndex
from starhop.logs.dataset import Dataset, is_benchmark_file
from starhop.logs.from_lists import is_examples, log_of, sessions_of
from starhop.logs.log import Log
from starhop.sessions import Examples, Sessions

MOST_SLICES = 100


def read_split(
    train: Any,
    test: Any = None,
    valid: Any = None,
    *,
    leave_one_out: bool = False,
    core: int | None = None,
    **options: Any,
) -> Dataset:
    """Training data with the examples to score, and those to choose by. `options` are those of `read_log`.

    `test` and `valid` are scored exactly as given, and never learned. Each is anything that `read_log` reads,
    or a pair of prefixes and their next items. Or else `leave_one_out` makes both from `train`.
    `core` first keeps the largest part in which every session and item has so many clicks.
    """
    is_given = test is not None or valid is not None
    if is_given and (leave_one_out or core is not None):
        raise SettingsError("A given split is scored as it is. Leave out --leave-one-out and --core.")
    data = as_data(train, **options, **({"as_given": True} if is_given or leave_one_out else {}))
    if core is not None:
        data = protocols.k_core(_uncut(data, "--core"), arguments.whole("core", core, 1))
    if leave_one_out:
        return protocols.leave_one_out(_uncut(data, "--leave-one-out"))
    reading = {
        "like": data.reading,
        **{name: options[name] for name in {"threads", "progress"} & options.keys()},
    }
    for name, source in ("test", test), ("valid", valid):
        if source is not None:
            data = _with_examples(data, name, read_test(source, **reading))
    return data


def read_test(source: Any, **options: Any) -> Dataset:
    """Data whose `test` holds every example of the source."""
    if isinstance(source, list | tuple) and len(source) == 1 and isinstance(source[0], str | os.PathLike):
        (source,) = source
    if isinstance(source, str | os.PathLike) and is_benchmark_file(Path(source)):
        return _of_examples(*read_test_file(Path(source)))
    if is_examples(source):
        if len(source[0]) != len(source[1]):
            raise LogError(f"There are {len(source[0]):,} prefixes but {len(source[1]):,} next items.")
        both, items = sessions_of([*source[0], source[1]])
        return _of_examples(examples_of(both.between(0, len(both) - 1), both[len(both) - 1]), items)
    data = as_data(source, as_given=True, **options)
    if data.test is not None:
        return data
    if not data.sessions.example_count:
        raise LogError(
            f"No session of the given split has two clicks, so there is nothing to score.\n{data.account()}"
        )
    return replace(_uncut(data, "--test"), test=data.sessions.examples())


def time_slices(data: Any, count: int, span: str | None = None) -> dict[str, Dataset]:
    """A log as so many periods, by name. They tile it, or are evenly spaced and each as long as `span`."""
    count = arguments.whole("slices", count, 2, MOST_SLICES)
    length = None if span is None else arguments.span("slice_span", span)
    return dict(protocols.time_slices(_uncut(as_data(data), "--slices"), count, length))


def _uncut(data: Dataset, option: str) -> Log:
    if not isinstance(data, Log) or data.test is not None:
        raise SettingsError(f"{option} needs a log, and this data comes with its own test examples.")
    return data


def _of_examples(examples: Examples, items: ItemIndex) -> Log:
    return replace(log_of(Sessions(examples.clicks[:0], np.zeros(1, np.int64)), items), test=examples)


def _with_examples(data: Any, name: str, part: Dataset) -> Dataset:
    """The part's new items follow the data's own."""
    rows, ids, examples = data.items.rows(part.items.ids), part.items.ids, part.test
    assert examples is not None
    new = np.flatnonzero(rows == UNKNOWN)
    if len(new) == len(ids):
        raise LogError(
            f"No item of --{name} is in the training data. "
            f"Its ids are such as {ids[0]!r}, and the others such as {data.items.ids[0]!r}."
        )
    rows[new] = len(data.items) + np.arange(len(new))
    changes = {
        "items": ItemIndex([*data.items.ids, *part.items.ids_of(new.tolist())]),
        name: replace(examples, clicks=rows[examples.clicks], targets=rows[examples.targets]),
        "protocol": "the given test file"
        if name == "test"
        else ", ".join(filter(None, [data.protocol, "the given validation file"])),
    }
    if isinstance(data, Log):
        changes["notes"] = (*data.notes, *(f"--{name}: {remark}" for remark in part.remarks()))
    split: Dataset = replace(data, **changes)
    return split
