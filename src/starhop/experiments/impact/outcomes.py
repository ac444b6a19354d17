"""What each session did after it had met a placement."""

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from starhop.arrays import Floats, Ints
from starhop.live.journal.base import Entry
from starhop.logs.hashes import hash_id


class Outcomes(NamedTuple):
    """For each session of one arm."""

    lists: Floats
    """The distinct lists with an item in them."""
    clicked_lists: Floats
    converted: Floats
    revenue: Floats


def outcomes_of(entries: Iterable[Entry]) -> dict[tuple[str, str], Outcomes]:
    """By placement and arm. A session stays in the arm of its first list, even if the shares then change."""
    arms: dict[tuple[str, str], int] = {}
    lists, clicks, purchases, values = array("q"), array("q"), array("q"), array("d")
    for _, _, kind, body in entries:
        if kind == "list":
            arm = arms.setdefault((body["placement"], body["arm"]), len(arms))
            session, key = hash_id(body["session"]), hash_id(f"{body['session']} {body['list']}")
            lists.extend((session, key, arm, body["time"], len(body["items"])))
        elif kind == "event":
            if "list" in body:
                clicks.append(hash_id(f"{body['session']} {body['list']}"))
            if body.get("event") == "purchase":
                purchases.extend((hash_id(body["session"]), body["time"]))
                values.append(body.get("value", 0))
    shown = np.array(lists, np.int64).reshape(-1, 5)
    shown = shown[np.argsort(shown[:, 3], kind="stable")]
    shown = shown[np.sort(np.unique(shown[:, 1], return_index=True)[1])]
    bought = np.array(purchases, np.int64).reshape(-1, 2)
    found = {}
    for placement in sorted({placement for placement, _ in arms}):
        own = {name: number for name, number in arms.items() if name[0] == placement}
        first_arms, everyone = _by_session(
            shown[np.isin(shown[:, 2], list(own.values()))],
            np.array(clicks, np.int64),
            bought,
            np.array(values),
        )
        for name, number in own.items():
            if (chosen := first_arms == number).any():
                found[name] = Outcomes(*(column[chosen] for column in everyone))
    return found


def _by_session(shown: Ints, clicks: Ints, purchases: Ints, values: Floats) -> tuple[Ints, Outcomes]:
    """`shown` has one placement's lists in time order. Returns each session's arm too."""
    session, key, arm, time, size = shown.T
    sessions, firsts, owners = np.unique(session, return_index=True, return_inverse=True)
    buyers = np.minimum(np.searchsorted(sessions, purchases[:, 0]), len(sessions) - 1)
    after = (sessions[buyers] == purchases[:, 0]) & (purchases[:, 1] >= time[firsts][buyers])
    counted = (size > 0) & (arm == arm[firsts][owners])

    def totals(places: Ints, weights: Floats | None) -> Floats:
        return np.bincount(places, weights, len(sessions)).astype(float)

    return arm[firsts], Outcomes(
        totals(owners[counted], None),
        totals(owners[counted & np.isin(key, clicks)], None),
        np.minimum(totals(buyers[after], None), 1),
        totals(buyers[after], values[after]),
    )
