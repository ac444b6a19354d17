"""The features that need event types or a catalogue. Each compares a candidate with the session."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.lists import NO_ITEM
from starhop.items import UNKNOWN, Attributes
from starhop.ranking.columns import COLUMN
from starhop.support.jit import kernel

_CLICKS_COMPARED = 10
_FADE = 0.8
_BUCKETS = 2**14
_LAST_EVENT, _OWN_EVENT, _CARTS, _CART_RATE = (
    COLUMN[name] for name in ("last_event", "own_event", "carts", "cart_rate")
)
_SAME, _SHARES, _LIKE_LAST = COLUMN["same_category"], COLUMN["category_share"], COLUMN["like_last"]
_LIKE_SESSION, _PRICE = COLUMN["like_session"], COLUMN["price"]
_OVER_LAST, _OVER_SESSION = COLUMN["price_over_last"], COLUMN["price_over_session"]


@kernel
def add_events(
    rates: Floats, clicks: Ints, events: Ints, starts: Ints, ends: Ints, items: Ints, features: Floats
) -> None:
    """`events` is empty where all are views."""
    for row in range(len(items)):
        own, types = clicks[starts[row] : ends[row]], events[starts[row] : ends[row]]
        for at, item in enumerate(items[row]):
            if item == NO_ITEM:
                break
            out = features[row, at]
            out[_LAST_EVENT] = types[-1] if len(types) else 0
            for place, event in enumerate(types):
                if event:
                    out[_CARTS + event - 1] += 1
                    out[_OWN_EVENT] = max(out[_OWN_EVENT], event * (own[place] == item))
            for column in range(rates.shape[1]):
                out[_CART_RATE + column] = rates[item, column]


@kernel
def add_attributes(
    attributes: Attributes, clicks: Ints, starts: Ints, ends: Ints, items: Ints, features: Floats
) -> None:
    """A missing price gives features of 0."""
    codes, prices, offsets, terms, weights = attributes
    profile = np.zeros((_BUCKETS, 2), np.float32)
    for row in range(len(items)):
        own = clicks[max(starts[row], ends[row] - _CLICKS_COMPARED) : ends[row]][::-1]
        shares = _FADE ** np.arange(len(own))
        shares /= shares.sum()
        priced = prices[own][prices[own] > 0]
        for age, click in enumerate(own):
            for at in range(offsets[click], offsets[click + 1]):
                profile[terms[at] % _BUCKETS, 0] += weights[at] * (age == 0)
                profile[terms[at] % _BUCKETS, 1] += weights[at] * shares[age]
        usual = np.log(priced).mean() if len(priced) else 0.0
        for place, item in enumerate(items[row]):
            if item == NO_ITEM:
                break
            out = features[row, place]
            for kind in range(codes.shape[1]):
                for age, click in enumerate(own):
                    if codes[item, kind] == codes[click, kind] != UNKNOWN:
                        out[_SAME + kind] += age == 0
                        out[_SHARES + kind] += shares[age]
            for at in range(offsets[item], offsets[item + 1]):
                out[_LIKE_LAST] += weights[at] * profile[terms[at] % _BUCKETS, 0]
                out[_LIKE_SESSION] += weights[at] * profile[terms[at] % _BUCKETS, 1]
            if prices[item] > 0:
                out[_PRICE] = prices[item]
                if len(priced):
                    out[_OVER_LAST] = np.log(prices[item] / priced[0])
                    out[_OVER_SESSION] = np.log(prices[item]) - usual
        for click in own:
            for at in range(offsets[click], offsets[click + 1]):
                profile[terms[at] % _BUCKETS] = 0
