"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Sequence

ANALYTICS_SESSION = "ga_session_id"


def plain_name(name: str) -> str:
    """A name without its case and punctuation, a unit in brackets, or a RecBole type."""
    name = unicodedata.normalize("NFKC", name[:200]).casefold()
    bare = re.sub(r"(?<=.)(:(token|float)|\([^()]*\))\s*$", "", name)
    return "".join(filter(str.isalnum, bare)) or name


def name_set(names: str) -> frozenset[str]:
    return frozenset(map(plain_name, names.split()))


DEVICE_NAMES = name_set(
    "visitor_id visitor client_id anonymous_id cookie_id device_id full_visitor_id domain_userid"
)
BASKET_NAMES = name_set("order_id order_number order_no basket_id basket transaction_id cart_id receipt_id")
VAGUE_EVENT_NAMES = name_set("type")
_DATES = name_set("date event_date session_date day")

# A name in a later set counts only where no column has a name from an earlier one.
_USUAL = {
    "session": [
        name_set("""session_id session user_session user_session_id session_key session_uuid sess_id visit_id
            ga_session_id domain_sessionid invoice_no invoice invoice_id invoice_number"""),
        name_set("sid visit"),
        BASKET_NAMES,
    ],
    "user": [
        name_set("user_pseudo_id"),
        name_set("user_id user customer_id member_id") | DEVICE_NAMES,
        name_set("uid customer user_name"),
    ],
    "item": [
        name_set("""item_id product_id sku sku_id product_sku item_sku aid stock_code item_code product_code
            asin article_id"""),
        name_set("item product content_id movie_id track_id video_id song_id news_id listing_id subreddit"),
    ],
    "time": [
        name_set("""timestamp time ts date_time event_time event_timestamp event_ts event_datetime
            invoice_date click_time click_timestamp timestamp_ms timestamp_utc time_utc unix_time"""),
        name_set("created_at occurred_at viewed_at clicked_at derived_tstamp order_date utc epoch"),
        _DATES,
    ],
    "date": [_DATES],
    "order": [name_set("timeframe click_order event_order hit_number step seq sequence add_to_cart_order")],
    "event": [
        name_set("""event event_type event_name action action_type interaction_type behavior behaviour
            behavior_type behaviour_type"""),
        VAGUE_EVENT_NAMES,
    ],
    "quantity": [name_set("quantity qty"), name_set("item_quantity product_quantity")],
}
ROLES = tuple(_USUAL)


def candidates(role: str, names: Sequence[str]) -> list[int]:
    """The places of the names that fit a role best."""
    plain = [plain_name(name) for name in names]
    found = ([at for at, name in enumerate(plain) if name in usual] for usual in _USUAL[role])
    return next(filter(None, found), [])


def count_roles(cells: Sequence[str], chosen: dict[str, str]) -> int:
    """How many roles a line would fill as a header. `chosen` gives the plain names that the user chose."""
    plain = set(map(plain_name, set(cells)))
    return sum(
        chosen.get(role) in plain or any(usual & plain for usual in _USUAL[role])
        for role in ROLES
        if role != "date"
    )
