"""What was bought together: the orders that a shop has given, or the purchases among its clicks."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Array, Ints, Mask
from starhop.errors import LogError
from starhop.history.window import Keep, Window
from starhop.items import ItemIndex
from starhop.logs.dataset import Dataset
from starhop.logs.hashes import hash_ids, user_alias
from starhop.logs.log import Log
from starhop.sessions import EVENTS, Sessions

_PURCHASE = EVENTS.index("purchase")


@dataclass(frozen=True)
class Orders:
    """Each is a session of `lines`, oldest first."""

    ids: list[str]
    lines: Sessions
    keys: Ints
    """A hash of each order's id."""
    customers: Ints
    """A hash of each order's user, as `Window.aliases` has it, or else the order's key."""

    @classmethod
    def of_window(cls, window: Window, ids: list[str]) -> "Orders":
        """Where no session has two purchases, whole sessions stand in for orders."""
        # Of a visitor's aliases, the one that most visitors share is the user's.
        _, same, shares = np.unique(window.aliases[:, 0], return_inverse=True, return_counts=True)
        aliases = window.aliases[np.lexsort((-shares[same], window.aliases[:, 1]))]
        at = np.searchsorted(aliases[:, 1], window.visitors)
        users, visitors = np.concatenate([aliases, np.zeros((1, 2), np.int64)])[at].T
        customers = np.where(visitors == window.visitors, users, window.visitors)
        return cls(ids, window.sessions, window.visitors, customers)._purchases()

    @classmethod
    def of_log(cls, log: Dataset) -> "Orders":
        if not isinstance(log, Log) or not log.sessions.example_count:
            raise LogError(
                "--orders takes a row for each line of an order, and no order in this file has two lines. "
                "--orders-column order=NAME names the column of the order's id."
            )
        sessions, keys = log.sessions, log.hashes(slice(None))
        users = np.full(len(sessions), "", object)
        if sessions.users is not None and log.user_ids is not None:
            users = log.user_ids[sessions.users[sessions.offsets[:-1]]]
        elif log.reading.get("key") == "user":
            users = np.array([name.rpartition("@")[0] or name for name in log.session_ids], object)
        customers = np.where(users != "", hash_ids(map(user_alias, users)), keys)
        return cls(log.items.ids, sessions, keys, customers)._purchases()

    def _purchases(self) -> "Orders":
        lines = Sessions(self.lines.clicks, self.lines.offsets, self.lines.times)
        if self.lines.events is not None:
            bought = self.lines.events == _PURCHASE
            if (counts := lines.marked_lengths(bought)).max() > 1:
                return Orders(self.ids, lines.keep(bought), self.keys[counts > 0], self.customers[counts > 0])
        return replace(self, lines=lines)

    def joined(self, later: "Orders") -> "Orders":
        """An order that both have counts once, as the later file has it."""
        earlier = self.without(np.isin(self.keys, later.keys))
        ids = list(dict.fromkeys([*self.ids, *later.ids]))
        lines = earlier.lines.joined(later.lines.renumbered(ItemIndex(ids).rows(later.ids)))
        if self.lines.times is None or later.lines.times is None:
            lines = replace(lines, times=None)
        keys, customers = np.append(earlier.keys, later.keys), np.append(earlier.customers, later.customers)
        both = Orders(ids, lines, keys, customers)
        return (
            both
            if lines.times is None
            else both._take(np.argsort(lines.times[lines.offsets[:-1]], kind="stable"))
        )

    def trimmed(self, keep: Keep) -> "Orders":
        if not len(self.keys):
            return self
        kept = len((keep if self.lines.times is not None else Keep(keep.clicks)).newest(self.lines))
        return self._take(np.arange(len(self.keys) - kept, len(self.keys)))

    def belong_to(self, hashes: Ints) -> Mask:
        """The orders whose own id or whose customer is one of these."""
        return np.isin(self.keys, hashes) | np.isin(self.customers, hashes)

    def without(self, unwanted: Mask) -> "Orders":
        return self._take(np.flatnonzero(~unwanted))

    def _take(self, chosen: Ints) -> "Orders":
        return Orders(self.ids, self.lines.take(chosen), self.keys[chosen], self.customers[chosen])

    def arrays(self) -> dict[str, Array]:
        """With only the ids that some order has."""
        used, clicks = np.unique(self.lines.clicks, return_inverse=True)
        ids = np.frombuffer(json.dumps([self.ids[row] for row in used.tolist()]).encode(), np.uint8)
        found: dict[str, Array] = {
            "ids": ids,
            "clicks": clicks.astype(np.int32),
            "offsets": self.lines.offsets,
        }
        found |= {"keys": self.keys, "customers": self.customers}
        return found if self.lines.times is None else found | {"times": self.lines.times}

    @classmethod
    def restored(cls, arrays: Mapping[str, Array]) -> "Orders":
        lines = Sessions(arrays["clicks"], arrays["offsets"], arrays.get("times"))
        return cls(json.loads(arrays["ids"].tobytes()), lines, arrays["keys"], arrays["customers"])
