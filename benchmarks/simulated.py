"""Write a simulated click log of any size as Parquet.

Usage: python benchmarks/simulated.py FILE.parquet [--clicks 10000000] [--items 100000] [--seed 0]

Items come in clusters of 50, whose popularity has a long tail. A session of five clicks on average walks
through one cluster, at times going back to an item or straying. Rows are in time order, but for the seams
between pieces, and ids are text.
"""

import argparse
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

CLUSTER, MEAN_LENGTH, DAYS = 50, 5, 180
MOVES = {"walk": 0.55, "popular": 0.22, "again": 0.15, "stray": 0.08}
PIECE = 2_000_000
OPENING = np.datetime64("2026-01-01", "ms")
SCHEMA = pa.schema({"session_id": pa.string(), "item_id": pa.string(), "timestamp": pa.timestamp("ms")})


def write_log(path: Path | str, clicks: int, items: int, seed: int = 0) -> None:
    """Every item is clicked, provided that there are at least three clicks for each."""
    rng = np.random.default_rng(seed)
    tour = _tour(rng, items)[: clicks // 3]
    names = _text("sku-", rng.permutation(items))
    with pq.ParquetWriter(path, SCHEMA) as writer:
        for first in range(0, clicks, PIECE):
            end = min(first + PIECE, clicks)
            owners, starts = _sessions(rng, end - first)
            clicked = _clicks(rng, owners, starts, items)
            _plant(rng, clicked, owners, tour[len(tour) * first // clicks : len(tour) * end // clicks])
            pauses = np.cumsum(rng.integers(2_000, 120_000, len(owners)))
            times = ((first + starts) * (DAYS * 86_400_000 / clicks)).astype(np.int64)[owners]
            times += pauses - pauses[starts][owners]
            order = np.argsort(times, kind="stable")
            # An odd factor gives each session an id of its own, which says nothing of its age.
            sessions = _text("s", (first + starts).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
            columns = [sessions.take(owners[order]), names.take(clicked[order]), OPENING + times[order]]
            writer.write_table(pa.table(columns, schema=SCHEMA), row_group_size=250_000)


def write_catalogue(path: Path | str, items: int, seed: int = 0) -> None:
    """As CSV. It has every id of a log with so many items or fewer. Words and brands have a long tail."""
    rng = np.random.default_rng(seed)
    syllables = [
        first + second for first in "bcdfghklmnprstvw" for second in ("a", "e", "i", "o", "u", "an", "er")
    ]
    words = np.array(["".join(rng.choice(syllables, rng.integers(2, 5))) for _ in range(20_000)], object)

    def drawn(most: int, *shape: int) -> np.ndarray:
        return words[(most ** rng.random((items, *shape))).astype(int) - 1]

    columns = {
        "id": _text("sku-", np.arange(items)),
        "title": [" ".join(one).title() for one in drawn(len(words), 5)],
        "category": drawn(20) + " > " + drawn(100),
        "brand": drawn(2000),
        "price": np.exp(rng.normal(3, 1, items)).round(2),
        "stock": rng.integers(20, size=items),
        "colour": drawn(30),
        "link": _text("https://shop.example/products/", np.arange(items)),
    }
    pyarrow.csv.write_csv(pa.table(columns), path)


def _sessions(rng, clicks: int) -> tuple[np.ndarray, np.ndarray]:
    """The session of each click, and the first click of each session."""
    is_first = rng.random(clicks) < 1 / MEAN_LENGTH
    is_first[0] = True
    return np.cumsum(is_first) - 1, np.flatnonzero(is_first)


def _clicks(rng, owners: np.ndarray, starts: np.ndarray, items: int) -> np.ndarray:
    size, firsts = len(owners), starts[owners]
    walk, popular, again, stray = rng.choice(len(MOVES), size, p=[*MOVES.values()]) == np.c_[: len(MOVES)]
    steps = np.cumsum(rng.geometric(0.5, size) * walk)
    places = np.where(popular, _places(rng, size), _places(rng, len(starts))[owners] + steps - steps[firsts])
    clusters = np.where(stray, _clusters(rng, size, items), _clusters(rng, len(starts), items)[owners])
    clicked = (clusters * CLUSTER + places % CLUSTER) % items
    earlier = firsts + (rng.random(size) * (np.arange(size) - firsts)).astype(np.int64)
    return np.where(again, clicked[earlier], clicked)


def _clusters(rng, size: int, items: int) -> np.ndarray:
    """Cluster `c` is drawn in proportion to about `1 / (c + 5)`."""
    clusters = -(-items // CLUSTER)
    return (5 * ((clusters + 5) / 5) ** rng.random(size) - 5).astype(np.int64)


def _places(rng, size: int) -> np.ndarray:
    return (CLUSTER * rng.random(size) ** 2.5).astype(np.int64)


def _tour(rng, items: int) -> np.ndarray:
    """Every item once, cluster by cluster."""
    tour = (rng.permutation(-(-items // CLUSTER))[:, None] * CLUSTER + np.arange(CLUSTER)).ravel()
    return tour[tour < items]


def _plant(rng, clicked: np.ndarray, owners: np.ndarray, tour: np.ndarray) -> None:
    """Let random sessions follow a stretch of the tour."""
    turns = rng.permutation(owners[-1] + 1)[owners]
    last_turn = np.searchsorted(np.cumsum(np.bincount(turns)), len(tour))
    clicked[np.flatnonzero(turns <= last_turn)[: len(tour)]] = tour


def _text(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--clicks", type=int, default=10_000_000)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    write_log(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
