"""A trained model as its users hold it: their ids go in, and their ids come out."""

import numbers
import os
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from starhop.arrays import Ints, within
from starhop.errors import SettingsError
from starhop.inference.engine import Engine
from starhop.inference.lists import NO_ITEM, Predictor, Rules
from starhop.inference.sparse import Popularity
from starhop.items import UNKNOWN, ItemIndex
from starhop.logs.split import Boundary
from starhop.ranking.reasons import POPULAR_LATELY, Reason, click_weights, reasons
from starhop.sessions import Sessions
from starhop.store.contents import Contents
from starhop.store.write import write_folder


@dataclass(frozen=True)
class Item:
    id: str
    score: float
    """Orders one list. Scores are not comparable between lists or models."""
    reasons: list[Reason] | None = None
    """With `explain`, the strongest first."""


@dataclass(frozen=True)
class Click:
    id: str
    weight: float
    """The click's share in the network's scores for this list. The weights sum to 1."""


@dataclass(frozen=True)
class Recommendation:
    items: list[Item]
    unknown: list[str]
    """The clicked ids that the model has never seen. They were skipped."""
    fallback: bool
    """Whether no click was known, so that the list is what is popular lately."""
    clicks: list[Click] | None = None
    """With `explain`, the known clicks, oldest first. Empty for a model without a network."""

    def as_dict(self) -> dict[str, Any]:
        """As JSON values, without the fields that were not asked for."""
        return asdict(
            self, dict_factory=lambda pairs: {key: value for key, value in pairs if value is not None}
        )


class Model:
    """Made by `starhop.train` and `starhop.load`."""

    def __init__(self, contents: Contents, predictor: Predictor) -> None:
        self._contents = contents
        catalogue = within(contents.arrays, "catalogue")
        self.facts = contents.facts
        self.items = ItemIndex(contents.ids)
        self.clicks: Ints = catalogue["clicks"]
        """The training clicks on each item."""
        self.engine = Engine(predictor, Popularity(catalogue["lately"]))
        self.boundary = Boundary(self.facts.cutoff, contents.arrays["trained_sessions"])

    def __repr__(self) -> str:
        trained = self.facts.trained
        return f"Model({self.facts.model}, {trained.items:,} items, trained on {trained.sessions:,} sessions)"

    def recommend(
        self,
        clicks: Iterable[str | int],
        k: int = 10,
        *,
        repeats: bool = False,
        exclude: Iterable[str | int] = (),
        explain: bool = False,
    ) -> Recommendation:
        """The k items most likely to be clicked after `clicks`, which are given oldest first.

        The session's own items are left out unless `repeats` is set. `explain` adds each item's
        reasons and each click's weight.
        """
        clicks = _texts(clicks, "clicks")
        (result,) = self.recommend_many([clicks], k, repeats=repeats, exclude=exclude)
        return self._explained(result, clicks, repeats) if explain else result

    def recommend_many(
        self,
        sessions: Iterable[Iterable[str | int]],
        k: int = 10,
        *,
        repeats: bool = False,
        exclude: Iterable[str | int] = (),
    ) -> list[Recommendation]:
        """`recommend` for each of several sessions, in less time."""
        rules = self._rules(k, repeats, exclude)
        clicked = [_texts(clicks, "clicks") for clicks in sessions]
        rows = [self.items.rows(clicks).tolist() for clicks in clicked]
        known = Sessions.from_lists([[row for row in session if row != UNKNOWN] for session in rows])
        lists, fallback = self.engine.top(known.whole(), rules)
        ids = self.items.ids
        return [
            Recommendation(
                [
                    Item(ids[row], score)
                    for row, score in zip(lists.items[at].tolist(), lists.scores[at].tolist(), strict=True)
                    if row != NO_ITEM
                ],
                list(
                    dict.fromkeys(
                        click for click, row in zip(clicks, rows[at], strict=True) if row == UNKNOWN
                    )
                ),
                bool(fallback[at]),
            )
            for at, clicks in enumerate(clicked)
        ]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to a new or empty folder, or in place of an earlier model."""
        write_folder(Path(folder), self._contents)

    def _explained(self, result: Recommendation, clicks: list[str], repeats: bool) -> Recommendation:
        if result.fallback:
            return replace(
                result, items=[replace(item, reasons=[POPULAR_LATELY]) for item in result.items], clicks=[]
            )
        predictor, ids = self.engine.predictor, self.items.ids
        rows, listed = self.items.rows(clicks), self.items.rows(item.id for item in result.items)
        rows = rows[rows != UNKNOWN]
        why, weights = reasons(predictor, rows, listed, repeats, ids), click_weights(predictor, rows, listed)
        return replace(
            result,
            items=[replace(item, reasons=own) for item, own in zip(result.items, why, strict=True)],
            clicks=[]
            if weights is None
            else [Click(ids[row], float(weight)) for row, weight in zip(rows, weights, strict=True)],
        )

    def _rules(self, k: int, repeats: bool, exclude: Iterable[str | int]) -> Rules:
        if not isinstance(k, numbers.Integral) or k < 1:
            raise SettingsError(f"k must be a whole number of at least 1, not {k!r}.")
        excluded, blocked = self.items.rows(_texts(exclude, "exclude")), None
        if len(excluded):
            blocked = np.zeros(len(self.items), np.bool_)
            blocked[excluded[excluded != UNKNOWN]] = True
        return Rules(int(k), repeats, blocked)


def _texts(ids: Iterable[str | int], name: str) -> list[str]:
    """Ids as text. A whole number stands for its digits."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise SettingsError(f"{name} must be a list of item ids, such as [{ids!r}].")
    texts = []
    for item in ids:
        if isinstance(item, bool) or not isinstance(item, str | numbers.Integral):
            raise SettingsError(f"{name} holds {item!r}. An item id is text or a whole number.")
        texts.append(str(item))
    return texts
