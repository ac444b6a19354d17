"""The co-click graph: an edge joins two items that sessions click close together."""

from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, offsets_of
from starhop.sessions import Sessions
from starhop.support.jit import kernel

AFFINITY, TRANSITION = range(2)
MOST_NEIGHBOURS = 48
_REACH = 5
_BACKWARDS = 0.4
"""What a click before an item counts towards a transition, against one after it."""
_DAMPING = 0.25
"""Edges rank by their transition over the neighbour's clicks to this power, to hold best sellers back."""


class CoClickGraph(NamedTuple):
    """Item `i` has the edges `offsets[i]:offsets[i + 1]`, the strongest first."""

    offsets: Ints
    neighbours: Ints
    weights: Floats
    """For each edge its `AFFINITY`, the root of the sessions with both items, normalised by both degrees;
    and its `TRANSITION`, the neighbour's share of what is clicked next."""

    @classmethod
    def of(cls, sessions: Sessions, items: int, freshness: Floats | None = None) -> "CoClickGraph":
        """`freshness` is the weight of each session in the transitions."""
        counts = sessions.counts(items)
        weights = np.ones(len(sessions), np.float32) if freshness is None else freshness
        places = np.argsort(sessions.clicks, kind="stable")
        damping = np.maximum(counts, 1) ** -_DAMPING
        owners = sessions.owners.astype(np.int32)
        return cls(*_edges(sessions.clicks, owners, weights, places, offsets_of(counts), damping))


@kernel
def _edges(
    clicks: Ints,
    owners: Ints,
    freshness: Floats,
    places: Ints,
    bounds: Ints,
    damping: Floats,
) -> tuple[Ints, Ints, Floats]:
    """Item `i` is clicked at `places[bounds[i]:bounds[i + 1]]`. A session counts once for a pair."""
    items = len(damping)
    room = np.minimum(np.diff(bounds) * 2 * _REACH, MOST_NEIGHBOURS).sum()
    offsets, degrees = np.zeros(items + 1, np.int64), np.zeros(items)
    neighbours, weights = np.empty(room, np.int32), np.empty((room, 2), np.float32)
    tallies, counted_for = np.zeros((items, 2), np.float32), np.full(items, -1, np.int32)
    met = np.empty(items, np.int32)
    for item in range(items):
        count = 0
        for place in places[bounds[item] : bounds[item + 1]]:
            session = owners[place]
            for turn in range(2 * _REACH):
                distance, backwards = turn // 2 + 1, turn % 2 == 1
                at = place - distance if backwards else place + distance
                if at < 0 or at >= len(clicks) or owners[at] != session:
                    continue
                other = clicks[at]
                if other == item or counted_for[other] == session:
                    continue
                if counted_for[other] < 0:
                    met[count] = other
                    count += 1
                counted_for[other] = session
                tallies[other, AFFINITY] += 1
                tallies[other, TRANSITION] += freshness[session] * (_BACKWARDS if backwards else 1) / distance
        strengths, flow = np.empty(count), 0.0
        for at, other in enumerate(met[:count]):
            strengths[at] = -tallies[other, TRANSITION] * damping[other]
            degrees[item] += np.sqrt(tallies[other, AFFINITY])
            flow += tallies[other, TRANSITION]
        edge = offsets[item]
        for at in np.argsort(strengths, kind="mergesort")[:MOST_NEIGHBOURS]:
            other = neighbours[edge] = met[at]
            weights[edge, AFFINITY] = np.sqrt(tallies[other, AFFINITY] / degrees[item])
            weights[edge, TRANSITION] = tallies[other, TRANSITION] / flow
            edge += 1
        offsets[item + 1] = edge
        for other in met[:count]:
            tallies[other, AFFINITY], tallies[other, TRANSITION], counted_for[other] = 0, 0, -1
    for edge in range(offsets[items]):
        weights[edge, AFFINITY] /= np.sqrt(degrees[neighbours[edge]])
    return offsets, neighbours[: offsets[items]], weights[: offsets[items]]
