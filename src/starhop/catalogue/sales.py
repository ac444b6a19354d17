"""The price that is paid now."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from starhop.arrays import Floats, Mask
from starhop.catalogue.cells import Cells, filled
from starhop.catalogue.prices import read_prices
from starhop.errors import LogError
from starhop.logs.formats.table import MAX_UNREADABLE_PERCENT, Column, excerpt, too_many

_FRACTION_TYPES = ("DOUBLE", "FLOAT", "DECIMAL")
_DAY = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})\b")


@dataclass(frozen=True)
class Pricing:
    """Reads columns of prices."""

    cells: Cells
    ids: list[str]
    regular: Column
    notes: list[str]

    def amounts(self, column: Column | None) -> Floats:
        """NaN where there is none. The regular prices help to show the decimal mark."""
        if column is None:
            return np.full(len(self.cells), np.nan)
        texts, where = self.cells.values(column), f"the column {column.name} of {self.cells.source}"
        if column.type.startswith(_FRACTION_TYPES):
            values = {one: float(one or "nan") for one in texts if not one or 0 <= float(one) < math.inf}
        elif column == self.regular or self.regular.type.startswith(_FRACTION_TYPES):
            values = read_prices(texts, where, self.notes)
        else:
            values = read_prices([*texts, *self.cells.values(self.regular)], where, [])
        if unread := [row for row, text in enumerate(texts) if text not in values]:
            first = f"{excerpt(texts[unread[0]])!r}, of item {excerpt(self.ids[unread[0]])}"
            if too_many(len(unread), len(texts)):
                raise LogError(
                    f"In {where}, {len(unread):,} of {len(texts):,} values are not prices, which is over "
                    f"{MAX_UNREADABLE_PERCENT}%. The first is {first}. Correct or empty them, or give "
                    "--items-column price=NAME or price=none."
                )
            self.notes.append(
                f"Prices that cannot be read, and count as missing: {len(unread):,}. The first is {first}."
            )
        return np.array([values.get(text, math.nan) for text in texts])

    def during(self, sale: Floats, starts: Sequence[str], ends: Sequence[str]) -> Floats:
        """The sale prices that hold now. A sale lasts through the day on which it ends."""
        now = datetime.now(UTC)
        begun, over = _have_passed(starts, now, ends), _have_passed(ends, now, starts, whole_day=True)
        running = (begun[0] | ~filled(list(starts))) & ~over[0]
        unclear = ~np.isnan(sale) & (begun[1] | over[1])
        if unclear.any():
            row = int(unclear.argmax())
            self.notes.append(
                f"Sales that were not applied, as their dates are unclear: {int(unclear.sum()):,}. "
                f"The first is from {excerpt(starts[row], 40)!r} to {excerpt(ends[row], 40)!r}. "
                "Write dates as 2026-03-31."
            )
        return np.where(running & ~unclear, sale, np.nan)


def paid_now(regular: Floats, sale: Floats, notes: list[str]) -> Floats:
    """Exports write a sale price of 0 for none, and shops ignore one that is no lower."""
    on_sale = (sale > 0) & ~(sale >= regular)
    if count := int((on_sale & ~np.isnan(regular)).sum()):
        notes.append(f"Catalogue rows whose sale price is the one paid now: {count:,}.")
    return np.where(on_sale, sale, regular)


def _have_passed(
    texts: Sequence[str], now: datetime, others: Sequence[str], whole_day: bool = False
) -> tuple[Mask, Mask]:
    """Whether each date has passed, and whether that is unclear, as 03/04 or `soon` may leave it."""
    orders = [order for order in ("dmy", "mdy") if all(_fits(text, order) for text in {*texts, *others})]
    answers = {
        text: {
            moment + timedelta(days=whole_day and ":" not in text) <= now
            for order in orders or ("dmy", "mdy")
            if (moment := _moment(text, order))
        }
        for text in set(texts)
        if text.strip("0-: ")  # MySQL's date of zeros is none.
    }
    passed = [answers.get(text) == {True} for text in texts]
    return np.array(passed), np.array([len(answers.get(text, {False})) != 1 for text in texts])


def _fits(text: str, order: str) -> bool:
    return not _DAY.match(text) or _moment(text, order) is not None


def _moment(text: str, order: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.strip())
        return moment.replace(year=min(moment.year, 9000), tzinfo=moment.tzinfo or UTC)
    if match := _DAY.match(text):
        parts = dict(zip("ymd" if len(match[1]) == 4 else order, map(int, match.groups()), strict=True))
        with suppress(ValueError):
            return datetime(
                min(parts["y"] + 2000 * (parts["y"] < 100), 9000), parts["m"], parts["d"], tzinfo=UTC
            )
    return None
