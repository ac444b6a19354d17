"""Candidates and their features. Training, evaluation and single requests all come through here."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints, Mask, filled
from starhop.inference.lists import NO_ITEM, Lists, Rules
from starhop.inference.scored import Scored
from starhop.items import Attributes
from starhop.models.base import setting
from starhop.models.kernels.neighbours import latest_items
from starhop.ranking import hops, walks
from starhop.ranking.columns import COLUMN, GROUPS, NAMES
from starhop.ranking.evidence import Evidence
from starhop.ranking.extras import add_attributes, add_events
from starhop.ranking.sparse_rows import best_rows, clear_rows
from starhop.ranking.walks import (
    AFTER,
    AFTER_LATELY,
    ANCHORS,
    CO_CLICKS,
    NEAR_VOTES,
    NEXT_LATELY,
    PATH,
    PREVIOUS,
    TALLIES,
    VOTES,
    Tallies,
)
from starhop.sessions import Prefixes
from starhop.support.jit import kernel, prefetch

MAX_CLICKS = 50
"""The newest clicks of a prefix that the evidence is gathered for."""
MOST_OWN = 20
NO_EXTRA: Ints = np.zeros(0, np.int32)

_NO_EVENTS = np.zeros(0, np.int8)
_SCORE, _GAP, _RANK, _SHARE = (COLUMN[f"network_{name}"] for name in ("score", "gap", "rank", "share"))
_CO_CLICKS, _SESSIONS, _VOTES, _ITEM = (
    COLUMN["next_0"],
    COLUMN["sessions_0"],
    COLUMN["votes"],
    COLUMN["clicks"],
)
_HOPS, _COSINES = COLUMN[GROUPS["hops"][0]], COLUMN[GROUPS["cosines"][0]]
_RATE, _FIRST_SEEN = COLUMN["recent_rate"], COLUMN["first_seen"]
_LAST_RATE, _AGE_GAP = COLUMN["last_rate"], COLUMN["age_gap"]
_VOTE_RANK, _VOTE_TOTAL = COLUMN["vote_rank"], COLUMN["vote_total"]
_OWN_CLICKS, _OWN_AGE, _OWN_FIRST = COLUMN["own_clicks"], COLUMN["own_age"], COLUMN["own_first"]
_OWN_NEXT, _OWN_PREVIOUS, _PATHS = COLUMN["own_next"], COLUMN["own_previous"], COLUMN["paths"]
_STUTTERS, _REPEAT_SHARE = COLUMN["stutters"], COLUMN["repeat_share"]
_LENGTH, _DISTINCT, _LAST_CLICKS = COLUMN["length"], COLUMN["distinct"], COLUMN["last_clicks"]


@dataclass(frozen=True)
class CandidateSettings:
    from_network: int = setting(
        60, "Candidates that the network proposes from outside the session.", ge=1, le=1000
    )
    from_neighbours: int = setting(
        40, "Candidates that similar sessions propose. Many are the same.", ge=1, le=1000
    )
    from_graph: int = setting(
        30,
        "Candidates within two hops on the co-click graph. Many are the same. 0 keeps no graph.",
        ge=0,
        le=1000,
    )
    compared_sessions: int = setting(
        1000, "The newest sessions with a shared item, which are compared.", ge=1, le=10**6
    )
    similar_sessions: int = setting(200, "The most similar of those, which vote.", ge=1, le=10**6)
    co_click_sessions: int = setting(
        200, "The newest sessions that are read for the last click.", ge=1, le=10**6
    )

    @property
    def width(self) -> int:
        """The most candidates of one prefix."""
        return self.from_network + self.from_neighbours + self.from_graph + MOST_OWN


class Candidates(NamedTuple):
    """One row a prefix: the network's proposals, the neighbours', the session's own, and padding."""

    items: Ints
    features: Floats
    """For each prefix and candidate, the first `feature_count` of the columns `NAMES`."""

    @property
    def present(self) -> Mask:
        return self.items != NO_ITEM  # type: ignore[no-any-return]

    @property
    def own(self) -> Mask:
        return self.features[:, :, _OWN_CLICKS] > 0

    def listable(self, with_own: bool) -> Mask:
        return _listable(self.items, self.features, with_own)

    @property
    def network_scores(self) -> Floats:
        return self.features[:, :, _SCORE]


def feature_count(evidence: Evidence, attributes: Attributes | None) -> int:
    """Rows end before the groups that the data cannot fill."""
    if attributes is not None:
        return len(NAMES)
    return COLUMN[GROUPS["attributes" if len(evidence.event_rates) else "events"][0]]


