"""The one split of the data that all runs of an experiment share."""

import hashlib
import json
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from starhop.api import arguments
from starhop.api.evaluate import held_out_examples
from starhop.api.read import as_data
from starhop.errors import SettingsError
from starhop.evaluation.ranks import is_repeat
from starhop.history.history import History, training_history
from starhop.history.split import first_held_out
from starhop.logs.dataset import Dataset
from starhop.models.base import Run
from starhop.sessions import Examples

DEFAULT_HOLDOUT = "10%"
VIEWS = ("papers", "new_items")


@dataclass(frozen=True)
class Split:
    data: Dataset
    holdout: str | None
    repeats: bool
    min_count: int

    @classmethod
    def of(cls, data: Any, holdout: str | None, repeats: bool, min_count: int, run: Run) -> "Split":
        data = as_data(data, threads=run.threads, progress=run.progress)
        if holdout is None and data.test is None:
            holdout = DEFAULT_HOLDOUT
        return cls(data, holdout, repeats or data.scores_repeats, arguments.whole("min_count", min_count, 1))

    @property
    def options(self) -> dict[str, Any]:
        """Keyword arguments of `starhop.train`."""
        return {"holdout": self.holdout, "repeats": self.repeats, "min_count": self.min_count}

    @property
    def view(self) -> str:
        """The view that models are trained for."""
        return "papers" if self.repeats else "new_items"

    def history(self) -> History:
        return training_history(self.data, self.holdout, self.min_count)

    @cached_property
    def examples(self) -> dict[str, Examples]:
        """The held-out examples of each view."""
        examples = held_out_examples(self.history().boundary, self.data)
        return {"papers": examples, "new_items": examples.take(~is_repeat(examples))}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the data as it was read."""
        data, digest = self.data, hashlib.sha256()
        arrays = [data.sessions.clicks, data.sessions.offsets, data.sessions.times]
        if data.test is not None:
            arrays += [data.test.clicks, data.test.ends, data.test.targets]
        for array in (*arrays, getattr(data.sessions, "events", None)):
            digest.update(b"" if array is None else array.tobytes())
        digest.update(json.dumps(data.items.ids).encode())
        return digest.hexdigest()[:16]

    def newest(self, share: float) -> "Split":
        """With this share of the training sessions, the newest, and the same held-out ones."""
        data, total = self.data, len(self.data.sessions)
        training = first_held_out(data.sessions, self.holdout)
        kept = np.arange(training - max(1, round(share * training)), total)
        if len(kept) >= total:
            return self
        if data.test is not None:
            return replace(self, data=data.take(kept))
        holdout = f"{100 * (total - training) / len(kept):.12f}%"
        return replace(self, data=data.take(kept), holdout=holdout)


def parse_share(value: float | str) -> float:
    """A share such as `0.25`, `1/4` or `25%`."""
    text = str(value).strip()
    try:
        share = (
            float(text[:-1]) / 100 if text.endswith("%") else float(Fraction(text) if "/" in text else text)
        )
    except (ValueError, ArithmeticError):
        share = 0
    if not 0 < share <= 1:
        raise SettingsError(f"newest is a share above 0 and up to 1, such as 0.25 or 1/4, not {value!r}.")
    return share
