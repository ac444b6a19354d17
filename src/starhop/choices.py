"""Checks the arguments that several functions of the API share."""

import numbers
from collections.abc import Iterable
from typing import Any

from starhop.bars import Bars
from starhop.errors import SettingsError
from starhop.models.base import Run
from starhop.progress import SILENT, Progress
from starhop.settings import suggestions
from starhop.support.cores import default_threads

DEVICES = ("auto", "cpu", "cuda")
LARGEST_K = 1000
SMALLEST_WINDOW = 1000


def run(seed: int, threads: int | None, device: str, progress: bool | Progress) -> Run:
    if device not in DEVICES:
        raise SettingsError(f"There is no device {device!r}. {suggestions(device, DEVICES)}")
    return Run(whole("seed", seed, 0), thread_count(threads), device, progress=watcher(progress))


def thread_count(threads: int | None) -> int:
    return default_threads() if threads is None else whole("threads", threads, 1, 1024)


def list_lengths(k: int | Iterable[int]) -> list[int]:
    ks = sorted({whole("k", one, 1, LARGEST_K) for one in (k if isinstance(k, Iterable) else [k])})
    if not ks:
        raise SettingsError("Give at least one k.")
    return ks


def window_size(keep: int) -> int:
    return whole("keep", keep, SMALLEST_WINDOW)


def watcher(progress: bool | Progress) -> Progress:
    if isinstance(progress, Progress):
        return progress
    return Bars() if progress else SILENT


def whole(name: str, value: Any, lowest: int, highest: int = 2**31 - 1) -> int:
    if not (isinstance(value, numbers.Integral) and lowest <= int(value) <= highest):
        raise SettingsError(f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}.")
    return int(value)