def find_candidates(
    evidence: Evidence,
    prefixes: Prefixes,
    scored: Scored,
    settings: CandidateSettings,
    attributes: Attributes | None = None,
    extra: Ints = NO_EXTRA,
) -> Candidates:
    """They do not depend on a request's rules, so excluding one item never reorders the others.

    The `extra` items come last in every row, even those that it has already, and change nothing before them.
    """
    proposed = scored.top(Rules(settings.from_network))
    shape = len(prefixes), settings.width + len(extra)
    items, features = (
        filled(shape, NO_ITEM, np.int32),
        np.empty((*shape, feature_count(evidence, attributes)), np.float32),
    )
    limits = (
        settings.from_neighbours,
        settings.from_graph,
        settings.compared_sessions,
        settings.similar_sessions,
        settings.co_click_sessions,
    )
    clicks, bounds = prefixes.clicks, (prefixes.starts, prefixes.ends)
    tallies = walks.own_tallies(len(evidence.item_features))
    reached = hops.own_reached(len(evidence.item_features))
    _gather(evidence, tallies, reached, clicks, *bounds, proposed, extra, limits, items, features)
    _add_network(scored.at(items), items, features)
    if len(evidence.event_rates):
        events = _NO_EVENTS if prefixes.events is None else prefixes.events
        add_events(evidence.event_rates, clicks, events, *bounds, items, features)
    if attributes is not None:
        add_attributes(attributes, clicks, *bounds, items, features)
    return Candidates(items, features)


@kernel
def _gather(
    evidence: Evidence,
    tallies: Tallies,
    reached: hops.Reached,
    clicks: Ints,
    starts: Ints,
    ends: Ints,
    proposed: Lists,
    extra: Ints,
    limits: tuple[int, int, int, int, int],
    items: Ints,
    features: Floats,
) -> None:
    from_neighbours, from_graph, compared, similar, co_click_sessions = limits
    for row in range(len(starts)):
        prefix, features[row] = clicks[starts[row] : ends[row]], 0
        own, ages = latest_items(prefix[-MAX_CLICKS:])
        read, before = np.zeros((ANCHORS, 3)), prefix[-2] if len(prefix) > 1 else NO_ITEM
        for anchor in range(min(ANCHORS, len(own))):
            most = max(co_click_sessions >> anchor, 1)
            read[anchor] = walks.walk_co_clicks(evidence, own[anchor], anchor, most, before, tallies)
        total = walks.walk_neighbours(evidence, own, ages, compared, similar, tallies)
        voted = _most_voted(tallies, prefix, read[0, 0], total, from_neighbours)
        recency, chances = hops.start_weights(ages, proposed.scores[row])
        starting = own, recency, proposed.items[row], chances
        used = hops.walk(evidence.graph, *starting, reached) if len(evidence.codes) else 1
        near = hops.most_reached(reached, used, prefix, from_graph)
        count = _merge((proposed.items[row], voted, near, own[:MOST_OWN]), items[row])
        items[row, count : count + len(extra)] = extra
        count += len(extra)
        _describe(evidence, tallies, read, total, voted, items[row, :count], features[row])
        _compare_with_last(evidence.item_features[own[0]], features[row, :count])
        _describe_session(prefix, len(own), items[row, :count], features[row])
        if len(evidence.codes):
            hops.add_hops(reached, items[row, :count], features[row, :, _HOPS:])
            hops.add_cosines(evidence.codes, *starting, items[row, :count], features[row, :, _COSINES:])
        walks.clear(tallies)
        clear_rows(reached.rows, reached.items, reached.values, used)


@kernel
def _most_voted(tallies: Tallies, prefix: Ints, read: float, total: float, count: int) -> Ints:
    """The items outside the prefix that the neighbours and the last click's sessions favour."""
    values = tallies.values
    for item in prefix:
        values[tallies.rows[item], walks.VISIT] = -1
    found = np.zeros(tallies.state[0])
    for row in range(1, len(found)):
        score = values[row, NEAR_VOTES] / max(total, 1e-30) + 0.25 * values[row, AFTER] / (read + 5)
        found[row] = score * (values[row, walks.VISIT] >= 0)
    return best_rows(tallies.items, found, count)


@kernel
def _merge(sources: tuple[Ints, ...], items: Ints) -> int:
    count = 0
    for source in sources:
        for item in source:
            if item != NO_ITEM and _find(items[:count], item) == count:
                items[count] = item
                count += 1
    return count


