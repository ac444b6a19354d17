"""A trained model as its users hold it: their ids go in, and their ids come out."""

import numbers
import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from starhop.answers import Click, Item, Recommendation
from starhop.arrays import Floats, Ints, within
from starhop.errors import SettingsError
from starhop.inference.engine import Engine
from starhop.inference.lists import NO_ITEM, Predictor, Rules
from starhop.inference.scored import Scorer
from starhop.inference.sparse import Popularity
from starhop.inference.star_encoder import StarEncoder
from starhop.items import UNKNOWN, ItemIndex
from starhop.logs.split import Boundary
from starhop.ranking.reasons import POPULAR_LATELY, click_weights, reasons
from starhop.ranking.reranker import Reranker
from starhop.sessions import Sessions
from starhop.store.contents import Contents
from starhop.store.write import write_folder

Ids = Iterable[str | int]


class Model:
    """Made by `starhop.train` and `starhop.load`. Several threads may use one."""

    def __init__(self, contents: Contents, predictor: Predictor) -> None:
        self._contents = contents
        catalogue = within(contents.arrays, "catalogue")
        self.facts = contents.facts
        self.version = contents.version
        """A hash that names the saved model. None for one that did not come from a folder."""
        self.items = ItemIndex(contents.ids)
        self.clicks: Ints = catalogue["clicks"]
        """The training clicks on each item."""
        self.engine = Engine(predictor, Popularity(catalogue["lately"]))
        self.boundary = Boundary(self.facts.cutoff, contents.arrays["trained_sessions"])
        first = predictor.network if isinstance(predictor, Reranker) else predictor
        self.network = first if isinstance(first, Scorer) else None

    def __repr__(self) -> str:
        trained = self.facts.trained
        return f"Model({self.facts.model}, {trained.items:,} items, trained on {trained.sessions:,} sessions)"

    def recommend(
        self,
        clicks: Ids,
        k: int = 10,
        *,
        repeats: bool = False,
        exclude: Ids = (),
        only: Ids | None = None,
        explain: bool = False,
    ) -> Recommendation:
        """The k items most likely to be clicked after `clicks`, which are given oldest first.

        The session's own items are left out unless `repeats` is set. If `only` is given, no other item is
        listed. `explain` adds each item's reasons and each click's weight.
        """
        clicks = _texts(clicks, "clicks")
        (result,) = self.recommend_many([clicks], k, repeats=repeats, exclude=exclude, only=only)
        return self._explained(result, clicks, repeats) if explain else result

    def recommend_many(
        self,
        sessions: Iterable[Ids],
        k: int = 10,
        *,
        repeats: bool = False,
        exclude: Ids = (),
        only: Ids | None = None,
    ) -> list[Recommendation]:
        """`recommend` for each of several sessions, in less time."""
        rules = self._rules(k, repeats, exclude, only)
        known, unknown = [], []
        for session in sessions:
            clicks = _texts(session, "clicks")
            rows = self.items.rows(clicks).tolist()
            known.append([row for row in rows if row != UNKNOWN])
            unknown.append(
                list({click: 0 for click, row in zip(clicks, rows, strict=True) if row == UNKNOWN})
            )
        lists, fallback = self.engine.top(Sessions.from_lists(known).whole(), rules)
        return [
            Recommendation(self._listed(lists.items[at], lists.scores[at]), unknown[at], bool(fallback[at]))
            for at in range(len(known))
        ]

    def similar(self, item: str | int, k: int = 10) -> Recommendation:
        """The items with the nearest vectors. Without SGNN-HN, those that tend to follow this one."""
        rows = self.items.rows(_texts([item], "item"))
        if rows[0] == UNKNOWN or not isinstance(self.network, StarEncoder):
            return self.recommend([item], k)
        lists = self.network.catalogue.like(rows[0]).top(self._rules(k, False, (), None))
        return Recommendation(self._listed(lists.items[0], lists.scores[0]), [], False)

    def search(self, text: str, k: int = 20) -> list[str]:
        """The ids that hold every word of the text, in any case, most popular first."""
        words, ids = text.casefold().split(), (self.items.ids[row] for row in self.engine.lately.order)
        return list(islice((item for item in ids if all(map(item.casefold().__contains__, words))), k))

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to a new or empty folder, or in place of an earlier model."""
        write_folder(Path(folder), self._contents)

    def _listed(self, rows: Ints, scores: Floats) -> list[Item]:
        pairs = zip(rows.tolist(), scores.tolist(), strict=True)
        return [Item(self.items.ids[row], score) for row, score in pairs if row != NO_ITEM]

    def _explained(self, result: Recommendation, clicks: list[str], repeats: bool) -> Recommendation:
        rows, listed = self.items.rows(clicks), self.items.rows(item.id for item in result.items)
        rows, ids = rows[rows != UNKNOWN], self.items.ids
        why, weighted = [[POPULAR_LATELY] for _ in listed], []
        if len(rows) and len(listed):
            why = reasons(self.engine.predictor, rows, listed, repeats, ids)
            if self.network is not None:
                weights = click_weights(self.network, rows, listed).tolist()
                weighted = [Click(ids[row], weight) for row, weight in zip(rows, weights, strict=True)]
        items = [replace(item, reasons=own) for item, own in zip(result.items, why, strict=True)]
        return replace(result, items=items, clicks=weighted)

    def _rules(self, k: int, repeats: bool, exclude: Ids, only: Ids | None) -> Rules:
        if not isinstance(k, numbers.Integral) or k < 1:
            raise SettingsError(f"k must be a whole number of at least 1, not {k!r}.")
        excluded, blocked = _texts(exclude, "exclude"), None
        if excluded or only is not None:
            blocked = np.full(len(self.items) + 1, only is not None)  # Unknown ids land in the last place.
            blocked[self.items.rows(_texts(() if only is None else only, "only"))] = False
            blocked[self.items.rows(excluded)] = True
            blocked = blocked[:-1]
        return Rules(min(int(k), len(self.items)), repeats, blocked)


def _texts(ids: Ids, name: str) -> list[str]:
    """Ids as text. A whole number stands for its digits."""
    if isinstance(ids, str | bytes) or not isinstance(ids, Iterable):
        raise SettingsError(f"{name} must be a list of item ids, such as [{ids!r}].")
    texts = []
    for item in ids:
        if isinstance(item, bool) or not isinstance(item, str | numbers.Integral):
            raise SettingsError(f"{name} holds {item!r}. An item id is text or a whole number.")
        texts.append(str(item))
    return texts
