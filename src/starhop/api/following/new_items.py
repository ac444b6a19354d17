"""The items of a live model: its own, and then those that it knows from their live clicks alone."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from starhop.arrays import Ints
from starhop.items import UNKNOWN, ItemRows, tidy
from starhop.live.tables import MOST_NEW_ITEMS


@dataclass(frozen=True)
class NewItems:
    """By their places in the live counts."""

    ids: list[str] = field(default_factory=lambda: [""] * MOST_NEW_ITEMS)
    places: dict[str, int] = field(default_factory=dict)

    def put(self, place: int, item: str) -> None:
        if self.ids[place] != item:
            self.places.pop(self.ids[place], None)
            self.ids[place], self.places[item] = item, place


@dataclass(frozen=True)
class LiveItems:
    own: ItemRows
    new: NewItems

    def __len__(self) -> int:
        return len(self.own) + MOST_NEW_ITEMS

    def rows(self, ids: Iterable[str]) -> Ints:
        ids = list(ids)
        rows = self.own.rows(ids)
        for at, row in enumerate(rows.tolist()):
            if row == UNKNOWN and (place := self.new.places.get(tidy(ids[at]))) is not None:
                rows[at] = len(self.own) + place
        return rows

    def ids_of(self, rows: Iterable[int]) -> list[str]:
        rows, size = list(rows), len(self.own)
        own = iter(self.own.ids_of(row for row in rows if row < size))
        return [next(own) if row < size else self.new.ids[row - size] for row in rows]
