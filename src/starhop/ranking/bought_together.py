"""Items that are bought with those of a cart more often than chance would have it."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of, spans
from starhop.history.orders import Orders
from starhop.inference.lists import Lists, Rules, top_of_scores
from starhop.inference.predictor import Explained, Predictor, Reason
from starhop.items import UNKNOWN, ItemRows
from starhop.ranking.reasons import MOST_REASONS
from starhop.sessions import Prefixes
from starhop.support.jit import kernel

MIN_SUPPORT = 3
"""The fewest customers who have bought a pair."""
MOST_LINES, MOST_ORDERS = 200, 2000
"""A larger order is left out, and for each item only so many of the newest orders are read."""
_PRIOR_ORDERS = 3


class OrderIndex(NamedTuple):
    lines: Ints
    offsets: Ints
    customers: Ints
    postings: Ints
    """For each item, its orders: customer by customer, and the newest first."""
    posting_offsets: Ints
    shares: Floats
    """Of each item, in all that customers have bought."""

    @classmethod
    def of(cls, orders: Orders, items: ItemRows) -> "OrderIndex":
        rows = items.rows(orders.ids)[orders.lines.clicks]
        owners, lines = np.divmod(np.unique((orders.lines.owners << 32 | rows)[rows != UNKNOWN]), 2**32)
        sizes = np.bincount(owners, minlength=len(orders.keys))
        usable = ((sizes > 1) & (sizes <= MOST_LINES))[owners]
        owners, lines = owners[usable], lines[usable].astype(np.int32)
        customers = np.unique(orders.customers, return_inverse=True)[1]
        buyers = np.bincount(np.unique(customers[owners] << 32 | lines) % 2**32, minlength=len(items))
        counts = np.bincount(lines, minlength=len(items))
        read = np.minimum(counts, MOST_ORDERS)
        at = np.lexsort((-owners, lines))[spans(offsets_of(counts)[:-1], read)]
        postings = owners[at[np.lexsort((customers[owners[at]], lines[at]))]]
        offsets = offsets_of(np.bincount(owners, minlength=len(sizes)))
        return cls(lines, offsets, customers, postings, offsets_of(read), buyers / max(buyers.sum(), 1))


class BoughtTogether(Predictor):
    """Each line of a cart adds, for each of its partners, the confidence times the logarithm of the lift."""

    def __init__(self, orders: Orders, items: ItemRows) -> None:
        self._index = OrderIndex.of(orders, items)

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        lists = []
        for cart in prefixes.chunks(1):
            scores = _scores(self._index, np.unique(cart[0]))[0]
            lists.append(top_of_scores(np.where(scores > 0, scores, -np.inf)[None], cart, rules))
        return Lists.joined(lists)

    def reasons(self, asked: Explained) -> list[list[Reason]]:
        found: list[list[Reason]] = [[] for _ in asked.listed]
        for line in np.unique(asked.prefixes[0]):
            evidence = (values[asked.listed].tolist() for values in _scores(self._index, np.array([line])))
            for reasons, score, customers, lift in zip(found, *evidence, strict=True):
                if score > 0:
                    text = (
                        f"Taken with {asked.name(line)} by {customers:,} customers, {lift:.1f} times as often"
                    )
                    reasons.append(Reason("together", f"{text} as by chance.", score))
        return [sorted(own, key=lambda one: -(one.contribution or 0))[:MOST_REASONS] for own in found]


@kernel
def _scores(index: OrderIndex, cart: Ints) -> tuple[Floats, Ints, Floats]:
    """Each item's score, and its support and lift with the last line that it is a partner of.

    A customer counts once for a pair, and an order's weight is shared among its other lines.
    """
    lines, offsets, customers, postings, posting_offsets, shares = index
    size = len(shares)
    scores, supports, lifts, weights = (
        np.zeros(size),
        np.zeros(size, np.int32),
        np.zeros(size),
        np.zeros(size),
    )
    met, latest = np.empty(size, np.int32), np.zeros(size, np.int64)
    for line in cart:
        count, total = 0, 0.0
        for order in postings[posting_offsets[line] : posting_offsets[line + 1]]:
            weight = 1 / (offsets[order + 1] - offsets[order] - 1)
            for item in lines[offsets[order] : offsets[order + 1]]:
                if item != line and latest[item] != customers[order] + 1:
                    if not latest[item]:
                        met[count], supports[item], weights[item] = item, 0, 0
                        count += 1
                    latest[item] = customers[order] + 1
                    supports[item] += 1
                    weights[item] += weight
                    total += weight
        for item in met[:count]:
            latest[item], lifts[item] = 0, weights[item] / total / shares[item]
            if supports[item] >= MIN_SUPPORT and lifts[item] > 1:
                scores[item] += weights[item] / (total + _PRIOR_ORDERS) * np.log(lifts[item])
    return scores, supports, lifts
