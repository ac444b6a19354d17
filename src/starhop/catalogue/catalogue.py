"""A catalogue, lined up with a model's items."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from starhop.arrays import Array, Floats, Ints, offsets_of, spans, under, within
from starhop.catalogue.attributes import codes_of, describe
from starhop.catalogue.feed import Products
from starhop.catalogue.neighbours import Likeness, find_likeness
from starhop.errors import LogError
from starhop.inference.lists import NO_ITEM
from starhop.items import UNKNOWN, Attributes, ItemIndex
from starhop.logs.formats.table import listing
from starhop.models.base import Arrays
from starhop.store.contents import CATALOGUE, Contents

SMALLEST_COVERAGE = 1.0
"""Percent. A catalogue below it is taken for one with other ids than the log's."""


class Shelf:
    """Rows are the trained items, and then the catalogue's others: the newcomers."""

    def __init__(self, arrays: Arrays) -> None:
        self.products = stored_products(arrays)
        self.places: Ints = arrays["places"]
        """Of each row in the catalogue, or `UNKNOWN`."""
        self.attributes = Attributes(**within(arrays, "attributes"))
        self.likeness = Likeness(**within(arrays, "likeness"))
        self.trained = len(self.places) - len(self.likeness.items)
        self.newcomers = [self.products.ids[place] for place in self.places[self.trained :].tolist()]
        self.stand_ins = np.concatenate([np.arange(self.trained, dtype=np.int32), self.likeness.items[:, 0]])
        """The trained item that a click on each row is read as, or `NO_ITEM`."""
        self.unavailable = ~np.append(self.products.available, False)[self.places]
        """Items that are missing from the catalogue too."""
        self.categories, self.brands = (
            codes_of(self.products.categories)[0],
            codes_of(self.products.brands)[0],
        )

    def title(self, row: int) -> str | None:
        return None if self.places[row] == UNKNOWN else self.products.titles[self.places[row]] or None


def stored_products(arrays: Arrays) -> Products:
    table = json.loads(arrays["table"].tobytes())
    return Products(
        **table, prices=arrays["prices"], available=arrays["available"], stated=arrays.get("stated")
    )


def stocked(contents: Contents, products: Products | None) -> Contents:
    """A model with this catalogue in place of any other."""
    if products is None:
        return contents
    shelf = _arrays(products, contents.ids, contents.arrays["catalogue.clicks"])
    facts = contents.facts.model_copy(
        update={"catalogue_reading": products.reading, "catalogue_dropped": False}
    )
    learned = {name: array for name, array in contents.arrays.items() if not name.startswith(f"{CATALOGUE}.")}
    return replace(contents, facts=facts, arrays=learned | under(CATALOGUE, shelf), version=None)


def _arrays(products: Products, ids: Sequence[str], clicks: Ints) -> dict[str, Array]:
    own = ItemIndex(products.ids).rows(ids)
    places = np.concatenate([own, np.setdiff1d(np.arange(len(products), dtype=np.int32), own)])
    attributes = describe(products, places)
    likeness = find_likeness(attributes, clicks)
    # The newcomers that are like nothing come last, where they count as unknown clicks.
    new = np.argsort(likeness.items[:, 0] == NO_ITEM, kind="stable")
    order = np.concatenate([np.arange(len(ids)), len(ids) + new])
    lengths = np.diff(attributes.offsets)[order]
    at = spans(attributes.offsets[order], lengths)
    terms = offsets_of(lengths), attributes.terms[at], attributes.weights[at]
    numbers = {"prices": products.prices, "available": products.available, "stated": products.stated}
    table = {
        one.name: getattr(products, one.name)
        for one in fields(products)
        if one.name not in {*numbers, "notes"}
    }
    return {
        "table": np.frombuffer(json.dumps(table).encode(), np.uint8),
        **{name: values for name, values in numbers.items() if values is not None},
        "places": places[order],
        **under(
            "attributes", Attributes(attributes.codes[order], attributes.prices[order], *terms)._asdict()
        ),
        **under("likeness", Likeness(likeness.items[new], likeness.cosines[new])._asdict()),
    }


def coverage(products: Products, ids: Sequence[str], lately: Floats, available: bool = False) -> float:
    """The percentage of recent clicks that went to items in the catalogue, or to its available ones."""
    counted = np.append(products.available | (not available), False)[ItemIndex(products.ids).rows(ids)]
    return float(100 * lately[counted].sum() / lately.sum())


def fits(products: Products, contents: Contents) -> bool:
    return coverage(products, contents.ids, contents.arrays["catalogue.lately"]) >= SMALLEST_COVERAGE


def require_fit(products: Products, ids: Sequence[str], lately: Floats) -> None:
    """Refuse a catalogue with which the model could list next to nothing."""
    if coverage(products, ids, lately) < SMALLEST_COVERAGE:
        clicked = [ids[row] for row in np.argsort(-lately)[:3]]
        raise LogError(
            f"The catalogue has almost none of the clicked items. Its ids are such as "
            f"{listing(products.ids[:3])}, and the log's such as {listing(clicked)}. "
            "--items-column id=NAME chooses another column."
        )
    if not products.available.any():
        raise LogError(
            "The catalogue has no available item, so every list would be empty. "
            "If the shop does not track its stock, give --items-column availability=none."
        )
