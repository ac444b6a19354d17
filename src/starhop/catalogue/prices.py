"""Prices as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from starhop.errors import LogError
from starhop.logs.formats.table import excerpt, listing
from starhop.logs.rows import NOTHING

_CURRENCY = (
    r"[a-z]{0,3} ?[$£¥\u20a0-\u20c0฿円元원](?: ?[a-z]{3})?"
    r"|(?:[a-z]{3}|euros?|kr|rs|rp|rm|fr|r|ft|tl|zł|kč|лв|грн|\u0440\u0443\u0431)\.?"
)
_PRICE = re.compile(rf"({_CURRENCY})? ?([.,]?\d[\d.,' ]*?)(?:[.,:][-\u2013]+)? ?({_CURRENCY})?")
_NUMBERS = {
    # India groups by hundreds above the thousands.
    mark: re.compile(rf"([1-9]\d{{0,2}}(?:[{other}' ]\d{{2,3}})*[{other}' ]\d{{3}}|\d*)(?:[{mark}](\d*))?")
    for mark, other in (".,", ",.")
}
_SCIENTIFIC = re.compile(r"\d([.,]\d+)?e[-+]?\d\d?")
_POINT_CURRENCIES = {"£", "$", "¥", "₹", "円", "gbp", "usd", "jpy", "inr"}
_LONGEST = 40


@dataclass(frozen=True)
class _Price:
    currency: str
    values: dict[str, float]
    """Under each decimal mark that fits."""


def read_prices(texts: Iterable[str], where: str, notes: list[str]) -> dict[str, float]:
    """The value of each text that is a price, or NaN where it says that there is none.

    1,299 and 1.299 are read with the decimal mark that the other prices use.
    """
    prices = {text: price for text in dict.fromkeys(texts) if (price := _parse(text))}
    marks = {mark for price in prices.values() if len(price.values) == 1 for mark in price.values}
    currencies = sorted({price.currency for price in prices.values()} - {""})
    if not marks and currencies and set(currencies) <= _POINT_CURRENCIES:
        marks = {"."}
    if len(currencies) > 1:
        notes.append(f"Prices are marked {listing(currencies).upper()}. No currency was converted.")
    return {text: _value(text, price, marks, where) for text, price in prices.items()}


def _parse(text: str) -> _Price | None:
    text = " ".join(unicodedata.normalize("NFKC", text).lower().replace("\u2019", "'").split())
    if text in NOTHING or text in ("-", "\u2013", "\u2014", "#n/a", "free"):
        return _Price("", dict.fromkeys(_NUMBERS, 0.0 if text == "free" else math.nan))
    if _SCIENTIFIC.fullmatch(text):
        return _Price("", dict.fromkeys(_NUMBERS, float(text.replace(",", "."))))
    if len(text) > _LONGEST or not (match := _PRICE.fullmatch(text)):
        return None
    values = {
        mark: float("0" + re.sub(r"\D", "", parts[1]) + "." + (parts[2] or "0"))
        for mark, pattern in _NUMBERS.items()
        if match[2].isascii() and (parts := pattern.fullmatch(match[2]))
    }
    return _Price((match[1] or match[3] or "").rstrip("."), values) if values else None


def _value(text: str, price: _Price, marks: set[str], where: str) -> float:
    low, high = min(price.values.values()), max(price.values.values())
    if not low < high:
        return low
    if len(marks) == 1:
        return price.values[next(iter(marks))]
    raise LogError(
        f"In {where}, {excerpt(text)} may be {low:.10g} or {high:.0f}, and no other price shows which. "
        "Write the prices with two decimals, as in 1299.00, or give --items-column price=none."
    )
