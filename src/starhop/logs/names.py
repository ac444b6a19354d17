"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

ANALYTICS_SESSION = "ga_session_id"

Usual = Mapping[str, Sequence[frozenset[str]]]
"""Each role's plain names. A name in a later set counts only where no column has one from an earlier set."""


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

LOG_NAMES: Usual = {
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
ROLES = tuple(LOG_NAMES)


def _feed_names(*tiers: str) -> list[frozenset[str]]:
    """A Google Merchant feed may put `g:` before a name."""
    return [names | {f"g{name}" for name in names} for names in map(name_set, tiers)]


UNAVAILABILITY_NAMES = name_set("out_of_stock is_out_of_stock sold_out is_sold_out unavailable discontinued")
CATALOGUE_NAMES: Usual = {
    "id": [
        LOG_NAMES["item"][0] | name_set("id g:id variant_sku offer_id"),
        LOG_NAMES["item"][1] | name_set("variant_id code"),
        name_set("handle url_handle"),
    ],
    "title": _feed_names(
        "title product_title item_title",
        "name product_name item_name prod_name",
        "description product_description item_description",
        "product item",
    ),
    "category": _feed_names(
        "category product_category item_category category_name category_code",
        "product_type categories",
        "google_product_category",
        "type",
        "department aisle genre",
        "category_id",
    ),
    "brand": _feed_names("brand brand_name item_brand product_brand", "manufacturer", "vendor", "brand_id"),
    "price": _feed_names(
        "price",
        "unit_price variant_price item_price product_price current_price price_usd price_eur price_gbp",
        "regular_price list_price retail_price",
        "sale_price",
    ),
    "availability": [
        *_feed_names(
            "availability",
            "available is_available in_stock is_in_stock stock_status",
            """stock stock_count stock_level stock_quantity stock_qty inventory inventory_quantity
            variant_inventory_qty quantity qty""",
        ),
        UNAVAILABILITY_NAMES,
        name_set("active is_active status"),
    ],
    "group": _feed_names(
        "group group_id item_group_id", "parent parent_id parent_sku parent_asin", "handle url_handle"
    ),
}


def candidates(role: str, names: Sequence[str], usual: Usual = LOG_NAMES) -> list[int]:
    """The places of the names that fit a role best."""
    plain = [plain_name(name) for name in names]
    found = ([at for at, name in enumerate(plain) if name in tier] for tier in usual[role])
    return next(filter(None, found), [])


def count_roles(cells: Sequence[str], chosen: dict[str, str], usual: Usual) -> int:
    """How many roles a line would fill as a header. `chosen` gives the plain names that the user chose."""
    plain = set(map(plain_name, set(cells)))
    return sum(
        chosen.get(role) in plain or any(tier & plain for tier in usual[role])
        for role in usual
        if role != "date"
    )
