"""Replays a log in time order, and makes each list from the clicks before it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.evaluation.ranks import Lister
from starhop.inference.lists import Lists, Rules
from starhop.live.counts import LiveCounts
from starhop.live.features import Moments, Numbering
from starhop.live.stage import LiveStage, frozen_views
from starhop.live.stream import Stream
from starhop.sessions import Examples, Prefixes, Sessions


@dataclass(frozen=True)
class Replay:
    """Examples in the order in which their lists are made, and the clicks that go on around them."""

    start: Callable[[], LiveCounts]
    """Gives the counts as they were at the model's cut-off."""
    stream: Stream
    examples: Examples
    contexts: Ints
    positions: Ints
    times: Ints
    """Of the targets."""

    @classmethod
    def of(
        cls,
        start: Callable[[], LiveCounts],
        numbering: Numbering,
        sessions: Sessions,
        visitors: Ints,
        later: Mask,
        examples: Examples,
    ) -> "Replay":
        """`sessions` are in the rows of `numbering`, and `examples` are positions in them.

        The `later` clicks are counted. A list is made straight after its session's previous click, and if
        the target ties with that click, before anything at that time.
        """
        assert sessions.times is not None
        items = np.concatenate([np.arange(len(numbering.shares)), numbering.keys])
        stream, at = Stream.of(sessions, visitors, items, later)
        after = np.zeros(len(later), np.int64)
        after[at] = np.arange(len(at)) + 1
        previous, times = examples.ends - 1, sessions.times[examples.ends]
        positions = np.minimum(after[previous], np.searchsorted(stream.times, times))
        contexts = (
            np.zeros(len(times), np.int64) if sessions.contexts is None else sessions.contexts[previous]
        )
        return cls(start, stream, examples, contexts, positions, times).take(
            np.argsort(positions, kind="stable")
        )

    def take(self, chosen: Ints | Mask | slice) -> "Replay":
        return replace(
            self,
            examples=self.examples.take(chosen),
            contexts=self.contexts[chosen],
            positions=self.positions[chosen],
            times=self.times[chosen],
        )

    def counts(self) -> LiveCounts:
        counts = self.start()
        counts.replay(self.stream)
        return counts

    def moments(self, chosen: slice, stage: LiveStage) -> tuple[Prefixes, Moments]:
        """Some of the examples, as the stage's model reads them."""
        own = stage.builder.in_order(self.examples.take(chosen).compact())
        return own, Moments(own.clicks, own.starts, own.ends, self.contexts[chosen], self.positions[chosen])

    def lister(self, stage_at: Callable[[int], LiveStage]) -> Lister:
        """It must be asked for the examples in their order. `stage_at` gives the stage from an example on."""
        counts = self.counts()

        def lists(chosen: slice, views: Sequence[Rules]) -> list[Lists]:
            stage = stage_at(chosen.start)
            prefixes, moments = self.moments(chosen, stage)
            frozen = stage.frozen(prefixes, frozen_views(max(views, key=lambda rules: rules.repeats)))
            proposals = stage.scored(*counts.candidates(stage.numbering, moments, frozen[0]))
            return [stage.lists(prefixes, proposals, rules, frozen[-1]) for rules in views]

        return lists
