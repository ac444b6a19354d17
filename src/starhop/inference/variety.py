"""Rules that go by what else is in a list: one item of a group, and few of a category."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from starhop.arrays import Floats, Ints, Mask
from starhop.inference.lists import NO_ITEM, Lists, Rules, may_list
from starhop.items import UNKNOWN
from starhop.sessions import Prefixes
from starhop.support.jit import kernel

_DEPTH = 3
"""A model is asked for this many times k items."""


def deepened(rules: Rules, items: int) -> Rules:
    """For the plain lists that varied ones are picked from."""
    return replace(rules, k=min(_DEPTH * rules.k, items))


def varied(
    first: Lists,
    ask: Callable[[slice, Rules], Lists],
    prefixes: Prefixes,
    rules: Rules,
    groups: Ints,
    categories: Ints,
    items: int,
) -> Lists:
    """Lists with one item of a group, and without the prefix's items and groups unless repeats are allowed.

    They are picked from `first`. Where too few are left, `ask` gives the plain list of that prefix, over
    this many items, without the used groups and the full categories.
    """
    lists, most = Lists.empty(len(prefixes), rules.k), min(int(rules.max_per_category or rules.k), rules.k)
    deeper = deepened(rules, items)
    clicks, starts, ends = rules.struck(prefixes)

    def extend(rows: slice, found: Lists) -> None:
        _pick(
            groups,
            categories,
            most,
            rules.mask,
            clicks,
            starts[rows],
            ends[rows],
            *found,
            lists.items[rows],
            lists.scores[rows],
        )

    extend(slice(None), first)
    for row in np.flatnonzero(lists.items[:, -1] == NO_ITEM).tolist():
        blocked = np.zeros(items, np.bool_) if rules.blocked is None else rules.blocked.copy()
        own, offered, listed = clicks[starts[row] : ends[row]], first.items[row], lists.items[row]
        while listed[-1] == NO_ITEM and offered[-1] != NO_ITEM:
            taken = listed[listed != NO_ITEM]
            used = np.append(groups[taken], groups[own[own < len(groups)]])
            kinds, counts = np.unique(categories[taken], return_counts=True)
            blocked |= np.isin(groups[:items], used[used != UNKNOWN])
            blocked |= np.isin(categories[:items], kinds[(counts >= most) & (kinds != UNKNOWN)])
            blocked[offered] = True
            found = ask(slice(row, row + 1), replace(deeper, blocked=blocked))
            extend(slice(row, row + 1), found)
            offered = found.items[0]
    return lists


@kernel
def _pick(
    groups: Ints,
    categories: Ints,
    most: int,
    blocked: Mask,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    offered: Ints,
    offered_scores: Floats,
    items: Ints,
    scores: Floats,
) -> None:
    """Continue each list with the offered items that it may hold. Its scores never rise."""
    for row in range(len(items)):
        own, size = clicks[starts[row] : ends[row]], np.count_nonzero(items[row] != NO_ITEM)
        used, counts = {UNKNOWN}, {UNKNOWN: 0}
        for item in own[own < len(groups)]:
            used.add(groups[item])
        for item in items[row, :size]:
            used.add(groups[item])
            counts[categories[item]] = counts.get(categories[item], 0) + 1
        for item, score in zip(offered[row], offered_scores[row]):  # noqa: B905 (Numba has no `strict`)
            if size == items.shape[1] or not may_list(item, own, blocked):
                continue
            group, category = groups[item], categories[item]
            if (group == UNKNOWN or group not in used) and (
                category == UNKNOWN or counts.get(category, 0) < most
            ):
                used.add(group)
                counts[category] = counts.get(category, 0) + 1
                items[row, size] = item
                scores[row, size] = min(score, scores[row, size - 1]) if size else score
                size += 1
