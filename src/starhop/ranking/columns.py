"""The ranker's features by name. A saved ranker records the names that it was fitted on."""

from starhop.ranking.evidence import ITEM_FEATURES
from starhop.ranking.hops import COSINE_FEATURES, HOP_FEATURES
from starhop.ranking.walks import ANCHORS

CO_CLICK_NAMES = ("next", "after", "before", "together")
LAST_CLICK_NAMES = ("after_lately", "next_lately", "previous", "path")
_OF_THE_LAST_CLICK = ("last_rate", "age_gap")

GROUPS = {
    "network": ("network_score", "network_gap", "network_rank", "network_share"),
    "co-clicks": (
        *(f"{name}_{anchor}" for anchor in range(ANCHORS) for name in CO_CLICK_NAMES),
        *LAST_CLICK_NAMES,
        "paths",
        *(f"sessions_{anchor}" for anchor in range(ANCHORS)),
    ),
    "neighbours": (
        "votes",
        "near_votes",
        "neighbours",
        "best_match",
        "most_shared",
        "freshest",
        "vote_rank",
        "vote_total",
    ),
    "session": (
        "own_clicks",
        "own_age",
        "own_first",
        "own_next",
        "own_previous",
        "stutters",
        "repeat_share",
        "length",
        "distinct",
        "last_clicks",
    ),
    "popularity": (*ITEM_FEATURES, *_OF_THE_LAST_CLICK),
    "hops": HOP_FEATURES,
    "cosines": COSINE_FEATURES,
    "events": ("last_event", "own_event", "carts", "purchases", "cart_rate", "purchase_rate"),
    "attributes": (
        *("same_category", "same_brand", "same_group", "category_share", "brand_share", "group_share"),
        *("like_last", "like_session", "price", "price_over_last", "price_over_session"),
    ),
}
NAMES = tuple(name for names in GROUPS.values() for name in names)
COLUMN = {name: column for column, name in enumerate(NAMES)}
_SINCE_FORMAT_4 = {*HOP_FEATURES, *COSINE_FEATURES, *ITEM_FEATURES[-2:], *_OF_THE_LAST_CLICK}
FORMAT_3_NAMES = tuple(name for name in NAMES if name not in _SINCE_FORMAT_4)
"""The features of a perceptron in that format, which does not record them."""
_IDLE = {
    *("before_1", "next_2", "before_2", "together_2", "sessions_2", "next_lately", "paths"),
    *("freshest", "vote_total", "trend", "affinity_1_last"),
}
"""They earn nothing as inputs. Reasons, the second hop or the rankers of formats 1 to 3 read them."""


def names_for(events: bool, attributes: bool, graph: bool, without: str = "") -> list[str]:
    """Some features exist only where the data has what they need."""
    exists = {"events": events, "attributes": attributes, without: False}
    left_out = _IDLE if graph else _IDLE | _SINCE_FORMAT_4
    return [
        name
        for group, names in GROUPS.items()
        if exists.get(group, True)
        for name in names
        if name not in left_out
    ]
