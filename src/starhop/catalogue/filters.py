"""From a request to the items that its list may not hold."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from starhop.arrays import Mask
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.columns import ItemColumns, Key
from starhop.catalogue.request import Request
from starhop.catalogue.request_schema import Bounds
from starhop.errors import SettingsError
from starhop.items import ItemRows, texts

_NAMED = {
    "categories": ("category", True),
    "brands": ("brand", True),
    "exclude_categories": ("category", False),
    "exclude_brands": ("brand", False),
}


def blocked_items(
    request: Request, catalogue: Catalogue | None, items: ItemRows, unmatched: list[str]
) -> Mask | None:
    """Names that match no item are added to `unmatched`."""
    blocked = None if catalogue is None else _by_catalogue(request, catalogue, unmatched)
    if blocked is not None and len(blocked) < len(items):  # Items known from their live clicks alone.
        blocked = np.concatenate([blocked, np.ones(len(items) - len(blocked), np.bool_)])
    only, exclude = request.get("only"), request.get("exclude")
    excluded = [] if exclude is None else texts(exclude, "exclude")
    if excluded or only is not None:
        named = np.full(len(items) + 1, only is not None)  # Unknown ids land in the last place.
        named[items.rows(texts(() if only is None else only, "only"))] = False
        named[items.rows(excluded)] = True
        blocked = named[:-1] if blocked is None else blocked | named[:-1]
    return blocked


def matching(where: Mapping[str, Any], catalogue: Catalogue, rule: str, unmatched: list[str]) -> Mask:
    """The items that meet the condition on every column."""
    found, columns = np.ones(len(catalogue.places), np.bool_), catalogue.columns
    for name, condition in where.items():
        key, label = columns.key(name, rule), f"{rule}.{name}"
        if not isinstance(condition, Bounds):
            found &= _holding(columns, key, condition, label, unmatched)
            continue
        if condition.not_ is not None:
            found &= ~_holding(columns, key, condition.not_, label, unmatched)
        if condition.min is not None or condition.max is not None:
            found &= _between(columns, key, condition.min, condition.max)
            if np.isnan(columns.numbers(key)).all():
                unmatched.append(f"{label}: no number")
    return found


def names_in(given: Any, rule: str) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise SettingsError(f"{rule} must be a list of names, such as [{given!r}].")
    return [str(one) for one in given]


def _by_catalogue(request: Request, catalogue: Catalogue, unmatched: list[str]) -> Mask:
    blocked, columns = catalogue.unavailable, catalogue.columns
    for rule, (role, wanted) in _NAMED.items():
        if (names := request.get(rule)) is not None:
            blocked = blocked | (
                _holding(columns, ("role", role), names_in(names, rule), rule, unmatched) != wanted
            )
    lowest, highest = request.get("min_price"), request.get("max_price")
    if lowest is not None or highest is not None:
        blocked = blocked | ~_between(columns, ("role", "price"), lowest, highest)
    if where := request.get("where"):
        blocked = blocked | ~matching(where, catalogue, "where", unmatched)
    return blocked


def _holding(columns: ItemColumns, key: Key, values: Any, rule: str, unmatched: list[str]) -> Mask:
    found, absent = columns.holding(key, values if isinstance(values, list) else [values])
    unmatched += [f"{rule}: {value}" for value in absent]
    return found


def _between(columns: ItemColumns, key: Key, lowest: float | None, highest: float | None) -> Mask:
    numbers = columns.numbers(key)
    return (numbers >= (-np.inf if lowest is None else lowest)) & (
        numbers <= (np.inf if highest is None else highest)
    )
