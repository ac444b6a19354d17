"""A trained model as its users hold it: their ids go in, and their ids come out."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from starhop.api.arguments import Events
from starhop.api.explain import explained
from starhop.api.results import Recommendation
from starhop.api.runtime import Runtime
from starhop.api.save import save
from starhop.catalogue.request import Ids, Request
from starhop.items import UNKNOWN, texts

if TYPE_CHECKING:
    from starhop.api.updating.guards import UpdateReport


class Model:
    """Made by `starhop.train`, `starhop.update` and `starhop.load`. Several threads may use one."""

    def __init__(self, runtime: Runtime, report: "UpdateReport | None" = None) -> None:
        self._runtime = runtime
        self.facts = runtime.facts
        self.version = runtime.contents.version
        """A hash that names the saved model. None for one that did not come from a folder."""
        self.report = report
        """What the update that returned this model found."""

    def __repr__(self) -> str:
        trained = self.facts.trained
        return f"Model({self.facts.model}, {trained.items:,} items, trained on {trained.sessions:,} sessions)"

    def recommend(
        self,
        clicks: Ids,
        k: int = 10,
        *,
        events: Events | None = None,
        explain: bool = False,
        **request: Unpack[Request],
    ) -> Recommendation:
        """The k items most likely to be clicked after `clicks`, which are given oldest first.

        `events` gives each click's type, such as "cart". `explain` adds each item's reasons and each click's
        weight. The session's own items are left out unless `repeats` is set. `exclude` and `only` take ids.
        `categories`, `brands`, `min_price`, `max_price` and `max_per_category` need a catalogue.
        """
        runtime = self._runtime
        (asked, unknown), rules = runtime.prefixes([clicks], [events]), runtime.rules(k, request)
        (result,) = runtime.answers(asked, unknown, rules)
        return explained(runtime, result, asked, rules.repeats) if explain else result

    def recommend_many(
        self,
        sessions: Iterable[Ids],
        k: int = 10,
        *,
        events: Iterable[Events | None] | None = None,
        **request: Unpack[Request],
    ) -> list[Recommendation]:
        """`recommend` for each of several sessions, in less time. `events` has a list for each."""
        runtime, sessions = self._runtime, list(sessions)
        asked, unknown = runtime.prefixes(
            sessions, [None] * len(sessions) if events is None else list(events)
        )
        return runtime.answers(asked, unknown, runtime.rules(k, request))

    def similar(self, item: str | int, k: int = 10, **request: Unpack[Request]) -> Recommendation:
        """The items with the nearest vectors. Without SGNN-HN, or for a new item, those that follow it.

        It takes the rules of `recommend`.
        """
        runtime = self._runtime
        asked, unknown = runtime.prefixes([texts([item], "item")], [None])
        builder, nearest = runtime.builder, runtime.predictor.nearest
        if nearest and (asked.clicks < len(runtime.contents.ids)).all():
            builder = replace(builder, predictor=nearest)
        return runtime.answers(asked, unknown, runtime.rules(k, request), builder)[0]

    def title(self, item: str | int) -> str | None:
        """From the catalogue, where it has one."""
        (row,) = self._runtime.items.rows(texts([item], "item"))
        return None if row == UNKNOWN else self._runtime.title(row)

    def search(self, text: str, k: int = 20) -> list[str]:
        """The ids of the items whose id and title hold every word of the text, most popular first."""
        runtime = self._runtime
        words, ids = text.casefold().split(), runtime.items.ids

        def matches(row: int) -> bool:
            name = f"{ids[row]} {runtime.title(row) or ''}" if runtime.catalogue else ids[row]
            return all(map(name.casefold().__contains__, words))

        return [ids[row] for row in islice(filter(matches, runtime.builder.lately.order), k)]

    def save(
        self, folder: str | os.PathLike[str], *, replaces: str | None = None, force: bool = False
    ) -> str:
        """Write the model to a new or empty folder, or in place of an earlier model. Returns its version.

        The earlier model is kept for `starhop.rollback`, and its catalogue stays unless this one has its own.
        With `replaces`, nothing is written if the folder's model has changed since that version; its stock
        may have. Without `force`, a model with under a fifth of the earlier one's clicks is refused.
        """
        runtime = self._runtime
        runtime.origin = save(Path(folder), runtime.contents, runtime.feed, runtime.origin, replaces, force)
        if runtime.checkpoints:
            runtime.checkpoints.discard()
        return runtime.origin.version


def runtime_of(model: Model) -> Runtime:
    """For Starhop's own code. Nothing in it is promised to users."""
    return model._runtime
