"""The calls that a frozen and a live model share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Unpack

from starhop.api.arguments import Events
from starhop.api.lists.rank import ranked
from starhop.api.lists.visit import Visit
from starhop.api.results import Recommendation
from starhop.api.runtime import Runtime
from starhop.catalogue.request import Ids, Request
from starhop.items import texts

Context = Mapping[str, str | int | None]


class ListKinds(ABC):
    """Every call takes the rules of a `Request`, and `explain`, which adds each item's reasons."""

    @property
    @abstractmethod
    def _current(self) -> Runtime:
        """With any changes to its items."""

    @abstractmethod
    def _visit(
        self, clicks: Ids | None, events: Events | None, session: str | int | None, context: Context | None
    ) -> Visit: ...

    def recommend(
        self,
        clicks: Ids | None = None,
        k: int = 10,
        *,
        events: Events | None = None,
        session: str | int | None = None,
        context: Context | None = None,
        explain: bool = False,
        **request: Unpack[Request],
    ) -> Recommendation:
        """The k items most likely to be clicked after `clicks`, which are given oldest first.

        `events` gives each click's type, such as "cart". The session's own items are left out unless
        `repeats` is set. A live model can take the clicks that it has recorded for a `session`, and uses the
        `context`, such as {"region": "north"}, which is by default that of the session's last event.
        """
        return self._visit(clicks, events, session, context).recommend(k, request, explain)

    def rank(
        self,
        clicks: Ids | None = None,
        items: Ids = (),
        *,
        blend: float = 0,
        events: Events | None = None,
        session: str | int | None = None,
        context: Context | None = None,
        explain: bool = False,
        **request: Unpack[Request],
    ) -> Recommendation:
        """Each of `items` once, in the order that suits the session. With a `blend` of 1, in their own.

        Those that the rules would leave out come last, and unknown ones keep their place.
        """
        return ranked(self._visit(clicks, events, session, context), items, blend, request, explain)

    def similar(
        self, item: str | int, k: int = 10, *, explain: bool = False, **request: Unpack[Request]
    ) -> Recommendation:
        """The items most like one, by what visitors do and by what the catalogue says."""
        model = self._current
        visit = Visit.of(model, texts([item], "item"))
        if visit.fallback:
            return visit.recommend(k, request, explain)
        return visit.listed_by(model.similar, k, request, explain)

    def together(
        self, items: Ids, k: int = 10, *, explain: bool = False, **request: Unpack[Request]
    ) -> Recommendation:
        """What is bought with these items, whose order means nothing. It may be fewer than k, or none."""
        model = self._current
        visit = Visit.of(model, texts(items, "items"))
        return visit.listed_by(model.together, k, request, explain)

    def trending(
        self, k: int = 10, *, clicks: Ids = (), explain: bool = False, **request: Unpack[Request]
    ) -> Recommendation:
        """The items that are rising, and then those that are popular lately, without the `clicks`."""
        visit = self._visit(clicks, None, None, None)
        return visit.listed_by(visit.trending, k, request, explain)

    def popular(
        self, k: int = 10, *, clicks: Ids = (), explain: bool = False, **request: Unpack[Request]
    ) -> Recommendation:
        """The best sellers of the model's newest clicks, without the `clicks`."""
        model = self._current
        return Visit.of(model, clicks).listed_by(model.builder.lately, k, request, explain)
