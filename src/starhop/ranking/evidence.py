"""What the training sessions say about items, kept in the form that the features read."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from starhop.arrays import Array, Floats, Ints, under, within
from starhop.evaluation.ranks import is_repeat
from starhop.graphs.co_clicks import CoClickGraph
from starhop.graphs.embedding import graph_embeddings
from starhop.models.kernels.neighbours import SessionIndex
from starhop.ranking.hops import LEVELS
from starhop.sessions import DAY, EVENTS, Sessions

ITEM_FEATURES = (
    *("clicks", "recent_rate", "latest_rate", "trend", "last_seen", "first_seen", "repeat_rate"),
    *("lasting_rate", "edges_a_click"),
)
"""Evidence with no graph ends before the last two."""
_LONGEST_UNIT = 7 * DAY
_PRIOR_CLICKS = 10
_EMBEDDING_WIDTH = 64
_STALEST, _TRANSITION_HALF_LIFE = 0.1, 1.5
_NO_GRAPH = CoClickGraph(np.zeros(0, np.int64), np.zeros(0, np.int32), np.zeros((0, 2), np.float32))
_NO_CODES = np.zeros((0, 0), np.int8)
_NO_RATES = np.zeros((0, len(EVENTS) - 1), np.float32)


class Evidence(NamedTuple):
    clicks: Ints
    offsets: Ints
    postings: Ints
    posting_offsets: Ints
    session_freshness: Floats
    """1 for the newest session, halved with each unit of age."""
    session_weights: Floats
    """How much each session counts as a neighbour: less if it is long, and less if it is old."""
    item_features: Floats
    """One row an item, with the columns `ITEM_FEATURES`."""
    event_rates: Floats = _NO_RATES
    """Where clicks have types, the shares of each item's that were carts and purchases."""
    graph: CoClickGraph = _NO_GRAPH
    codes: Ints = _NO_CODES
    """Each item's embedding from the graph, times `LEVELS`, as int8."""

    @classmethod
    def of(cls, sessions: Sessions, items: int, with_graph: bool = True) -> "Evidence":
        index, ages = SessionIndex.of(sessions, items), _ages(sessions)
        weights = (0.25 + 0.5 ** (ages / 2)) / np.sqrt(np.bincount(index.postings))
        by_session = (0.5**ages).astype(np.float32), weights.astype(np.float32)
        graph, codes = _graph(sessions, items, ages) if with_graph else (_NO_GRAPH, _NO_CODES)
        features = _item_features(sessions, items, ages[sessions.owners], np.diff(graph.offsets))
        return cls(*index, *by_session, features, _event_rates(sessions, items), graph, codes)

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "Evidence":
        graph = CoClickGraph(**edges) if (edges := within(arrays, "graph")) else _NO_GRAPH
        return cls(**{name: arrays[name] for name in cls._fields if name in arrays}, graph=graph)

    def arrays(self) -> dict[str, Array]:
        own = self._asdict()
        return under("graph", own.pop("graph")._asdict()) | own


def _graph(sessions: Sessions, items: int, ages: Floats) -> tuple[CoClickGraph, Ints]:
    freshness = _STALEST + 0.5 ** (ages / _TRANSITION_HALF_LIFE)
    graph = CoClickGraph.of(sessions, items, freshness.astype(np.float32))
    embeddings = graph_embeddings(graph, _EMBEDDING_WIDTH)
    embeddings *= LEVELS
    return graph, np.rint(embeddings, out=embeddings).astype(np.int8)


def _event_rates(sessions: Sessions, items: int) -> Floats:
    if sessions.events is None:
        return _NO_RATES
    pairs = sessions.clicks * np.int64(len(EVENTS)) + sessions.events
    counts = np.bincount(pairs, minlength=items * len(EVENTS)).reshape(items, -1)
    smoothed = counts + _PRIOR_CLICKS * counts.sum(0) / counts.sum()
    return np.ascontiguousarray(smoothed[:, 1:] / smoothed.sum(1, keepdims=True), np.float32)


def _ages(sessions: Sessions) -> Floats:
    """In tenths of the log's time, or weeks if those are shorter. Without times, of its sessions."""
    if sessions.times is not None:
        starts = sessions.times[sessions.offsets[:-1]]
        if span := sessions.now - int(starts[0]):
            return (sessions.now - starts) / min(span / 10, _LONGEST_UNIT)
    return np.linspace(10, 0, len(sessions))


def _item_features(sessions: Sessions, items: int, ages: Floats, edges: Ints) -> Floats:
    clicks, counts = sessions.clicks, sessions.counts(items)

    def rate(half_life: float) -> Floats:
        """Clicks in a million, so that the figure holds as the log grows."""
        weights = 0.5 ** (ages / half_life)
        return np.bincount(clicks, weights, items) * 1e6 / weights.sum()  # type: ignore[no-any-return]

    last_seen, first_seen = np.full(items, ages.max()), np.zeros(items)
    np.minimum.at(last_seen, clicks, ages)
    np.maximum.at(first_seen, clicks, ages)
    examples = sessions.examples()
    repeats = np.bincount(examples.targets[is_repeat(examples)], minlength=items)
    recent, usual = rate(1), np.maximum(counts, 1) * 1e6 / len(clicks)
    repeat_rate = (repeats + 4 * repeats.sum() / len(clicks)) / (counts + 4)
    columns = [counts, recent, rate(0.15), recent / usual, last_seen, first_seen, repeat_rate]
    if len(edges):
        columns += [rate(3), edges / np.maximum(counts, 1)]
    return np.stack(columns, 1).astype(np.float32)
