"""Checks a request, and puts it in a model's rows."""

import math
import numbers
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
from pydantic import BaseModel, TypeAdapter, ValidationError

from starhop.arrays import Floats, Ints, Mask
from starhop.catalogue.catalogue import Catalogue
from starhop.catalogue.columns import Key
from starhop.catalogue.filters import blocked_items, matching, names_in
from starhop.catalogue.request import RULES, Request
from starhop.catalogue.request_schema import KINDS, NESTED, first_problem
from starhop.errors import SettingsError, suggestions
from starhop.inference.arrangement import AS_RANKED, Arrangement
from starhop.inference.lists import Rules
from starhop.items import UNKNOWN, ItemRows

_ARRANGING = frozenset(["max_per_category", "max_per_brand", "boost", "pin", "diversity", "novelty"])
_NOVELTY_REACH = 10
_DEEPEST = 5


class ItemFacts(NamedTuple):
    """What a model knows of its items, for the rules to go by."""

    catalogue: Catalogue | None
    popularity: Floats
    """Over the mean of the items that have any."""
    likeness: Callable[[Ints], Floats] | None


class Boosts(NamedTuple):
    """Several on one item multiply."""

    by_row: dict[int, float]
    by_mask: list[tuple[Mask, float]]

    def factors(self, rows: Ints) -> Floats:
        found = np.array([self.by_row.get(row, 1.0) for row in rows.tolist()])
        for mask, factor in self.by_mask:
            found[mask.take(rows, mode="clip") & (rows >= 0) & (rows < len(mask))] *= factor
        return found

    @property
    def reach(self) -> float:
        """At least the highest factor over the lowest."""
        singles = [1, *self.by_row.values()]
        return max(singles) / min(singles) * math.prod(max(factor, 1 / factor) for _, factor in self.by_mask)


class Resolved(NamedTuple):
    rules: Rules
    fields: dict[str, Key]
    unmatched: list[str]
    """Each a rule, and a name in it that no item has."""
    boosts: Boosts | None = None


def resolve(request: Request, k: int, facts: ItemFacts, items: ItemRows) -> Resolved:
    if not isinstance(k, (int, numbers.Integral)) or k < 1:
        raise SettingsError(f"k must be a whole number of at least 1, not {k!r}.")
    catalogue, k = facts.catalogue, min(int(k), len(items))
    if not request and catalogue is None:
        return Resolved(Rules(k), {}, [])
    given, unmatched = _checked(request, catalogue), list[str]()
    blocked = blocked_items(cast(Request, given), catalogue, items, unmatched)
    names = names_in(given["fields"], "fields") if "fields" in given else []
    fields = {name: catalogue.columns.key(name, "fields") for name in names} if catalogue else {}
    arrangement, boosts = AS_RANKED, None
    if any(given[name] for name in _ARRANGING & given.keys()):
        boosts = _boosts(given["boost"], catalogue, items, unmatched) if given.get("boost") else None
        pins = _pins(given.get("pin", ()), k, blocked, items, unmatched)
        arrangement = _arrangement(given, facts, boosts, pins)
    return Resolved(
        Rules(k, bool(given.get("repeats")), blocked, None, arrangement), fields, unmatched, boosts
    )


def _arrangement(
    given: Mapping[str, Any], facts: ItemFacts, boosts: Boosts | None, pins: tuple[tuple[int, int], ...]
) -> Arrangement:
    novelty, diversity, popularity = given.get("novelty", 0), given.get("diversity", 0), facts.popularity
    if diversity and facts.likeness is None:
        raise SettingsError("diversity needs a catalogue or item embeddings, and this model has neither.")

    def factors(rows: Ints) -> Floats:
        own = np.where(rows < len(popularity), popularity[np.minimum(rows, len(popularity) - 1)], 0)
        found: Floats = np.maximum(own, 1) ** (-2 * novelty)
        return found if boosts is None else found * boosts.factors(rows)

    reach = 1 if boosts is None else boosts.reach
    return Arrangement(
        given.get("max_per_category"),
        given.get("max_per_brand"),
        factors if novelty or boosts is not None else None,
        float(reach) * (_NOVELTY_REACH if novelty else 1),
        diversity,
        facts.likeness,
        pins,
    )


