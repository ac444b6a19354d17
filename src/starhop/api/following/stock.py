"""A model's catalogue, with the changes that a journal has brought since."""

from dataclasses import replace
from typing import Any

from starhop.api.runtime import Runtime
from starhop.catalogue.availability import says_available
from starhop.catalogue.line_up import with_catalogue
from starhop.catalogue.merge import changed, newer_changes
from starhop.errors import SettingsError, suggestions
from starhop.items import UNKNOWN
from starhop.live.events import ItemChange
from starhop.live.journal.base import ItemChanges, Record
from starhop.store.contents import CATALOGUE, Contents

MOST_ADDED_ITEMS = 50_000
"""Between two updates."""
_LINED_UP = ("title", "category", "brand", "group")
_PRICES = f"{CATALOGUE}.attributes.prices"


class ChangingCatalogue:
    """Stock, prices and columns with no role change in place. For any other change it is lined up again."""

    def __init__(self, model: Runtime) -> None:
        self.model = self._saved = model
        self._changes: ItemChanges = {}
        self._added: set[str] = set()

    def records(self, items: list[ItemChange]) -> list[Record]:
        if (feed := self._saved.feed) is None:
            raise SettingsError(
                "This model has no catalogue. Add one with `starhop update MODEL --items FILE`."
            )
        known = dict.fromkeys(["available", "availability", *feed.columns, *feed.others])
        records = []
        for at, item in enumerate(items):
            body: dict[str, Any] = {name: value for name, value in item if value is not None}
            for name in body.keys() - known.keys():
                raise SettingsError(
                    f"items.{at}: The catalogue has no field {name[:60]!r}. {suggestions(name, known)}"
                )
            if item.availability is not None:
                body["availability"] = says_available(str(item.availability).strip())
                if body["availability"] is None or item.available not in (None, body["availability"]):
                    raise SettingsError(
                        f"items.{at}.availability: Give available as true or false in its place."
                    )
            if "available" in body:
                body["availability"] = body.pop("available")
            if len(body) == 1:
                raise SettingsError(f"items.{at}: Give the fields that changed beside the id.")
            records.append(Record("item", body))
        added = self._unknown([item.id for item in items if isinstance(item.id, str)]) - self._added
        if added and len(self._added) + len(added) > MOST_ADDED_ITEMS:
            raise SettingsError(
                f"At most {MOST_ADDED_ITEMS:,} items can be added in this way. "
                "Send the catalogue to `starhop update`."
            )
        return records

    def apply(self, changes: ItemChanges) -> None:
        """The result does not depend on the order of the calls."""
        saved = self._saved
        if saved.feed is None:
            return
        changes = newer_changes(saved.feed, changes)
        changes = {
            key: one
            for key, one in changes.items()
            if key not in self._changes or one[0] >= self._changes[key][0]
        }
        if not changes:
            return
        self._changes |= changes
        added = self._unknown([item for item, _ in changes]) - self._added
        self._added |= added
        model = self.model
        if added or any(name in _LINED_UP for _, name in changes):
            model, changes = self._lined_up(), self._changes
        elif model is saved:
            prices = {_PRICES: saved.contents.arrays[_PRICES].copy()}
            model = self._with(replace(saved.contents, arrays={**saved.contents.arrays, **prices}))
        assert model.catalogue
        for (item, name), (_, value) in changes.items():
            (row,) = model.items.rows([item])
            if name not in _LINED_UP:
                model.catalogue.columns.change(row, name, value)
        self.model = model

    def _lined_up(self) -> Runtime:
        assert self._saved.feed
        texts = {key: change for key, change in self._changes.items() if key[1] in _LINED_UP}
        entries: ItemChanges = {(item, "availability"): (0, True) for item in self._added}
        return self._with(
            with_catalogue(
                self._saved.contents, changed(self._saved.feed, entries | texts), self._saved.catalogue
            )
        )

    def _with(self, contents: Contents) -> Runtime:
        saved = self._saved
        return Runtime(replace(contents, version=saved.contents.version), saved.predictor, saved.code)

    def _unknown(self, ids: list[str]) -> set[str]:
        assert self._saved.feed
        return {
            item
            for item, place in zip(ids, self._saved.feed.index.rows(ids).tolist(), strict=True)
            if place == UNKNOWN
        }
