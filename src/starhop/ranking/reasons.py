"""Why an item is in a list, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.predictor import BY_NETWORK, Explained, Reason, Scorer
from starhop.models.kernels.neighbours import latest_items
from starhop.ranking.columns import CO_CLICK_NAMES, COLUMN, GROUPS, LAST_CLICK_NAMES
from starhop.ranking.features import MAX_CLICKS
from starhop.ranking.ranker import Ranker
from starhop.ranking.walks import ANCHORS, PRIOR_SESSIONS
from starhop.sessions import Prefixes, Sessions

MOST_REASONS = 3
_COMPARED = 8
_RISING = 1.5
_ALIKE = 0.3


def ranker_reasons(ranker: Ranker, items: Ints, rows: Floats, asked: Explained) -> list[list[Reason]]:
    """`rows` has the features of each of the candidates `items`."""
    prefixes, listed, name, stood_for = asked.prefixes, asked.listed, asked.name, asked.stood_for
    features = dict(zip(items.tolist(), rows, strict=True))
    shares = _contributions(ranker, features, listed.tolist())
    anchors = [
        f"{name(item)} (an item like {stood_for[item]})" if item in stood_for else name(item)
        for item in latest_items(prefixes[0][-MAX_CLICKS:])[0][:ANCHORS].tolist()
    ]

    def strongest(item: int) -> list[Reason]:
        if item in stood_for:
            return [Reason("attributes", f"Its description is like that of {stood_for[item]}.")]
        if item not in shares:
            return [BY_NETWORK]
        found = sorted(
            _evidence(features[item], shares[item], anchors), key=lambda one: -(one.contribution or 0)
        )
        return [reason for reason in found[:MOST_REASONS] if (reason.contribution or 0) > 0] or found[:1]

    return [strongest(item) for item in listed.tolist()]


def _contributions(ranker: Ranker, features: dict[int, Floats], listed: list[int]) -> dict[int, Floats]:
    """For the listed candidates, less the mean over a few of all the candidates.

    What all candidates share, such as the session's length, cannot be why one of them is ahead.
    """
    wanted, rows = [item for item in listed if item in features], list(features.values())
    if not wanted:
        return {}
    shares = ranker.contributions(
        np.stack([*map(features.__getitem__, wanted), *rows[:: -(-len(rows) // _COMPARED)]])
    )
    return dict(zip(wanted, shares[: len(wanted)] - shares[len(wanted) :].mean(0), strict=True))


def click_weights(network: Scorer, prefixes: Prefixes, listed: Ints) -> Floats:
    """Each click's share in the network's scores for the listed items.

    A click's weight is how far those scores move when it is left out, which holds for any network.
    """
    moves = np.zeros(len(prefixes[0]))
    newest = list(range(prefixes.starts[0], prefixes.ends[0]))[-MAX_CLICKS:]
    if len(newest) > 1:
        variants = Sessions.from_lists(
            [newest, *(newest[:at] + newest[at + 1 :] for at in range(len(newest)))]
        )
        events = None if prefixes.events is None else prefixes.events[variants.clicks]
        chunks = network.chunks(
            Sessions(prefixes.clicks[variants.clicks], variants.offsets, None, events).whole()
        )
        scores = np.concatenate(
            [network.scored(chunk).at(np.tile(listed, (len(chunk), 1))) for chunk in chunks]
        )
        moves[-len(newest) :] = np.abs(scores[1:] - scores[0]).mean(1)
    if not moves.any():
        moves[-1] = 1
    return moves / moves.sum()  # type: ignore[no-any-return]


def _evidence(features: Floats, shares: Floats, anchors: list[str]) -> Iterator[Reason]:
    """Each statement that is true of a candidate, with the contribution of the features behind it."""

    def value(name: str) -> float:
        return float(features[COLUMN[name]])

    def share(names: Sequence[str]) -> float:
        return float(sum(shares[COLUMN[name]] for name in names))

    yield Reason(
        "network",
        f"The network ranks it number {value('network_rank') + 1:.0f} after these clicks.",
        share(GROUPS["network"]),
    )
    for place, anchor in enumerate(anchors):
        read = value(f"sessions_{place}")
        straight, together = (
            round(value(f"{name}_{place}") * (read + PRIOR_SESSIONS)) for name in ("next", "together")
        )
        names = [f"{name}_{place}" for name in CO_CLICK_NAMES] + list(LAST_CLICK_NAMES) * (place == 0)
        among = f"of the last {read:,.0f} sessions with that item."
        if straight and 2 * straight >= together:
            yield Reason("follows", f"Clicked straight after {anchor} in {straight:,} {among}", share(names))
        elif together:
            yield Reason("together", f"Clicked near {anchor} in {together:,} {among}", share(names))
    if count := round(value("neighbours")):
        yield Reason(
            "neighbours",
            f"Clicked in {count:,} of the sessions most like this one.",
            share(GROUPS["neighbours"]),
        )
    if value("affinity_2") > 0:
        yield Reason(
            "related",
            "Clicked together with items that go with this session.",
            share(GROUPS["hops"] + GROUPS["cosines"]),
        )
    if count := round(value("own_clicks")):
        yield Reason("repeat", f"Already clicked {_times(count)} in this session.", share(GROUPS["session"]))
    if len(features) == len(COLUMN):
        facts = {"category": value("same_category"), "brand": value("same_brand")}
        if same := " and ".join(kind for kind, holds in facts.items() if holds):
            yield Reason("attributes", f"Has the same {same} as {anchors[0]}.", share(GROUPS["attributes"]))
        elif value("like_last") >= _ALIKE:
            yield Reason(
                "attributes", f"Its description is like that of {anchors[0]}.", share(GROUPS["attributes"])
            )
    rising = f", and lately at {value('trend'):.1f} times its usual rate" if value("trend") >= _RISING else ""
    yield Reason(
        "popularity",
        f"Clicked {_times(round(value('clicks')))} in training{rising}.",
        share(GROUPS["popularity"]),
    )


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
