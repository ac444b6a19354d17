"""`rank` on category pages, against their order by popularity, and its cost against a plain request.

python benchmarks/rank.py MODEL LOG

MODEL was trained with a catalogue and a holdout. For each held-out click, the page has the target and the
most popular other items of its category, up to 200 in all, in the order of popularity.
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from periods import ids, sessions_of

import starhop
from starhop.api.model import runtime_of

PAGE, EXAMPLES = 200, 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("log")
    arguments = parser.parse_args()
    model = starhop.load(arguments.model)
    log, runtime = starhop.read_log(arguments.log, like=model.facts.reading), runtime_of(model)
    popular = ids(model.popular(len(runtime.items)))
    places, categories, pages = {item: at for at, item in enumerate(popular)}, {}, defaultdict(list)
    for item in popular:
        categories[item] = model.fields(item, ["category"])["category"]
        pages[categories[item]].append(item)
    sessions = sessions_of(log)
    examples = [
        (own[:at], target, sorted(dict.fromkeys([target, *pages[category]][:PAGE]), key=places.get))
        for own in (sessions[number] for number in runtime.boundary.unseen(log))
        for at, target in enumerate(own)
        if at and (category := categories.get(target))
    ]
    examples = examples[:: len(examples) // EXAMPLES + 1]
    ways = {
        "popularity": lambda clicks, page: page,
        "rank": lambda clicks, page: ids(model.rank(clicks, page)),
        "rank with repeats": lambda clicks, page: ids(model.rank(clicks, page, repeats=True)),
    }
    is_new = np.array([target not in clicks for clicks, target, _ in examples])
    print(f"{len(examples):,} pages of {np.mean([len(page) for *_, page in examples]):.0f} ids on average")
    for name, way in ways.items():
        gains = np.array([100 / (1 + way(clicks, page).index(target)) for clicks, target, page in examples])
        print(f"{name}: MRR {gains[is_new].mean():.2f} on new items, {gains.mean():.2f} on all targets")
    seconds, full = np.zeros(2), [one for one in examples if len(one[2]) >= PAGE - 1]
    for clicks, _, page in full:
        started = time.perf_counter()
        model.recommend(clicks)
        between = time.perf_counter()
        model.rank(clicks, page)
        seconds += between - started, time.perf_counter() - between
    plain, ranked = 1000 * seconds / len(full)
    print(f"A full page takes {ranked:.2f} ms, and a plain request {plain:.2f}: ratio {ranked / plain:.2f}")


if __name__ == "__main__":
    main()
