"""The usual names of a catalogue's columns."""

from starhop.logs.affixes import names_an_id
from starhop.logs.names import LOG_NAMES, Usual, name_set, plain_name, words_of


def _feed_names(*tiers: str) -> list[frozenset[str]]:
    """A Google Merchant feed may put `g:` before a name."""
    return [names | {f"g{name}" for name in names} for names in map(name_set, tiers)]


_PARENTS = "parent parent_id parent_sku parent_asin"
PARENT_NAMES = name_set(_PARENTS)
SALE_NAMES = ("sale_price", "special_price", "discount_price", "discounted_price", "offer_price")
SALE_STARTS = ("sale_start", "sale_start_date", "sale_from", "sale_price_start", "special_from_date")
SALE_ENDS = ("sale_end", "sale_end_date", "sale_to", "sale_price_end", "special_to_date")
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
        "categories",
        "product_type",
        "google_product_category",
        "type",
        "department aisle genre genres",
        "category_id",
    ),
    "brand": _feed_names("brand brand_name item_brand product_brand", "manufacturer", "vendor", "brand_id"),
    "price": _feed_names(
        "price",
        "unit_price variant_price item_price product_price current_price price_usd price_eur price_gbp",
        "regular_price list_price retail_price",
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
    "group": _feed_names("group group_id item_group_id", _PARENTS, "handle url_handle"),
}


_KEY_WORDS = name_set("""
    id sku code handle slug url link ean gtin barcode upc isbn asin ref reference mpn number no key title name
""")
_WORDS = {
    "title": name_set("title name headline"),
    "category": name_set("category categories genre genres"),
    "brand": name_set("brand manufacturer"),
    "price": name_set("price"),
    "availability": name_set("stock inventory availability available instock qty quantity"),
}
_OF_SOMETHING_ELSE = {
    "title": name_set(
        "seo meta option attribute file image brand category vendor supplier author type group"
    ),
    "price": name_set("""cost wholesale compare msrp rrp old was purchase shipping min max per range
        bucket band currency date from to type starts ends display show"""),
    "availability": name_set("""low min minimum max maximum date from to code id location threshold tracker
        policy manage management out not no pack unit keeping sold size sizes"""),
}
_OF_THE_ITEM = name_set("product item article movie book song track video game listing display full")


def looks_like(role: str, name: str) -> bool:
    """Whether a name that is not a usual one has a role's word in it, as `price_gross` does."""
    words = words_of(name)
    if role == "id":
        return names_an_id("item", name)
    if role == "title" and "name" in words and _OF_THE_ITEM.isdisjoint(words):
        return False
    is_other = not _OF_SOMETHING_ELSE.get(role, frozenset()).isdisjoint(words)
    return role in _WORDS and not _WORDS[role].isdisjoint(words) and not is_other


def is_group_name(name: str) -> bool:
    return any(plain_name(name) in tier for tier in CATALOGUE_NAMES["group"])


def is_key_name(name: str) -> bool:
    """Whether a log might know items by such a column."""
    return not _KEY_WORDS.isdisjoint(words_of(name))
