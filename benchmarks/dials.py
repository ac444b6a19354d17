"""What `diversity` and `novelty` give, and what they cost in recall, on held-out baskets.

python benchmarks/dials.py LOG CATALOGUE [--save MODEL]
"""

import argparse
import random

import numpy as np
from periods import ids, last_quarter, page_share, sessions_of

import starhop
from starhop.api.model import runtime_of

K, EXAMPLES, PAGES = 10, 10_000, 1000
SETTINGS = [{}, *({dial: value} for dial in ("diversity", "novelty") for value in (0.1, 0.3, 0.6, 1))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("log")
    parser.add_argument("catalogue")
    parser.add_argument("--save")
    arguments, rng = parser.parse_args(), random.Random(0)
    training, test = last_quarter(arguments.log)
    model = starhop.train(training, items=arguments.catalogue, threads=1, progress=False)
    if arguments.save:
        model.save(arguments.save)
    runtime = runtime_of(model)
    examples = [
        (own[:at], own[at])
        for own in sessions_of(test)
        for at in range(1, min(len(own), 50))
        if own[at] not in own[:at]
    ]
    prefixes, targets = zip(*rng.sample(examples, EXAMPLES), strict=True)
    pages = [[item] for item in rng.sample(runtime.contents.ids, PAGES)]

    def likeness(listed: list[str]) -> float:
        """Of each item to the likest one above it."""
        return float(np.tril(runtime.item_facts.likeness(runtime.items.rows(listed)), -1).max(1)[1:].mean())

    for rules in SETTINGS:
        lists = map(ids, model.recommend_many(prefixes, K, **rules))
        recall = 100 * np.mean([target in listed for target, listed in zip(targets, lists, strict=True)])
        shown = [*map(ids, model.recommend_many(pages, K, **rules))]
        print(
            f"{rules or 'Plain'}: Recall@{K} {recall:.2f}. On product pages: likeness "
            f"{np.mean([*map(likeness, shown)]):.2f}, the most shown item on {page_share(shown):.1f}%",
            flush=True,
        )


if __name__ == "__main__":
    main()
