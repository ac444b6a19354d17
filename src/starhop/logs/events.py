"""Which types of event show interest in an item, and how much. Imports no DuckDB."""

import numpy as np

from starhop.arrays import Ints
from starhop.errors import LogError
from starhop.logs import log_account as reasons
from starhop.logs.findings import Findings
from starhop.logs.formats.table import excerpt, listing
from starhop.logs.names import VAGUE_EVENT_NAMES, name_set, plain_name
from starhop.logs.options import Options
from starhop.logs.rows import Labels
from starhop.sessions import EVENTS
from starhop.support.spill import gather

RARE_PERCENT = 1
"""Up to this share of the rows, event types that are not known are dropped and not refused."""

_VIEWS = name_set("""
    view views viewed view_item item_view item_viewed product_view product_viewed view_product viewed_product
    view_content page_view page_viewed pv detail detail_view detail_page_view product_detail read play watch
    click clicks clicked item_click list_click product_click product_clicked select_item
""")
_CARTS = name_set("""
    cart carts add add_to_cart added_to_cart cart_add add_cart add_to_basket add_to_bag product_added
    product_added_to_cart add_to_wishlist wishlist product_added_to_wishlist fav favorite favourite
    favorites favourites add_to_favorites add_to_favourites wishlist_product_added_to_cart
""")
_PURCHASES = name_set("""
    purchase purchases purchased purchase_complete buy bought order orders ordered order_completed
    ordered_product product_purchased transaction conversion
""")
_INTEREST = {
    name: EVENTS.index(event)
    for event, names in {"view": _VIEWS, "cart": _CARTS, "purchase": _PURCHASES}.items()
    for name in names
}
_NOT_INTEREST = {
    reasons.IMPRESSION: name_set("""impression impressions view_item_list list_view list_impression
        item_impression product_impression product_list_viewed product_list_filtered view_search_results"""),
    reasons.PROMOTION: name_set("""promotion view_promotion select_promotion promo_view promo_click
        promotion_viewed promotion_clicked"""),
    reasons.CHECKOUT: name_set("""checkout begin_checkout checkout_start checkout_started initiate_checkout
        checkout_step checkout_progress checkout_option set_checkout_option checkout_step_viewed
        checkout_step_completed add_shipping_info add_payment_info payment_info_entered view_cart
        cart_viewed order_updated"""),
    reasons.REMOVAL: name_set("""remove remove_from_cart removed_from_cart cart_remove remove_cart
        remove_from_basket remove_from_wishlist product_removed product_removed_from_cart delete refund
        order_refunded return cancel order_cancelled product_removed_from_wishlist dislike"""),
    reasons.SHARE: name_set("product_shared cart_shared product_reviewed"),
}
_REASONS = {name: reason for reason, names in _NOT_INTEREST.items() for name in names}
REMOVALS = _NOT_INTEREST[reasons.REMOVAL]


def event_number(name: str) -> int | None:
    """The place in `EVENTS` of an event type, or None if the name is no known sign of interest."""
    return _INTEREST.get(plain_name(name))


def is_known_event(name: str) -> bool:
    return plain_name(name) in _INTEREST or plain_name(name) in _REASONS


def event_numbers(events: Labels) -> Ints | None:
    """The type of each row, or None if all are views. A type that is not known counts as a view."""
    numbers = gather(np.array([event_number(name) or 0 for name in events.names], np.int8), events.codes)
    return numbers if numbers.any() else None


def unwanted_events(counts: dict[str, int], options: Options, findings: Findings) -> dict[str, str]:
    """The reason to drop each of the event types that is not kept. `counts` has the rows of each."""
    column = findings.reading.columns["event"]
    chosen = findings.reading.events = options.events or options.like.events
    plain = {name: plain_name(name) for name in sorted(counts) if name}
    unknown = [name for name in plain if not is_known_event(name)]
    vague = plain_name(column) in VAGUE_EVENT_NAMES and "event" not in options.named_columns
    if not plain or (vague and not chosen and len(unknown) == len(plain)):
        findings.notes.append(f"The column {column} holds no event types, so it was not used.")
        del findings.reading.columns["event"]
        return {}
    # A log that is read like an earlier one may be one small day.
    rare = max(RARE_PERCENT * sum(counts.values()) // 100, 1 if "event" in options.like.columns else 0)
    if unknown and not chosen and sum(map(counts.__getitem__, unknown)) <= rare:
        findings.notes.append(
            f"Rows with a rare event type that is not known were dropped: {listing(unknown)}. "
            "--events names the types to keep."
        )
    elif unknown and not chosen:
        example = [*(name for name in plain if plain[name] in _INTEREST), excerpt(unknown[0], 60)]
        raise LogError(
            f"The column {column} has event types that are not known: {listing(unknown)}. "
            f"Name all those that show interest in an item, as in --events {','.join(example)}"
            " (the rest are dropped), or give --event none to keep every row."
        )
    if absent := [name for name in options.events or [] if plain_name(name) not in plain.values()]:
        findings.notes.append(f"No row has the event type {listing(absent)}. There are: {listing([*plain])}.")
    kept = set(map(plain_name, chosen)) if chosen else set(_INTEREST)
    other = reasons.OTHER_EVENT if chosen else reasons.UNKNOWN_EVENT
    unwanted = {name: _REASONS.get(one, other) for name, one in plain.items() if one not in kept}
    return {"": reasons.EMPTY_EVENT} | unwanted
