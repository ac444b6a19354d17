"""The options that `compare`, `study` and `tune` share, and what they set up."""

import os
import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import metadata
from pathlib import Path
from typing import Any, TypedDict

import numpy as np

from starhop.api import arguments
from starhop.api.read import as_feed
from starhop.api.read_split import read_split
from starhop.errors import SettingsError, suggestions
from starhop.experiments.cache import cache_folder
from starhop.experiments.runs import MessageHandler, Runner
from starhop.experiments.split import Split, parse_share
from starhop.logs.from_lists import is_sessions
from starhop.support.progress import Progress


class ExperimentOptions(TypedDict, total=False):
    """Keyword arguments of `compare`, `study` and `tune`. Those without a note are as in `train`."""

    recipe: str
    settings: Mapping[str, Any] | None
    """Fixed in every model that has them."""
    items: Any
    """A catalogue: what `read_items` returns, or anything that it reads."""
    holdout: str | None
    """For a log, 10% unless given."""
    test: Any
    valid: Any
    leave_one_out: bool
    core: int | None
    """These four are as in `read_split`."""
    newest: float | str
    """The share of the training sessions to use."""
    repeats: bool
    min_count: int
    threads: int | None
    device: str
    cache: str | os.PathLike[str] | None
    """The folder in which finished runs and trials are kept."""
    fresh: bool
    """Whether to train again where a run is kept."""
    progress: bool | Progress
    tell: MessageHandler | None
    """Takes each line of news on runs and trials, which is otherwise shown with the progress."""


class Experiment:
    """Reads and writes nothing until asked for its data or its cache, so that mistakes are found first."""

    def __init__(
        self, data: Any, options: ExperimentOptions, seed: int = 0, scores_test: bool = True
    ) -> None:
        known = ExperimentOptions.__annotations__
        for name in options.keys() - known.keys():
            raise SettingsError(f"There is no option {name!r}. {suggestions(name, known)}")
        self._data, self._options, self._scores_test = data, options, scores_test
        progress = options.get("progress", True)
        self.recipe = options.get("recipe", "fast")
        self.settings = options.get("settings") or {}
        self.newest = parse_share(options.get("newest", 1))
        self.run = arguments.run(seed, options.get("threads"), options.get("device", "auto"), progress)
        self.fresh = options.get("fresh", False)
        self.tell = options.get("tell") or _default_handler(progress)

    @cached_property
    def whole(self) -> Split:
        """With all the training sessions, whatever `newest` is."""
        options, run = self._options, self.run
        data = read_split(
            self._data,
            options.get("test"),
            options.get("valid"),
            leave_one_out=options.get("leave_one_out", False),
            core=options.get("core"),
            threads=run.threads,
            progress=run.progress,
        )
        if data.test is None and data.valid is not None and self._scores_test:
            raise SettingsError("--valid goes with --test, which names what to score.")
        given = self._data
        if (
            data.test is None
            and isinstance(given, list | tuple)
            and not any(map(is_sessions, (given, given[0])))
        ):
            note_merging(given, self.tell)
        catalogue = as_feed(options.get("items"), None, False, run.threads, data.items.ids)
        return Split.of(
            data,
            catalogue,
            options.get("holdout"),
            options.get("repeats", False),
            options.get("min_count", 1),
        )

    def split(self, share: float = 1) -> Split:
        """What models are trained on, or the newest share of that."""
        return self.whole.newest(self.newest * share)

    @cached_property
    def folder(self) -> Path:
        return cache_folder(self._options.get("cache"))

    def runner(self, ks: list[int]) -> Runner:
        return Runner(ks, self.run, self.folder, self.fresh)

    def origin(self, ks: list[int]) -> dict[str, Any]:
        """What the figures come from, as JSON values."""
        split, data = self.whole, self.whole.data
        return {
            "version": metadata.version("starhop"),
            "data": {
                "fingerprint": split.fingerprint,
                "sessions": len(data.sessions),
                "items": len(data.items),
            },
            "catalogue": split.catalogue_facts,
            "recipe": self.recipe,
            **split.options,
            "protocol": split.protocol,
            "newest": self.newest,
            "threads": self.run.threads,
            "device": self.run.device,
            "view": split.view,
            "k": ks,
            "tested": {
                view: {"examples": len(own), "sessions": len(np.unique(own.sessions))}
                for view, own in split.examples.items()
            },
        }


def note_merging(sources: Sequence[Any], tell: MessageHandler) -> None:
    if len(sources) > 1:
        tell(
            f"The {len(sources)} sources are merged into one log, which is then cut by time. "
            "To score a given split, name its test file with --test."
        )


def _default_handler(progress: bool | Progress) -> MessageHandler:
    """Prints to standard error, unless no progress is shown."""
    return (lambda text: print(text, file=sys.stderr)) if progress else (lambda text: None)
