"""Rules that go by what else is in a list: one item of a group, and few of a category or a brand."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.inference.lists import NO_ITEM, Lists, Rules, may_list
from starhop.items import BRAND, CATEGORY, GROUP, UNKNOWN
from starhop.sessions import Prefixes
from starhop.support.jit import inline, kernel

Ask = Callable[[slice, Rules], Lists]
"""Gives the plain lists of some of the prefixes."""


def capped(first: Lists, ask: Ask, prefixes: Prefixes, rules: Rules, codes: Ints, items: int) -> Lists:
    """Lists within the limits, and without the prefix's items and groups unless repeats are allowed.

    They are picked from `first`. Where too few are left, `ask` gives the plain list of that prefix, over
    this many items, without the used groups and the full categories and brands. Pinned items and their
    groups are left out. Rows beyond `codes` have no group, category or brand.
    """
    lists, wanted = Lists.empty(len(prefixes), rules.k), rules.arrangement
    limits = np.ones(3, np.int64)
    limits[CATEGORY], limits[BRAND] = (
        min(most or rules.k, rules.k) for most in (wanted.max_per_category, wanted.max_per_brand)
    )
    clicks, starts, ends = rules.struck(prefixes)
    pinned = np.array([item for _, item in wanted.pins], clicks.dtype)

    def extend(rows: slice, found: Lists) -> None:
        struck = clicks, starts[rows], ends[rows], pinned
        _pick(codes, limits, rules.mask, *struck, *found, lists.items[rows], lists.scores[rows])

    extend(slice(None), first)
    for row in np.flatnonzero(lists.items[:, -1] == NO_ITEM).tolist():
        blocked = np.zeros(items, np.bool_) if rules.blocked is None else rules.blocked.copy()
        own = np.append(clicks[starts[row] : ends[row]], pinned)
        offered, listed, coded = first.items[row], lists.items[row], codes[:items]
        while listed[-1] == NO_ITEM and offered[-1] != NO_ITEM:
            for kind, most in enumerate(limits):
                taken = np.append(listed[listed != NO_ITEM], own[: len(own) if kind == GROUP else 0])
                used, counts = np.unique(codes[taken[taken < len(codes)], kind], return_counts=True)
                blocked[: len(coded)] |= np.isin(coded[:, kind], used[(counts >= most) & (used != UNKNOWN)])
            blocked[offered] = True
            found = ask(slice(row, row + 1), replace(rules, k=first.items.shape[1], blocked=blocked))
            extend(slice(row, row + 1), found)
            offered = found.items[0]
    return lists


@inline
def _key(codes: Ints, item: int, kind: int) -> int:
    """A number for the item's category, brand or group. It is negative where the item has none."""
    return 3 * int(codes[item, kind]) + kind if item < len(codes) else UNKNOWN


@kernel
def _pick(
    codes: Ints,
    limits: Ints,
    blocked: Mask,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    pinned: Ints,
    offered: Ints,
    offered_scores: Floats,
    items: Ints,
    scores: Floats,
) -> None:
    """Continue each list with the offered items that it may hold. Its scores never rise."""
    for row in range(len(items)):
        own = np.concatenate((clicks[starts[row] : ends[row]], pinned))
        size, counts = np.count_nonzero(items[row] != NO_ITEM), {UNKNOWN: 0}
        for item in own:
            counts[_key(codes, item, GROUP)] = 1
        for item in items[row, :size]:
            for kind in range(3):
                counts[_key(codes, item, kind)] = counts.get(_key(codes, item, kind), 0) + 1
        for item, score in zip(offered[row], offered_scores[row]):  # noqa: B905 (Numba has no `strict`)
            if size == items.shape[1]:
                break
            fits = may_list(item, own, blocked)
            for kind in range(3):
                fits = fits and (
                    _key(codes, item, kind) < 0 or counts.get(_key(codes, item, kind), 0) < limits[kind]
                )
            if fits:
                for kind in range(3):
                    counts[_key(codes, item, kind)] = counts.get(_key(codes, item, kind), 0) + 1
                items[row, size] = item
                scores[row, size] = min(score, scores[row, size - 1]) if size else score
                size += 1
