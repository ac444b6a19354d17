"""A journal in a Redis or Valkey stream, for several machines."""

import json
import re
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoPermissionError
from redis.retry import Retry

from starhop.errors import JournalError, JournalUnavailableError
from starhop.live.journal.base import (
    DEFAULT_KEEP,
    ENTRIES_AT_ONCE,
    FORMAT_VERSION,
    Entry,
    ItemChanges,
    Journal,
    Kind,
    Record,
    changed_fields,
    encoded,
    require_readable,
)

_KEYS = [f"{{starhop}}:{name}" for name in ("facts", "entries", "bodies", "ids", "items")]
_FACTS, _STREAM, _BODIES, _IDS, _ITEMS = _KEYS
"""Bodies are in a hash, because Redis only marks a stream's deleted entry, and keeps its bytes."""
_SECONDS_TO_WAIT = 2
_SEQUENCE_BITS = 32

# A script runs whole or, if Redis refuses its first write, not at all.
_APPEND = """
local facts, stream, bodies, ids, items = unpack(KEYS)
redis.call('HSETNX', facts, 'identity', ARGV[1])
redis.call('HSETNX', facts, 'format', ARGV[2])
local time, stored, last = redis.call('TIME'), 0, 3 + 3 * ARGV[3]
local now = time[1] .. string.format('%06d', time[2])
for at = 4, last, 3 do
    if ARGV[at + 2] == '' or redis.call('ZADD', ids, 'NX', now, ARGV[at + 2]) == 1 then
        local id = redis.call('XADD', stream, '*', 'kind', ARGV[at], 'received', now)
        redis.call('HSET', bodies, id, ARGV[at + 1])
        stored = stored + 1
    end
end
for at = last + 1, #ARGV, 2 do
    redis.call('HSET', items, ARGV[at], '[' .. now .. ',' .. ARGV[at + 1] .. ']')
end
return stored
"""
# Redis runs this when it is out of memory too, and then refuses the same commands in a transaction.
_DELETE = """
redis.call('XDEL', KEYS[1], unpack(ARGV))
redis.call('HDEL', KEYS[2], unpack(ARGV))
"""
_MISTAKES = ("DB index is out of range", "WRONGTYPE")
"""Replies that waiting does not change."""


