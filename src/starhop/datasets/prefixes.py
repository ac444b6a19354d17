"""The papers' files hold each prefix apart from its session. This finds the sessions again."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from starhop.arrays import Ints
from starhop.sessions import Examples, Sessions
from starhop.support.jit import kernel

Item = TypeVar("Item")


def examples_of(prefixes: Sessions, targets: Ints) -> Examples:
    """Two adjacent examples share a session if the longer prefix is the shorter example."""
    sessions = _session_numbers(prefixes.clicks, prefixes.offsets, targets)
    return Examples(prefixes.clicks, prefixes.offsets[:-1], prefixes.offsets[1:], targets, sessions)


@kernel
def _session_numbers(clicks: Ints, offsets: Ints, targets: Ints) -> Ints:
    numbers, lengths = np.zeros(len(targets), np.int64), np.diff(offsets)
    for at in range(1, len(targets)):
        short, long = (at - 1, at) if lengths[at - 1] < lengths[at] else (at, at - 1)
        continues = lengths[long] == lengths[short] + 1 and clicks[offsets[long + 1] - 1] == targets[short]
        for place in range(lengths[short] if continues else 0):
            continues &= clicks[offsets[short] + place] == clicks[offsets[long] + place]
        numbers[at] = numbers[at - 1] + (not continues)
    return numbers


def whole_sessions(
    prefixes: Sequence[Sequence[Item]], targets: Sequence[Item]
) -> list[tuple[Item, ...]] | None:
    """Those that give exactly these examples, in the file's order. None if there are no such sessions."""
    examples = [(*prefix, target) for prefix, target in zip(prefixes, targets, strict=True)]
    places = range(len(examples))
    # A session's examples come longest first in SR-GNN's files, and in others last or shuffled.
    for order in places, places[::-1], sorted(places, key=lambda at: -len(examples[at])):
        if (firsts := _longest(examples, order)) is not None:
            return [examples[at] for at in sorted(firsts)]
    return None


def _longest(examples: Sequence[tuple[Item, ...]], order: Iterable[int]) -> list[int] | None:
    """The examples that no earlier one has as its prefix, if every prefix turns up."""
    awaited, found = Counter[tuple[Item, ...]](), []
    for at in order:
        example = examples[at]
        if awaited[example]:
            awaited[example] -= 1
        else:
            found.append(at)
        if len(example) > 2:
            awaited[example[:-1]] += 1
    return None if awaited.total() else found
