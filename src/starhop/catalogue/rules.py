"""From a request to the items that its list may hold."""

import math
import numbers
from collections.abc import Callable, Iterable

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.categories import plain
from starhop.catalogue.request import RULES, Request
from starhop.errors import SettingsError, suggestions
from starhop.inference.lists import Rules
from starhop.items import BRAND, CATEGORY, texts


def rules_of(
    request: Request, k: int, catalogue: Catalogue | None, items: int, rows: Callable[[list[str]], Ints]
) -> Rules:
    """For a model of this many items, whose ids `rows` looks up."""
    if not isinstance(k, numbers.Integral) or k < 1:
        raise SettingsError(f"k must be a whole number of at least 1, not {k!r}.")
    _check(request, catalogue)
    blocked = None if catalogue is None else _blocked(request, catalogue)
    if blocked is not None and len(blocked) < items:  # Items known from their live clicks alone.
        blocked = np.concatenate([blocked, np.ones(items - len(blocked), np.bool_)])
    only, exclude = request.get("only"), request.get("exclude")
    excluded = [] if exclude is None else texts(exclude, "exclude")
    if excluded or only is not None:
        named = np.full(items + 1, only is not None)  # Unknown ids land in the last place.
        named[rows(texts(() if only is None else only, "only"))] = False
        named[rows(excluded)] = True
        blocked = named[:-1] if blocked is None else blocked | named[:-1]
    return Rules(min(int(k), items), bool(request.get("repeats")), blocked, request.get("max_per_category"))


def _blocked(request: Request, catalogue: Catalogue) -> Mask:
    blocked, (codes, prices, *_) = catalogue.unavailable, catalogue.attributes
    for name, wanted, known, column in (
        ("categories", request.get("categories"), catalogue.categories, CATEGORY),
        ("brands", request.get("brands"), catalogue.brands, BRAND),
    ):
        if wanted is not None:
            allowed = np.zeros(len(known) + 1, np.bool_)
            names = _names(wanted, name)
            if column == CATEGORY:
                names += [cell for one in names for cell in catalogue.feed.cells_by_category.get(one, ())]
            allowed[[known[one] for one in names if one in known]] = True
            blocked = blocked | ~allowed[codes[:, column]]
    if (lowest := request.get("min_price")) is not None:
        blocked = blocked | ~(prices >= lowest)
    if (highest := request.get("max_price")) is not None:
        blocked = blocked | ~(prices <= highest)
    return blocked


def _check(request: Request, catalogue: Catalogue | None) -> None:
    for name, value in request.items():
        if name not in RULES:
            raise SettingsError(f"There is no rule {name!r}. {suggestions(name, ['k', 'events', *RULES])}")
        if value is None:
            continue
        rule = RULES[name]
        if rule.role and (catalogue is None or rule.role not in catalogue.feed.columns):
            raise SettingsError(
                f"{name} needs a catalogue with a {rule.role} column, and this model has none. "
                "Add one with `starhop update MODEL --items FILE`."
            )
        if rule.kind == "price" and not (isinstance(value, numbers.Real) and not math.isnan(value)):
            raise SettingsError(f"{name} must be a number, not {value!r}.")
        if rule.kind == "count" and not (isinstance(value, numbers.Integral) and int(value) >= 1):
            raise SettingsError(f"{name} must be a whole number of at least 1, not {value!r}.")
    lowest, highest = request.get("min_price"), request.get("max_price")
    if lowest is not None and highest is not None and lowest > highest:
        raise SettingsError(f"min_price ({lowest:g}) is above max_price ({highest:g}).")


def _names(given: Iterable[str], name: str) -> list[str]:
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise SettingsError(f"{name} must be a list of names, such as [{given!r}].")
    return [plain(str(one)) for one in given]