@kernel
def _find(items: Ints, item: int) -> int:
    """The first place, or the length. With no early exit, the loop takes vector instructions."""
    first = np.int32(len(items))
    for at in range(len(items)):
        first = min(first, np.int32(at if items[at] == np.int32(item) else len(items)))
    return int(first)


@kernel
def _describe(
    evidence: Evidence,
    tallies: Tallies,
    read: Floats,
    total: float,
    voted: Ints,
    items: Ints,
    features: Floats,
) -> None:
    factors, (rows, _, values, _), item_features = np.ones(TALLIES), tallies, evidence.item_features
    for anchor in range(ANCHORS):
        factors[anchor * CO_CLICKS : (anchor + 1) * CO_CLICKS] = 1 / (read[anchor, 0] + walks.PRIOR_SESSIONS)
    for column, among in (AFTER_LATELY, 1), (NEXT_LATELY, 1), (PREVIOUS, 0), (PATH, 2):
        factors[column] = 1 / (read[0, among] + walks.PRIOR_SESSIONS)
    factors[VOTES] = factors[NEAR_VOTES] = 1 / max(total, 1e-30)
    for item in items:
        prefetch(item_features, item)
    for at, item in enumerate(items):
        row, out = rows[item], features[at]
        for anchor in range(ANCHORS):
            out[_SESSIONS + anchor] = read[anchor, 0]
        for column in range(VOTES):
            out[_CO_CLICKS + column] = values[row, column] * factors[column]
        out[_PATHS] = read[0, 2]
        for column in range(VOTES, TALLIES):
            out[_VOTES + column - VOTES] = values[row, column] * factors[column]
        out[_VOTE_RANK], out[_VOTE_TOTAL] = _find(voted, item), total
        for column in range(item_features.shape[1]):
            out[_ITEM + column] = item_features[item, column]


@kernel
def _compare_with_last(last: Floats, features: Floats) -> None:
    """`last` has the last click's `ITEM_FEATURES`."""
    for at in range(len(features)):
        features[at, _LAST_RATE] = last[_RATE - _ITEM]
        features[at, _AGE_GAP] = abs(features[at, _FIRST_SEEN] - last[_FIRST_SEEN - _ITEM])


@kernel
def _describe_session(prefix: Ints, distinct: int, items: Ints, features: Floats) -> None:
    last, last_clicks, stutters = prefix[-1], 0, 0.0
    for place, click in enumerate(prefix):
        last_clicks += click == last
        stutters = 0.7 * stutters + (place > 0 and click == prefix[place - 1])
    for at, item in enumerate(items):
        out = features[at]
        out[_LENGTH], out[_DISTINCT], out[_LAST_CLICKS] = len(prefix), distinct, last_clicks
        out[_STUTTERS], out[_REPEAT_SHARE] = stutters, 1 - distinct / min(len(prefix), MAX_CLICKS)
        out[_OWN_FIRST] = prefix[0] == item
        for place, click in enumerate(prefix):
            if click == item:
                out[_OWN_CLICKS] += 1
                out[_OWN_AGE] = len(prefix) - place
                out[_OWN_NEXT] += place > 0 and prefix[place - 1] == last
                out[_OWN_PREVIOUS] += place + 1 < len(prefix) and prefix[place + 1] == last


@kernel
def _add_network(scores: Floats, items: Ints, features: Floats) -> None:
    """Each score is set against those of the candidates from outside the session."""
    for row in range(len(items)):
        count = _find(items[row], NO_ITEM)
        outside = 0
        while outside < count and features[row, outside, _OWN_CLICKS] == 0:
            outside += 1
        rivals = scores[row, : outside if outside else count]
        best, total = rivals.max(), 0.0
        for score in rivals:
            total += np.exp(score - best)
        for at in range(count):
            out, score, ahead = features[row, at], scores[row, at], 0
            for rival in rivals:
                ahead += rival > score
            out[_SCORE], out[_GAP], out[_RANK], out[_SHARE] = (
                score,
                score - best,
                ahead,
                score - best - np.log(total),
            )


@kernel
def _listable(items: Ints, features: Floats, with_own: bool) -> Mask:
    found = np.empty(items.shape, np.bool_)
    for row in range(len(items)):
        for at in range(items.shape[1]):
            found[row, at] = items[row, at] != NO_ITEM and (with_own or not features[row, at, _OWN_CLICKS])
    return found