def _boosts(
    boosts: Sequence[Any], catalogue: Catalogue | None, items: ItemRows, unmatched: list[str]
) -> Boosts:
    found = Boosts({}, [])
    for boost in boosts:
        if boost.where:
            _require_column("boost with where", "id", catalogue)
            assert catalogue
            found.by_mask.append((matching(boost.where, catalogue, "boost", unmatched), boost.factor))
        elif (row := items.rows([str(boost.id)]).item()) == UNKNOWN:
            unmatched.append(f"boost: {boost.id}")
        else:
            found.by_row[row] = found.by_row.get(row, 1) * boost.factor
    return found


def _pins(
    pins: Sequence[Any], k: int, blocked: Mask | None, items: ItemRows, unmatched: list[str]
) -> tuple[tuple[int, int], ...]:
    """A pin never lists an item that the rules leave out, such as one that has sold out."""
    for name in "id", "position":
        if len({str(getattr(pin, name)) for pin in pins}) < len(pins):
            raise SettingsError(f"pin has the same {name} twice.")
    places: dict[int, int] = {}
    for pin, row in zip(pins, items.rows([str(pin.id) for pin in pins]).tolist(), strict=True):
        if row == UNKNOWN or (blocked is not None and blocked[row]):
            unmatched.append(f"pin: {pin.id}")
        elif pin.position <= k:
            places[row] = pin.position - 1
    return tuple(sorted((place, row) for row, place in places.items()))


def _checked(request: Request, catalogue: Catalogue | None) -> dict[str, Any]:
    """The rules that are given, with the nested ones as their schemas."""
    given: dict[str, Any] = {}
    for name, value in request.items():
        if name not in RULES:
            raise SettingsError(f"There is no rule {name!r}. {suggestions(name, ['k', 'events', *RULES])}")
        if value is None:
            continue
        rule = RULES[name]
        if rule.role:
            _require_column(name, rule.role, catalogue)
        if rule.kind == "price" and not (isinstance(value, numbers.Real) and not math.isnan(value)):
            raise SettingsError(f"{name} must be a number, not {value!r}.")
        if rule.kind == "count" and not (isinstance(value, numbers.Integral) and int(value) >= 1):
            raise SettingsError(f"{name} must be a whole number of at least 1, not {value!r}.")
        if rule.kind == "dial":
            require_dial(name, value)
        try:
            given[name] = (
                _adapter(rule.kind).validate_python(_as_json(value)) if rule.kind in NESTED else value
            )
        except ValidationError as error:
            raise SettingsError(first_problem(error.errors(), name)) from None
    lowest, highest = request.get("min_price"), request.get("max_price")
    if lowest is not None and highest is not None and lowest > highest:
        raise SettingsError(f"min_price ({lowest:g}) is above max_price ({highest:g}).")
    return given


def require_dial(name: str, value: Any) -> None:
    if not (isinstance(value, numbers.Real) and 0 <= float(value) <= 1):
        raise SettingsError(f"{name} must be a number from 0 to 1, not {value!r}.")


def _require_column(rule: str, role: str, catalogue: Catalogue | None) -> None:
    if catalogue is None or role not in catalogue.feed.columns:
        column = "" if role == "id" else f" with a {role} column"
        raise SettingsError(
            f"{rule} needs a catalogue{column}, and this model has none. "
            "Add one with `starhop update MODEL --items FILE`."
        )


@cache
def _adapter(kind: str) -> TypeAdapter[Any]:
    return TypeAdapter(KINDS[kind], config={"strict": True})


def _as_json(value: Any, depth: int = _DEEPEST) -> Any:
    """Python's callers may give tuples, sets and NumPy's values."""
    if isinstance(value, np.generic):
        return value.item()
    if not depth or isinstance(value, str | bytes | BaseModel) or not hasattr(value, "__iter__"):
        return value
    if isinstance(value, Mapping):
        return {key: _as_json(one, depth - 1) for key, one in value.items()}
    return [_as_json(one, depth - 1) for one in value]
