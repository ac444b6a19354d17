"""What is done to the events that anyone may send."""

import hashlib
import time
from collections import Counter, OrderedDict

from fastapi import HTTPException

from starhop.api.runtime import Runtime
from starhop.items import UNKNOWN
from starhop.live.events import Event
from starhop.logs.hashes import hash_id

MOST_SESSION_EVENTS, SECONDS_OF_A_LIMIT = 300, 3600
_MOST_SESSIONS = 200_000


class PublicEvents:
    """For one thread."""

    def __init__(self) -> None:
        self._counts: OrderedDict[int, tuple[float, int]] = OrderedDict()
        """By session, from the oldest: when its hour began, and its events since."""

    def admitted(self, events: list[Event], model: Runtime) -> list[Event]:
        """With the server's clock, and ids that cannot collide with another session's or the back end's."""
        if model.catalogue is None:  # Nothing else would keep made-up text off the site's pages.
            for at, row in enumerate(model.items.rows(str(event.item) for event in events).tolist()):
                if row == UNKNOWN:
                    raise HTTPException(
                        422, f"body.events.{at}.item: Only known items are taken from the public."
                    )
        self._count(Counter(hash_id(str(event.session)) for event in events))
        return [event.model_copy(update={"time": None, "id": _own_id(event)}) for event in events]

    def _count(self, sent: Counter[int]) -> None:
        now, counts = time.monotonic(), self._counts
        while counts and (
            len(counts) > _MOST_SESSIONS or next(iter(counts.values()))[0] < now - SECONDS_OF_A_LIMIT
        ):
            counts.popitem(last=False)
        after = {session: counts.get(session, (now, 0)) for session in sent}
        after = {session: (began, count + sent[session]) for session, (began, count) in after.items()}
        for began, count in after.values():
            if count > MOST_SESSION_EVENTS:
                wait = {"Retry-After": str(int(began + SECONDS_OF_A_LIMIT - now) + 1)}
                raise HTTPException(429, f"A session may send {MOST_SESSION_EVENTS} events an hour.", wait)
        counts.update(after)


def _own_id(event: Event) -> str | None:
    if event.id is None:
        return None
    return hashlib.blake2b(
        f"{event.session}\0{event.id}".encode(errors="replace"), digest_size=16
    ).hexdigest()
