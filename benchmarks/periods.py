"""Parts of a log, and a model's score on them."""

from collections import Counter
from dataclasses import replace

import numpy as np

import starhop
from starhop.api.evaluate import unseen_examples
from starhop.api.model import runtime_of
from starhop.evaluation.metrics import gains
from starhop.evaluation.ranks import Ranking, rank_examples
from starhop.logs.log import Log
from starhop.sessions import DAY


def weeks_before_end(log: Log, weeks: int) -> int:
    """The first session of the log's last weeks."""
    times = log.sessions.times
    return int(np.searchsorted(times[log.sessions.offsets[:-1]], times.max() + 1 - weeks * 7 * DAY))


def part(log: Log, first: int, end: int) -> Log:
    return replace(log, sessions=log.sessions.between(first, end), session_ids=log.session_ids[first:end])


def ranking(model: starhop.Model, log: Log, most: int | None = None) -> Ranking:
    """In the `new_items` view, on all of the log's unseen examples or on some that are spread evenly."""
    examples = unseen_examples(runtime_of(model), log)
    return rank_examples(
        runtime_of(model).builder,
        examples.take(slice(None, None, len(examples) // most + 1 if most else 1)),
        20,
        False,
    )


def recall(ranks: np.ndarray) -> float:
    return float(gains(ranks, 20)["recall"].mean())


def sessions_of(log: Log) -> list[list[str]]:
    return [[log.items.ids[row] for row in log.sessions[at]] for at in range(len(log.sessions))]


def page_share(lists: list[list[str]]) -> float:
    """The percentage of the lists that hold the most shown item."""
    return 100 * max(Counter(item for one in lists for item in one).values()) / len(lists)


def last_quarter(path: str) -> tuple[Log, Log]:
    """The last 13 weeks of a log: 11 to train on, and 2 to score."""
    log = starhop.read_log(path)
    first, cut = weeks_before_end(log, 13), weeks_before_end(log, 2)
    return part(log, first, cut), part(log, cut, len(log.sessions))


def ids(result: starhop.Recommendation) -> list[str]:
    return [item.id for item in result.items]
