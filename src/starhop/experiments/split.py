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
from starhop.arrays import Mask
from starhop.catalogue.catalogue import require_fit
from starhop.catalogue.feed import Feed
from starhop.catalogue.line_up import attributes_for
from starhop.errors import SettingsError
from starhop.evaluation.ranks import is_repeat
from starhop.history.history import History, training_history
from starhop.history.split import first_held_out
from starhop.inference.list_builder import groups_of, recent_clicks
from starhop.logs.dataset import Dataset
from starhop.sessions import Examples

DEFAULT_HOLDOUT = "10%"
VIEWS = ("papers", "new_items")


@dataclass(frozen=True)
class Split:
    data: Dataset
    catalogue: Feed | None
    holdout: str | None
    repeats: bool
    min_count: int

    @classmethod
    def of(
        cls, data: Dataset, catalogue: Feed | None, holdout: str | None, repeats: bool, min_count: int
    ) -> "Split":
        """Refuses a catalogue that `train` would refuse."""
        if holdout is None and data.test is None and data.valid is None:
            holdout = DEFAULT_HOLDOUT
        min_count = arguments.whole("min_count", min_count, 1)
        split = cls(data, catalogue, holdout, repeats or data.scores_repeats, min_count)
        if catalogue is not None:
            history = split.history()
            require_fit(catalogue, history.items.ids, recent_clicks(history.sessions))
        return split

    @property
    def options(self) -> dict[str, Any]:
        """The keyword arguments of `starhop.train` that are JSON values."""
        return {"holdout": self.holdout, "repeats": self.repeats, "min_count": self.min_count}

    @property
    def view(self) -> str:
        """The view that models are trained for."""
        return "papers" if self.repeats else "new_items"

    @property
    def protocol(self) -> str:
        """How the data was cut, in words."""
        return ", ".join(filter(None, [self.data.protocol, self.holdout and f"holdout {self.holdout}"]))

    def history(self) -> History:
        return training_history(self.data, self.holdout, self.min_count)

    @cached_property
    def examples(self) -> dict[str, Examples]:
        """The held-out examples of each view."""
        return {"papers": self._held_out, "new_items": self._held_out.take(self.is_new)}

    @cached_property
    def is_new(self) -> Mask:
        """Which examples of the papers' view are in `new_items` too. As in `evaluate`, groups count."""
        attributes = attributes_for(self.catalogue, self.data.items.ids)
        return ~is_repeat(self._held_out, None if attributes is None else groups_of(attributes.codes))

    @cached_property
    def _held_out(self) -> Examples:
        return held_out_examples(self.history().boundary, self.data)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the data as it was read."""
        data, digest = self.data, hashlib.sha256()
        arrays = [data.sessions.clicks, data.sessions.offsets, data.sessions.times]
        for given in filter(None, (data.test, data.valid)):
            arrays += [given.clicks, given.ends, given.targets, given.events, given.times]
        for array in (*arrays, getattr(data.sessions, "events", None)):
            digest.update(b"" if array is None else array.tobytes())
        digest.update(json.dumps(data.items.ids).encode())
        return digest.hexdigest()[:16]

    @cached_property
    def live_fingerprint(self) -> str:
        """A hash of what only a replay reads: the clicks' contexts, their visitors and what ends a visit."""
        data, digest = self.data, hashlib.sha256(json.dumps(self.data.reading.get("gap")).encode())
        for array in data.visitors(np.arange(len(data.sessions))), data.sessions.contexts:
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()[:16]

    @cached_property
    def catalogue_facts(self) -> dict[str, Any] | None:
        """Its size, and a hash of what it says of the items."""
        feed = self.catalogue
        if feed is None:
            return None
        content = json.dumps([feed.ids, feed.values_by_role(), feed.others])
        return {"fingerprint": hashlib.sha256(content.encode()).hexdigest()[:16], "items": len(feed)}

    def newest(self, share: float) -> "Split":
        """With this share of the training sessions, the newest, and the same held-out ones."""
        data, total = self.data, len(self.data.sessions)
        training = first_held_out(data.sessions, self.holdout)
        kept = np.arange(training - max(1, round(share * training)), total)
        if len(kept) >= total:
            return self
        if self.holdout is None:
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
