"""Where each target stands in the list that a model would have served."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from starhop.arrays import Ints, Mask, slices
from starhop.evaluation.rest import LaterItems, RestHits
from starhop.inference.list_builder import ListBuilder
from starhop.inference.lists import Lists, Rules
from starhop.items import UNKNOWN
from starhop.sessions import Examples
from starhop.support.jit import kernel
from starhop.support.process_group import ProcessGroup
from starhop.support.progress import SILENT, Progress

MISS = 0
EXAMPLES_AT_ONCE = 256

Lister = Callable[[Sequence[slice], Sequence[Rules]], Iterable[list[Lists]]]
"""For each part of the examples in turn, gives its lists in each view."""


@dataclass(frozen=True)
class Ranking:
    """A model's results in one view."""

    examples: Examples
    ranks: Ints
    """For each example the target's rank, from 1, or `MISS` beyond the longest list."""
    best_ranks: Ints
    """For each item the best rank at which it was listed, or `MISS`."""
    listed: Ints
    """For each item the number of lists that held it."""
    groups: Ints | None = None
    """Each item's group, if the lists held one item of each."""
    rest: RestHits | None = None
    """If asked for, how the lists did on the rest of each session."""

    def take(self, order: Ints) -> "Ranking":
        rest = self.rest and self.rest.take(order)
        return replace(self, examples=self.examples.take(order), ranks=self.ranks[order], rest=rest)


def rank_examples(
    builder: ListBuilder,
    examples: Examples,
    k: int,
    repeats: bool,
    progress: Progress = SILENT,
    label: str = "Scoring",
    threads: int = 1,
    processes: ProcessGroup | None = None,
) -> Ranking:
    """Without `repeats`, this is the `new_items` view. Rows beyond the catalogue are unknown items."""
    if not repeats:
        examples = examples.take(~is_repeat(examples, builder.groups))
    (ranks,) = rank_views(
        builder, examples, k, [repeats], progress, label, threads=threads, processes=processes
    )
    return ranks


def rank_views(
    builder: ListBuilder,
    examples: Examples,
    k: int,
    repeats: Sequence[bool],
    progress: Progress,
    label: str,
    lister: Lister | None = None,
    threads: int = 1,
    rest: bool = False,
    processes: ProcessGroup | None = None,
) -> list[Ranking]:
    """A ranking for each of `repeats`, from one pass of the model over the examples, in their order.

    `lister` makes the lists in place of the builder. `rest` also scores them on each session's later items.
    """
    counted = [
        np.ones(len(examples), np.bool_) if one else ~is_repeat(examples, builder.groups) for one in repeats
    ]
    ranks = np.zeros((len(repeats), len(examples)), np.int32)
    best_ranks = np.zeros((len(repeats), builder.items), np.int32)
    listed = np.zeros((len(repeats), builder.items), np.int64)
    # One item more shows whether a tie runs past the end of the list.
    views = [Rules(k + 1, one) for one in repeats]
    later = [LaterItems(examples.take(own)) for own in counted if rest]
    hits = np.zeros((len(later), len(examples), k), np.uint16)
    parts = slices(len(examples), EXAMPLES_AT_ONCE)

    def lists_of(chosen: slice) -> list[Lists]:
        return builder.tops(examples.take(chosen).compact(), views)

    in_threads = partial(builder.map_batches, lists_of, threads=threads)
    made = lister(parts, views) if lister else (processes or ProcessGroup()).divided(in_threads, parts)
    with progress.task(label, len(examples)) as advance:
        for chosen, found in zip(parts, made, strict=True):
            for view, lists in enumerate(found):
                ranks[view, chosen] = target_ranks(lists, examples.targets[chosen], k)
                _tally(lists.items[counted[view][chosen], :k], best_ranks[view], listed[view])
                if rest:
                    hits[view, chosen] = later[view].hits(examples.take(chosen), lists, k)
            advance(len(found[0].items))
    return [
        Ranking(
            examples.take(own),
            ranks[view, own],
            best_ranks[view],
            listed[view],
            builder.groups,
            RestHits(hits[view, own], later[view].sizes) if rest else None,
        )
        for view, own in enumerate(counted)
    ]


def target_ranks(lists: Lists, targets: Ints, k: int) -> Ints:
    """A target ranks behind every item that has the same score."""
    found = lists.items == targets[:, None]
    scores = np.take_along_axis(lists.scores, found.argmax(1)[:, None], 1)
    ranks = (lists.scores >= scores).sum(1)
    return np.where(found.any(1) & (ranks <= k), ranks, MISS)


def is_repeat(examples: Examples, groups: Ints | None = None) -> Mask:
    """Whether each target is already in its prefix, or in the group of an item that is."""
    clicks, targets = examples.clicks, examples.targets
    if groups is not None:
        clicks, targets = group_keys(clicks, groups), group_keys(targets, groups)
    return _is_repeat(clicks, examples.starts, examples.ends, targets)


def group_keys(items: Ints, groups: Ints) -> Ints:
    """A number that the items of one group share. Rows beyond `groups` have none."""
    own = np.append(groups, UNKNOWN)[np.minimum(items, len(groups))]
    return np.where(own == UNKNOWN, items, -2 - own).astype(np.int32)


@kernel
def _is_repeat(clicks: Ints, starts: Ints, ends: Ints, targets: Ints) -> Mask:
    found = np.zeros(len(targets), np.bool_)
    for example in range(len(targets)):
        for at in range(starts[example], ends[example]):
            found[example] |= clicks[at] == targets[example]
    return found


@kernel
def _tally(lists: Ints, best_ranks: Ints, listed: Ints) -> None:
    for row in lists:
        for place, item in enumerate(row):
            if 0 <= item < len(listed):
                listed[item] += 1
                if best_ranks[item] == MISS or place < best_ranks[item]:
                    best_ranks[item] = place + 1
