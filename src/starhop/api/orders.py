"""Orders that are given beside the clicks, as a model keeps them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from starhop.api.predecessor import Predecessor
from starhop.api.read import as_data
from starhop.arrays import under
from starhop.errors import LogError
from starhop.history.orders import Orders
from starhop.items import UNKNOWN, ItemIndex, ItemRows
from starhop.logs.dataset import Dataset
from starhop.logs.formats.table import listing
from starhop.store.contents import Contents


def read_orders(source: Any, like: dict[str, Any], threads: int | None, **columns: str) -> Dataset:
    """As a log whose sessions are orders. A large or a regular one is no robot's."""
    return as_data(source, like=like, threads=threads, robots="keep", **columns)


def new_orders(log: Dataset, items: ItemRows) -> Orders:
    """`items` are the model's."""
    orders = Orders.of_log(log)
    if (items.rows(orders.ids) == UNKNOWN).all():
        raise LogError(
            f"The orders have none of the clicked items. Their ids are such as {listing(orders.ids[:3])}, "
            f"and the log's such as {listing(items.ids_of(range(min(len(items), 3))))}. "
            "--orders-column item=NAME chooses another column."
        )
    return orders


def first_orders(
    source: Any, old: Predecessor | None, ids: Sequence[str], cutoff: int | None, threads: int | None
) -> tuple[Orders | None, dict[str, Any]]:
    """Those given, or else the old model's, and how they were read. None is from the `cutoff` on."""
    orders, reading = None, {}
    if source is None and old:
        orders, reading = old.orders(), old.manifest.orders_reading
    elif source is not None and source is not False:
        log = read_orders(source, {}, threads)
        orders, reading = new_orders(log, ItemIndex(ids)), log.reading
    if orders and cutoff is not None and orders.lines.times is not None:
        orders = orders.without(np.asarray(orders.lines.times[orders.lines.offsets[:-1]] >= cutoff))
    return orders, reading


def with_orders(contents: Contents, orders: Orders | None, reading: dict[str, Any] | None = None) -> Contents:
    """A model with these in place of any others. With none, it is as it was."""
    if orders is None:
        return contents
    changes = {"orders": len(orders.keys), "orders_reading": reading or contents.facts.orders_reading}
    arrays = {name: array for name, array in contents.arrays.items() if not name.startswith("orders.")}
    arrays |= under("orders", orders.arrays()) if len(orders.keys) else {}
    return replace(
        contents, facts=contents.facts.model_copy(update=changes), arrays=arrays, version=None, identity=None
    )
