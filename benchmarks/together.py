"""`together` against best sellers and plain co-counts, on held-out baskets.

python benchmarks/together.py LOG CATALOGUE

Each line outside the 100 best sellers is a target once. It is asked for with one other line of its basket, as
on a product page, and with all the others, as in a cart.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable

import numpy as np
from periods import ids, last_quarter, page_share, sessions_of

import starhop

K, BEST_SELLERS, LONGEST_BASKET = 10, 100, 50


def counted_rivals(baskets: list[list[str]], items: list[str]) -> dict[str, Callable[[list[str]], list[str]]]:
    rows, pairs = {item: row for row, item in enumerate(items)}, np.zeros((len(items), len(items)), np.int32)
    for basket in baskets:
        own = list({rows[item] for item in basket if item in rows})
        pairs[np.ix_(own, own)] += 1

    def best(scores: np.ndarray, cart: list[str]) -> list[str]:
        order = (items[row] for row in np.argsort(-scores, kind="stable")[: K + len(cart)])
        return [item for item in order if item not in cart][:K]

    return {
        "best sellers": lambda cart: best(pairs.diagonal(), cart),
        "co-counts": lambda cart: best(pairs[[rows[item] for item in cart if item in rows]].sum(0), cart),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log")
    parser.add_argument("catalogue")
    arguments, rng = parser.parse_args(), random.Random(0)
    (training, test), feed = last_quarter(arguments.log), starhop.read_items(arguments.catalogue)
    model = starhop.train(training, "s-pop", items=feed, baselines=False, progress=False)
    earlier, on_sale = sessions_of(training), set(feed.ids)
    sales = Counter(item for basket in earlier for item in dict.fromkeys(basket) if item in on_sale)
    best = {item for item, _ in sales.most_common(BEST_SELLERS)}
    baskets = [sorted(set(basket) & on_sale) for basket in sessions_of(test)]
    carts = [
        (target, [item for item in basket if item != target])
        for basket in baskets
        if 1 < len(basket) <= LONGEST_BASKET
        for target in basket
        if target not in best
    ]
    pages = [(target, [rng.choice(cart)]) for target, cart in carts]
    ways = {"together": lambda cart: ids(model.together(cart, K)), **counted_rivals(earlier, feed.ids)}
    print(f"Recall@{K} on {len(carts):,} targets, and the most shown item on {len(sales):,} product pages")
    for name, way in ways.items():
        page, cart = (
            100 * np.mean([target in way(own) for target, own in asked]) for asked in (pages, carts)
        )
        lists = [way([item]) for item in sales]
        ending = f"most shown on {page_share(lists):.1f}%, empty on {100 * lists.count([]) / len(lists):.1f}%"
        print(f"{name}: product page {page:.2f}, cart {cart:.2f}, {ending}")


if __name__ == "__main__":
    main()
