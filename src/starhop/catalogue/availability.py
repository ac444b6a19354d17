"""Availability as people write it."""

import re

from starhop.logs.names import name_set, plain_name
from starhop.logs.rows import NOTHING

_YES = name_set("""
    true t yes y on ✓ ✔ in_stock available active enabled publish published on_sale low_stock limited_stock
    limited_availability online_only available_for_order preorder presale backorder on_backorder made_to_order
    build_to_order
""")
WITHDRAWN = name_set(
    "draft archived inactive disabled deleted discontinued unpublished unlisted private hidden pending trash"
)
_NO = WITHDRAWN | name_set("""
    false f no n off none out_of_stock oos no_stock not_in_stock sold_out unavailable not_available
    temporarily_unavailable currently_unavailable coming_soon in_store_only reserved
""")
_FALSE, _TRUE = name_set("0 false f no n"), name_set("1 true t yes y")
WITHDRAWING = {
    name: words
    for names, words in {
        "status product_status post_status": WITHDRAWN | name_set("false no"),
        "visibility": WITHDRAWN | name_set("staging"),
        "published is_published active is_active enabled is_enabled visible is_visible": _FALSE | WITHDRAWN,
        "hidden is_hidden disabled is_disabled deleted is_deleted archived draft discontinued": _TRUE,
    }.items()
    for name in name_set(names)
}
"""The values with which a column of any catalogue takes an item off sale, whatever its stock."""
_COUNT = re.compile(r"([-\u2212]?)[>+]? ?(\d[\d.,' \xa0\u202f]*)\+? ?(?:in stock|left|units?|pcs)?")
_SCHEMA = re.compile(r"^https?://schema\.org/")


def says_available(text: str) -> bool | None:
    """Whether a word or a count of stock says that an item can be ordered. None if it is neither."""
    text = text.lower()
    if count := _COUNT.fullmatch(text):
        return not count[1] and any(digit.isdecimal() and int(digit) for digit in count[2])
    word = plain_name(_SCHEMA.sub("", text))
    return True if word in _YES else False if word in _NO else None


def says_nothing(text: str) -> bool:
    return text.lower() in NOTHING and says_available(text) is None