class RedisJournal(Journal):
    leftovers = "Redis's own files hold deleted events until BGREWRITEAOF and BGSAVE write them anew."

    def __init__(self, url: str, create: bool) -> None:
        try:
            parts = urlsplit(url)
            if not parts.hostname or not re.fullmatch(r"/?\d*", parts.path):
                raise ValueError  # redis-py would fall back on localhost, or on database 0.
            self.name = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
            self._redis: Any = redis.Redis.from_url(
                url,
                decode_responses=True,
                socket_timeout=_SECONDS_TO_WAIT,
                socket_connect_timeout=_SECONDS_TO_WAIT,
                retry=Retry(NoBackoff(), 0),  # A second try could store an event twice.
            )
            pool = self._redis.connection_pool
            pool.connection_class(**pool.connection_kwargs)  # Checks the URL's options without connecting.
        except (ValueError, TypeError):
            raise JournalError("A journal in Redis is named as redis://HOST:PORT/DATABASE.") from None
        self._append, self._create, self._checked = self._redis.register_script(_APPEND), create, False

    def identity(self) -> str:
        with self._connected() as client:
            if self._create and not client.exists(_FACTS):
                self._store([])
            return str(client.hget(_FACTS, "identity"))

    def append(self, records: Sequence[Record]) -> int:
        with self._connected():
            return self._store(records)

    def read(self, after: int) -> list[Entry]:
        with self._connected() as client:
            return _entries(client, client.xrange(_STREAM, f"({_stream_id(after)}", count=ENTRIES_AT_ONCE))

    def position_before(self, time: int) -> int:
        return max((time // 1000 << _SEQUENCE_BITS) - 1, 0)

    def newest(self, kind: Kind | None = None) -> Entry | None:
        with self._connected() as client:
            end, count = "+", 1
            while found := client.xrevrange(_STREAM, end, count=count):
                if entries := _entries(client, [one for one in found if kind in (None, one[1]["kind"])][:1]):
                    return entries[0]
                end, count = f"({found[-1][0]}", ENTRIES_AT_ONCE
        return None

    def item_changes(self) -> ItemChanges:
        with self._connected() as client:
            pairs = client.hscan_iter(_ITEMS, count=ENTRIES_AT_ONCE)
            return {tuple(json.loads(key)): tuple(json.loads(value)) for key, value in pairs}

    def expire(self, keep: int | None = None) -> None:
        with self._connected() as client:
            seconds, microseconds = client.time()
            age = keep or int(client.hget(_FACTS, "keep") or DEFAULT_KEEP)
            oldest = max(seconds * 10**6 + microseconds - age, 0)
            while old := client.xrange(_STREAM, max=oldest // 1000, count=ENTRIES_AT_ONCE):
                _delete(client, [name for name, _ in old])
            client.zremrangebyscore(_IDS, 0, oldest)
            if keep:  # Last, because a full Redis takes it only once there is room.
                client.hset(_FACTS, "keep", keep)

    def erase(self, entries: Sequence[Entry]) -> None:
        with self._connected() as client:
            for entry in entries:
                _delete(client, [_stream_id(entry.position)])
                client.zrem(_IDS, entry.body.get("id", ""))

    def risks(self) -> list[str]:
        """The ways in which this Redis is set up to lose acknowledged events, as far as it will say."""
        facts: dict[str, Any] = {}
        with self._connected() as client, suppress(redis.ResponseError):  # Hosted ones may refuse to say.
            facts |= client.info()
            facts |= client.config_get("appendfsync")
        found = []
        if facts.get("aof_enabled") == 0:
            found.append("A restart of Redis loses the events since its last snapshot. Set appendonly yes.")
        elif facts.get("appendfsync", "always") != "always":
            found.append("A crash of Redis can lose the newest events. Set appendfsync always.")
        if facts.get("maxmemory") and facts.get("maxmemory_policy", "").startswith("allkeys"):
            found.append("When Redis is full, it may delete the journal. Set maxmemory-policy noeviction.")
        return found

    def close(self) -> None:
        self._redis.close()

    def _store(self, records: Sequence[Record]) -> int:
        rows = (
            (kind, encoded(body), body.get("id", "") if kind == "event" else "") for kind, body in records
        )
        changes = ((encoded([item, field]), value) for item, field, value in changed_fields(records))
        return int(
            self._append(_KEYS, [uuid.uuid4().hex, FORMAT_VERSION, len(records), *chain(*rows, *changes)])
        )

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        try:
            if not self._checked:
                version = self._redis.hget(_FACTS, "format")
                if version is None and not self._create:
                    raise JournalError(f"There is no journal at {self.name}.")
                require_readable(self.name, int(version or 0))
                self._checked = True
            yield self._redis
        except redis.AuthenticationError as error:
            raise JournalError(f"The journal {self.name} refused the password: {error}") from error
        except redis.RedisError as error:
            if isinstance(error, NoPermissionError) or any(words in str(error) for words in _MISTAKES):
                raise JournalError(f"Redis cannot hold a journal at {self.name}: {error}") from error
            raise JournalUnavailableError(f"The journal {self.name} is unavailable: {error}") from error


def _stream_id(position: int) -> str:
    return "{}-{}".format(*divmod(position, 2**_SEQUENCE_BITS))


def _entries(client: Any, found: list[tuple[str, dict[str, Any]]]) -> list[Entry]:
    bodies = client.hmget(_BODIES, [name for name, _ in found]) if found else []
    entries = []
    for (name, fields), body in zip(found, bodies, strict=True):
        milliseconds, sequence = map(int, name.split("-"))
        if body is not None:  # Otherwise it has just been deleted.
            position = (milliseconds << _SEQUENCE_BITS) + sequence
            entries.append(Entry(position, int(fields["received"]), fields["kind"], json.loads(body)))
    return entries


def _delete(client: Any, names: list[str]) -> None:
    client.eval(_DELETE, 2, _STREAM, _BODIES, *names)
