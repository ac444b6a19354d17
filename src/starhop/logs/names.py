"""The usual names of columns."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import lru_cache

ANALYTICS_SESSION = "ga_session_id"
_UNIT = re.compile(r"(?<=.)(:(token|float)(_seq)?|\([^()]*\))\s*$")

Usual = Mapping[str, Sequence[frozenset[str]]]
"""Each role's plain names. A name in a later set counts only where no column has one from an earlier set."""


def plain_name(name: str) -> str:
    """A name without its case and punctuation, a unit in brackets, or a RecBole type."""
    name = unicodedata.normalize("NFKC", name[:200]).casefold()
    return _letters(_UNIT.sub("", name)) or name


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:200].casefold()))


def leaf(name: str) -> str:
    """The key that a name such as `properties.sku` or `g:id` ends in. An entry of a list has none."""
    return name if re.search(r"\.\d+\.|\(", name) else name.rpartition(".")[2].removeprefix("g:") or name


def words_of(name: str) -> list[str]:
    """`unixReviewTime` and `unix_review_time` have the same three."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", _UNIT.sub("", name[:200]))
    return re.findall(r"[^\W_]+", spaced.casefold())


def find_name(wanted: str, names: Sequence[str]) -> int | None:
    """The place of a vendor's name. A column may add a unit, a type or an object's name to it."""
    spellings, letters = [_spellings(name) for name in names], _letters(wanted)
    return next((at for kind in range(3) for at, own in enumerate(spellings) if own[kind] == letters), None)


@lru_cache(4096)
def _spellings(name: str) -> tuple[str, str, str]:
    return _letters(name), plain_name(name), plain_name(leaf(name))


def has_marks(marks: Sequence[str], names: Sequence[str]) -> bool:
    """Whether a header has every name of one of the marks, each a list with commas."""
    present = {spelling for name in names for spelling in _spellings(name)}
    return any(present.issuperset(map(_letters, mark.split(","))) for mark in marks)


def numbered(name: str) -> tuple[str, int] | None:
    """`item_2` is the second of the columns named `item`."""
    match = re.fullmatch(r"(\D*?)[\W_]*(\d{1,4})\]?(\D*)", name[:200])
    return (match[1] + match[3], int(match[2])) if match else None


def name_set(names: str) -> frozenset[str]:
    return frozenset(map(plain_name, names.split()))


DEVICE_NAMES = name_set(
    "visitor_id visitor client_id anonymous_id cookie_id device_id full_visitor_id domain_userid"
)
BASKET_NAMES = name_set("order_id order_number order_no basket_id basket transaction_id cart_id receipt_id")
INVOICE_NAMES = name_set("invoice_no invoice invoice_id invoice_number")
VAGUE_EVENT_NAMES = name_set("type")
_DATES = name_set("date event_date session_date day")

LOG_NAMES: Usual = {
    "session": [
        name_set("""session_id session user_session user_session_id session_key session_uuid sess_id visit_id
            ga_session_id domain_sessionid""")
        | INVOICE_NAMES,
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

HISTORY_NAMES = name_set("""history hist item_history click_history history_items history_item_id
    history_item_ids hist_item_id hist_items prev_items previous_items past_items prefix item_id_list item_seq
    item_sequence input_items""")
TARGET_NAMES = name_set("target target_item target_item_id target_id next next_item next_item_id")
_SEQUENCE_NAMES = name_set("sequence seq clicks clickstream path steps pages views basket content_ids")
_LIST_ENDING = re.compile(r"(s?(list|seq|sequence|array)|s)$")


def list_role(name: str) -> str | None:
    """The role of which a column such as `items` or `timestamp_list` would hold several values."""
    plain = plain_name(leaf(name))
    if plain in HISTORY_NAMES or plain in _SEQUENCE_NAMES:
        return "item"
    one = _LIST_ENDING.sub("", plain)
    roles = (role for role in ("item", "time", "event") if any(one in tier for tier in LOG_NAMES[role]))
    return next(roles, None) if one != plain else None


def is_order_name(name: str) -> bool:
    return plain_name(name) in BASKET_NAMES | INVOICE_NAMES


def is_list_name(name: str) -> bool:
    return list_role(name) == "item"


def candidates(role: str, names: Sequence[str], usual: Usual = LOG_NAMES) -> list[int]:
    """The places of the names that fit a role best."""
    plain = [plain_name(name) for name in names]
    found = ([at for at, name in enumerate(plain) if name in tier] for tier in usual[role])
    return next(filter(None, found), [])


def count_roles(cells: Sequence[str], chosen: dict[str, str], usual: Usual) -> int:
    """How many roles a line would fill as a header. `chosen` gives the plain names that the user chose."""
    # No usual name ends in a digit, and most lines that are asked about are data.
    plain = {plain_name(cell) for cell in set(cells) if chosen or not cell[-1:].isdecimal()}
    return sum(
        chosen.get(role) in plain or not all(map(plain.isdisjoint, usual[role]))
        for role in usual
        if role != "date"
    )
