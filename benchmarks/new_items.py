"""How well items with no training click are recommended through the catalogue, and what the others lose.

python benchmarks/new_items.py LOG CATALOGUE [--weeks 4]

A random tenth of the catalogue is taken out of the training sessions, and the log's last weeks are scored.
"""

import argparse
from dataclasses import replace

import numpy as np
from periods import part, ranking, recall, weeks_before_end

import starhop
from starhop.api.model import runtime_of
from starhop.logs.log import Log


def without(log: Log, ids: list[str]) -> Log:
    kept = ~np.isin(log.sessions.clicks, log.items.rows(ids))
    return replace(
        log,
        sessions=log.sessions.keep(kept),
        session_ids=log.session_ids[log.sessions.marked_lengths(kept) > 0],
    )


def recalls(
    model: starhop.Model, test: Log, hidden: list[str], most: int | None = None
) -> tuple[float, float]:
    """On the hidden targets, and on all the others."""
    found = ranking(model, test, most)
    later = test.sessions.take(runtime_of(model).boundary.unseen(test))
    is_hidden = np.isin(later.clicks[found.examples.ends], test.items.rows(hidden))
    return recall(found.ranks[is_hidden]), recall(found.ranks[~is_hidden])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log")
    parser.add_argument("catalogue")
    parser.add_argument("--weeks", type=int, default=4)
    arguments = parser.parse_args()
    log, feed = starhop.read_log(arguments.log), starhop.read_items(arguments.catalogue)
    hidden = np.random.default_rng(0).choice(feed.ids, len(feed) // 10, replace=False).tolist()
    cut = weeks_before_end(log, arguments.weeks)
    training, test = without(part(log, 0, cut), hidden), part(log, cut, len(log.sessions))
    plain = starhop.train(training, threads=1, progress=False)
    print(f"A random list: {100 * 20 / len(feed):.2f}")
    for name, model in {
        "No catalogue": plain,
        "The catalogue added afterwards": starhop.update(plain, items=feed),
        "Trained with the catalogue": starhop.train(training, items=feed, threads=1, progress=False),
    }.items():
        print(
            "{}: hidden items {:.2f}, the others {:.2f}".format(name, *recalls(model, test, hidden)),
            flush=True,
        )


if __name__ == "__main__":
    main()
