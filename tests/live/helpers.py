from datetime import UTC, datetime, timedelta

import numpy as np

EPOCH = datetime.fromtimestamp(0, UTC)


def events_of(log, since):
    """The log's clicks from a time on, in time order, as a site would send them."""
    sessions = log.sessions
    at = np.flatnonzero(sessions.times >= since)
    at = at[np.argsort(sessions.times[at], kind="stable")]
    return [
        {
            "session": log.session_ids[owner],
            "item": log.items.ids[item],
            "time": (EPOCH + timedelta(microseconds=int(time))).isoformat(),
        }
        for owner, item, time in zip(
            sessions.owners[at], sessions.clicks[at], sessions.times[at], strict=True
        )
    ]


def visits(items, count, name="visit", **fields):
    """The events of so many sessions that each click these items."""
    return [{"session": f"{name} {at}", "item": item, **fields} for at in range(count) for item in items]
