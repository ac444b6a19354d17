"""From what a user names to a journal."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from starhop.errors import JournalError
from starhop.live.journal.base import Journal
from starhop.live.journal.in_sqlite import SqliteJournal

_REDIS_SCHEMES = {"redis": "redis", "rediss": "rediss", "valkey": "redis", "valkeys": "rediss"}

Place = str | os.PathLike[str]


def open_journal(place: Place, create: bool = False) -> Journal:
    """Nothing is read before the journal's first call."""
    scheme, is_url, rest = os.fspath(place).partition("://")
    if not is_url:
        return SqliteJournal(Path(place), create)
    if scheme not in _REDIS_SCHEMES:
        raise JournalError(f"A journal is a file or redis://HOST:PORT, and cannot be at {scheme}://.")
    from starhop.live.journal.in_redis import RedisJournal

    return RedisJournal(f"{_REDIS_SCHEMES[scheme]}://{rest}", create)


def is_journal(source: Any) -> bool:
    """Whether a source of clicks names a journal, and not a log."""
    if not isinstance(source, str | os.PathLike):
        return False
    scheme, is_url, _ = os.fspath(source).partition("://")
    if is_url:
        return scheme in _REDIS_SCHEMES
    # Through SQLite, because closing the file in any other way would drop this process's locks on it.
    with suppress(OSError, ValueError, sqlite3.DatabaseError):
        path = Path(source).expanduser().absolute()
        if path.is_file():
            with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
                return bool(database.execute("PRAGMA page_count").fetchone()[0])
    return False
