"""A simulated shop, for trying Starhop without a log."""

import csv
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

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

_OPENING = datetime(2026, 3, 1, tzinfo=UTC)
_DAYS = 28
_STYLE_TASTES = list(accumulate(1 / (place + 2) for place in range(len(STYLES))))
_AISLE_TASTES = list(accumulate(1 / (place + 3) for place in range(len(AISLES))))


def write_shop(path: Path, sessions: int = 6000, seed: int = 0) -> None:
    """Write four weeks of simulated clicks as CSV."""
    rng = random.Random(seed)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["session_id", "item_id", "timestamp"])
        for session in range(sessions):
            time = _OPENING + timedelta(days=_DAYS * session / sessions)
            for product in _visit(rng):
                writer.writerow([f"visit-{session}", product, time.isoformat(timespec="seconds")])
                time += timedelta(seconds=rng.randint(5, 120))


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
