"""A simulated shop, for trying Starhop without a log."""

import csv
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate, product
from pathlib import Path
from urllib.parse import quote

from starhop.sessions import EVENTS

STYLES = ("Classic", "Compact", "Deluxe", "Nordic", "Retro", "Rustic", "Slim", "Urban")
AISLES = (
    ("Espresso Machine", "Coffee Grinder", "Milk Jug", "Espresso Cups", "Coffee Scale"),
    ("Teapot", "Tea Strainer", "Tea Caddy", "Kettle", "Honey Dipper"),
    ("Tent", "Sleeping Bag", "Camping Mat", "Camping Stove", "Head Torch"),
    ("Road Bike", "Bike Helmet", "Bike Lock", "Bike Lights", "Bike Pump"),
    ("Desk", "Office Chair", "Desk Lamp", "Monitor Stand", "Pen Holder"),
    ("Running Shoes", "Running Socks", "Running Jacket", "Sports Watch", "Water Bottle"),
    ("Flower Pot", "Watering Can", "Garden Gloves", "Trowel", "Pruning Shears"),
    ("Frying Pan", "Spatula", "Chef's Knife", "Chopping Board", "Apron"),
)
"""Within an aisle, visitors tend to move from each product to the next."""
AISLE_NAMES = ("Coffee", "Tea", "Camping", "Cycling", "Office", "Running", "Garden", "Cooking")

PLACEMENTS = """\
[home]
kind = "next"
k = 6
max_per_category = 3
fields = ["title", "price", "link", "image"]

[trending]
kind = "trending"
k = 6
fields = ["title", "price", "link", "image"]

[similar]
kind = "similar"
k = 6
fields = ["title", "price", "link", "image"]

[together]
kind = "together"
k = 3
fields = ["title", "price", "link", "image"]
"""

_OPENING = datetime(2026, 3, 1, tzinfo=UTC)
_DAYS = 28
_STYLE_TASTES = list(accumulate(1 / (place + 2) for place in range(len(STYLES))))
_AISLE_TASTES = list(accumulate(1 / (place + 3) for place in range(len(AISLES))))
_EVENT_WEIGHTS = (65, 23, 12)
_ACCESSORY_STEPS = {"cart": (1, 1, 1, 2), "purchase": (3, 3, 3, 4)}
_OUT_OF_STOCK_EVERY = 23


def write_shop(path: Path, sessions: int = 6000, seed: int = 0, events: bool = False) -> None:
    """Write four weeks of simulated clicks as CSV. With `events`, some are carts and purchases."""
    rng = random.Random(seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["session_id", "item_id", "timestamp", *(["event"] if events else [])])
        for session in range(sessions):
            time = _OPENING + timedelta(days=_DAYS * session / sessions)
            for item, *event in _buying_visit(rng) if events else zip(_visit(rng)):
                writer.writerow([f"visit-{session}", item, time.isoformat(timespec="seconds"), *event])
                time += timedelta(seconds=rng.randint(5, 120))


def write_shop_items(path: Path, links: bool = False) -> None:
    """Write the simulated shop's catalogue as CSV. The styles of one product make a group."""
    rng = random.Random(0)
    rows: list[list[str]] = []
    for category, aisle in zip(AISLE_NAMES, AISLES, strict=True):
        for (place, name), style in product(enumerate(aisle), STYLES):
            title, price = f"{style} {name}", f"{int(rng.uniform(120, 240) / (place + 1) ** 2)}.99"
            availability = "in stock" if (len(rows) + 1) % _OUT_OF_STOCK_EVERY else "out of stock"
            rows.append([title, title, category, style, price, availability, name])
    with path.open("w", newline="", encoding="utf-8") as file:
        header = ["id", "title", "category", "brand", "price", "availability", "group"]
        if links:  # Those of the demo's storefront.
            header += ["link", "image"]
            rows = [[*row, f"/shop?item={quote(row[0])}", f"/picture?of={quote(row[0])}"] for row in rows]
        csv.writer(file).writerows([header, *rows])


def _visit(rng: random.Random) -> Iterator[str]:
    """A visitor with a favourite style moves on through an aisle, compares styles, looks again or strays."""
    (favourite,) = rng.choices(STYLES, cum_weights=_STYLE_TASTES)
    (aisle,) = rng.choices(AISLES, cum_weights=_AISLE_TASTES)
    place = rng.choice([0, 0, 1, 2, 3, 4])
    seen = [f"{favourite} {aisle[place]}"]
    yield seen[0]
    while rng.random() < 0.78:
        (move,) = rng.choices(["on", "compare", "again", "stray"], [50, 22, 15, 13])
        if move == "on":
            place = (place + rng.choice([1, 1, 1, 2])) % len(aisle)
        elif move == "stray":
            aisle, place = rng.choice(AISLES), rng.randrange(len(aisle))
        style = rng.choice(STYLES) if move == "compare" or rng.random() < 0.2 else favourite
        seen.append(rng.choice(seen) if move == "again" else f"{style} {aisle[place]}")
        yield seen[-1]


def _buying_visit(rng: random.Random) -> Iterator[tuple[str, str]]:
    """Items with their events. A view mostly leads to another style, a cart or a purchase to accessories."""
    (style,) = rng.choices(STYLES, cum_weights=_STYLE_TASTES)
    (aisle,) = rng.choices(AISLES, cum_weights=_AISLE_TASTES)
    place = rng.choice([0, 0, 1, 2, 3, 4])
    while True:
        (event,) = rng.choices(EVENTS, _EVENT_WEIGHTS)
        yield f"{style} {aisle[place]}", event
        if rng.random() >= 0.78:
            return
        if rng.random() < 0.1:
            aisle, place = rng.choice(AISLES), rng.randrange(len(aisle))
        elif event in _ACCESSORY_STEPS:
            place = (place + rng.choice(_ACCESSORY_STEPS[event])) % len(aisle)
        else:
            (style,) = rng.choices(STYLES, cum_weights=_STYLE_TASTES)
