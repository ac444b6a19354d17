"""Orders a caller's own items, such as a category page or search results, for a session."""

from dataclasses import replace

import numpy as np

from starhop.api.lists.explain import with_rules_named
from starhop.api.lists.visit import Visit
from starhop.api.results import Recommendation
from starhop.arrays import Ints
from starhop.catalogue.request import Ids, Request
from starhop.catalogue.rules import require_dial
from starhop.errors import SettingsError
from starhop.inference.lists import NO_ITEM, Lists, Rules
from starhop.inference.merchandising import reordered
from starhop.inference.predictor import Reason
from starhop.items import UNKNOWN, ItemRows, texts, tidy

SEEN_FACTOR = 5
"""Multiplies the place of an item that the session has. The visitor may want it again, but not first."""
_UNKNOWN = Reason("unknown", "The model has never seen it, so it keeps its place.")
_LEFT_OUT = Reason("rules", "It is unavailable or against a rule, so it comes after the others.")


def ranked(visit: Visit, items: Ids, blend: float, request: Request, explain: bool) -> Recommendation:
    require_dial("blend", blend)
    for name in "max_per_category", "max_per_brand":
        if request.get(name) is not None:
            raise SettingsError(
                f"rank returns every id, so it takes no {name}. diversity moves alike items apart."
            )
    ids, rows = _distinct(texts(items, "items"), visit.items)
    resolved = visit.resolve(max(len(ids), 1), request)
    known, unknown = np.flatnonzero(rows != UNKNOWN), np.flatnonzero(rows == UNKNOWN)
    listed = _by_model(visit, rows[known], resolved.rules)
    places = np.arange(len(ids)) + len(ids)
    sorter = np.argsort(rows)
    places[sorter[np.searchsorted(rows, listed, sorter=sorter)]] = np.arange(len(listed))
    order = _blended(known, places[known], blend)
    fixed = {
        place: int(at) for place, row in resolved.rules.arrangement.pins for at in np.flatnonzero(rows == row)
    }
    order = _with_fixed_places(order, unknown, fixed)
    scores = (1 / np.arange(1, len(ids) + 1)).tolist()
    found = visit.model.listed(rows[order].tolist(), scores, [ids[at] for at in order.tolist()], resolved)
    unmatched = [*resolved.unmatched, *(f"items: {ids[at]}" for at in unknown)]
    result = Recommendation(found, visit.unknown, visit.fallback, None, unmatched or None)
    if not explain:
        return result
    by_model = [item for item, at in zip(found, order, strict=True) if places[at] < len(ids)]
    result = visit.explained(replace(result, items=by_model), True)
    reasons = {item.id: item.reasons or [] for item in result.items}
    found = [
        item.with_reasons(reasons.get(item.id, [_UNKNOWN if row == UNKNOWN else _LEFT_OUT]))
        for item, row in zip(found, rows[order], strict=True)
    ]
    return with_rules_named(replace(result, items=found), visit.items, resolved)


def _distinct(ids: list[str], items: ItemRows) -> tuple[list[str], Ints]:
    """Each as it is first spelled, and its row."""
    rows = items.rows(ids)
    keys = [row if row != UNKNOWN else tidy(item) for item, row in zip(ids, rows.tolist(), strict=True)]
    if len(set(keys)) == len(keys):
        return ids, rows
    firsts = sorted(dict(zip(reversed(keys), reversed(range(len(keys))), strict=True)).values())
    return [ids[at] for at in firsts], rows[firsts]


def _by_model(visit: Visit, rows: Ints, rules: Rules) -> Ints:
    """The rows that the rules allow, best first."""
    rows = rows if rules.blocked is None else rows[~rules.blocked[rows]]
    if not len(rows):
        return rows
    blocked = np.ones(len(visit.items), np.bool_)
    blocked[rows] = False
    lists: Lists = visit.lists(Rules(len(rows), True, blocked, np.sort(rows)))
    is_seen = (lists.items[0, :, None] == visit.asked[0]).any(1)
    if not rules.repeats and is_seen.any():
        places = np.arange(1, len(is_seen) + 1) * np.where(is_seen, SEEN_FACTOR, 1)
        lists.items[0] = lists.items[0, np.argsort(places, kind="stable")]
    listed: Ints = reordered(lists, rules.arrangement).items[0]
    return listed.compress(listed != NO_ITEM)


def _blended(known: Ints, keys: Ints, blend: float) -> Ints:
    """By the weighted geometric mean of an item's places in the order of `keys` and in the caller's."""
    by_model = np.argsort(keys)
    if blend:
        logs = np.log(np.arange(1, len(known) + 1))
        by_model = by_model[np.argsort((1 - blend) * logs + blend * logs[by_model], kind="stable")]
    order: Ints = known[by_model]
    return order


def _with_fixed_places(order: Ints, unknown: Ints, pins: dict[int, int]) -> Ints:
    """An unknown id that a pin displaces takes the first free place."""
    if not len(unknown) and not pins:
        return order
    result = np.full(len(order) + len(unknown), UNKNOWN)
    result[unknown] = unknown
    result[list(pins)] = list(pins.values())
    rest = np.concatenate([unknown, order])
    placed = np.zeros(len(result), np.bool_)
    placed[result[result != UNKNOWN]] = True
    result[result == UNKNOWN] = rest[~placed[rest]]
    return result
