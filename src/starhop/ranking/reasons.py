"""Why an item is in a list, in plain words."""

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.inference.predictor import BY_NETWORK, Explained, Reason
from starhop.models.kernels.neighbours import latest_items
from starhop.ranking.columns import CO_CLICK_NAMES, COLUMN, GROUPS, LAST_CLICK_NAMES, NAMES
from starhop.ranking.features import MAX_CLICKS
from starhop.ranking.ranker import Ranker
from starhop.ranking.walks import ANCHORS, PRIOR_SESSIONS

MOST_REASONS = 3
_COMPARED = 8
_RISING = 1.5
_ALIKE = 0.3
_TOPICS: dict[str | int, tuple[str, ...]] = {
    "network": GROUPS["network"],
    **{
        anchor: (*(f"{name}_{anchor}" for name in CO_CLICK_NAMES), *(() if anchor else LAST_CLICK_NAMES))
        for anchor in range(ANCHORS)
    },
    "neighbours": GROUPS["neighbours"],
    "related": GROUPS["hops"] + GROUPS["cosines"],
    "repeat": GROUPS["session"],
    "attributes": GROUPS["attributes"],
    "popularity": GROUPS["popularity"],
}
"""What a reason can be about, with the features behind it. A number is one of the last clicked items."""
_IS_BEHIND = np.array([[name in names for names in _TOPICS.values()] for name in NAMES], np.float64)
_NEAR_ANCHOR = [
    [COLUMN[f"{name}_{anchor}"] for name in ("sessions", "next", "together")] for anchor in range(ANCHORS)
]


def ranker_reasons(ranker: Ranker, items: Ints, rows: Floats, asked: Explained) -> list[list[Reason]]:
    """`rows` has the features of each of the candidates `items`."""
    listed, name, stood_for = asked.listed.tolist(), asked.name, asked.stood_for
    anchors = [
        f"{name(item)} (an item like {stood_for[item]})" if item in stood_for else name(item)
        for item in latest_items(asked.prefixes[0][-MAX_CLICKS:])[0][:ANCHORS].tolist()
    ]
    places = {item: at for at, item in enumerate(items.tolist())}
    wanted, found = [item for item in listed if item in places], {}
    if wanted:
        own = rows.take(
            [*map(places.__getitem__, wanted), *range(0, len(rows), -(-len(rows) // _COMPARED))], 0
        )
        shares = ranker.contributions(own) @ _IS_BEHIND
        # What all candidates share, such as the session's length, cannot be why one of them is ahead.
        shares = shares[: len(wanted)] - shares[len(wanted) :].mean(0)
        for item, features, share, order in zip(
            wanted, own.tolist(), shares.tolist(), np.argsort(-shares, kind="stable").tolist(), strict=False
        ):
            found[item] = _strongest(features, share, order, anchors)
    for item, click in stood_for.items():
        found[item] = [Reason("attributes", f"Its description is like that of {click}.")]
    return [found.get(item) or [BY_NETWORK] for item in listed]


def _strongest(
    features: list[float], shares: list[float], order: list[int], anchors: list[str]
) -> list[Reason]:
    """The true statements that raised the score most. If none did, the one that lowered it least."""
    reasons, topics = list[Reason](), list(_TOPICS)
    for at in order:
        if len(reasons) == MOST_REASONS or (reasons and shares[at] <= 0):
            break
        if said := _statement(topics[at], features, anchors):
            reasons.append(Reason(*said, shares[at]))
    return reasons


def _statement(topic: str | int, features: list[float], anchors: list[str]) -> tuple[str, str] | None:
    """A reason's kind and text, if there is something true to say of a candidate on this topic."""
    if isinstance(topic, int):
        return _co_clicked(features, topic, anchors[topic]) if topic < len(anchors) else None
    if topic == "network":
        return (
            topic,
            f"The network ranks it number {int(features[COLUMN['network_rank']]) + 1} after these clicks.",
        )
    if topic == "neighbours" and (count := round(features[COLUMN["neighbours"]])):
        return topic, f"Clicked in {count:,} of the sessions most like this one."
    if topic == "related" and features[COLUMN["affinity_2"]] > 0:
        return topic, "Clicked together with items that go with this session."
    if topic == "repeat" and (count := round(features[COLUMN["own_clicks"]])):
        return topic, f"Already clicked {_times(count)} in this session."
    if topic == "attributes" and len(features) == len(COLUMN):
        if same := " and ".join(kind for kind in ("category", "brand") if features[COLUMN[f"same_{kind}"]]):
            return topic, f"Has the same {same} as {anchors[0]}."
        if features[COLUMN["like_last"]] >= _ALIKE:
            return topic, f"Its description is like that of {anchors[0]}."
    if topic == "popularity":
        trend = features[COLUMN["trend"]]
        rising = f", and lately at {trend:.1f} times its usual rate" if trend >= _RISING else ""
        return topic, f"Clicked {_times(round(features[COLUMN['clicks']]))} in training{rising}."
    return None


def _co_clicked(features: list[float], place: int, anchor: str) -> tuple[str, str] | None:
    read, straight, together = map(features.__getitem__, _NEAR_ANCHOR[place])
    straight, together = round(straight * (read + PRIOR_SESSIONS)), round(together * (read + PRIOR_SESSIONS))
    among = f"of the last {int(read):,} sessions with that item."
    if straight and 2 * straight >= together:
        return "follows", f"Clicked straight after {anchor} in {straight:,} {among}"
    return ("together", f"Clicked near {anchor} in {together:,} {among}") if together else None


def _times(count: int) -> str:
    return "once" if count == 1 else f"{count:,} times"
