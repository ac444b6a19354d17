"""A journal in one SQLite file, for the workers of one machine."""

import errno
import json
import os
import sqlite3
import threading
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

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
from starhop.sessions import wall_clock

_APPLICATION_ID = int.from_bytes(b"Shop")
_SECONDS_TO_WAIT = 5
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE)
_SCHEMA = (
    """CREATE TABLE entries (
        position INTEGER PRIMARY KEY AUTOINCREMENT, received INTEGER NOT NULL, kind TEXT NOT NULL,
        body TEXT NOT NULL, event_id TEXT
    )""",
    "CREATE UNIQUE INDEX entries_by_event_id ON entries (event_id) WHERE event_id IS NOT NULL",
    "CREATE INDEX entries_by_time ON entries (received)",
    """CREATE TABLE item_changes (
        item TEXT, field TEXT, value TEXT NOT NULL, received INTEGER NOT NULL, PRIMARY KEY (item, field)
    )""",
    "CREATE TABLE facts (identity TEXT NOT NULL, keep INTEGER NOT NULL)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_ENTRIES = "SELECT position, received, kind, body FROM entries"
_EXPIRE = """DELETE FROM entries WHERE position IN (
    SELECT position FROM entries WHERE received < ? - (SELECT keep FROM facts) LIMIT ?
)"""


class SqliteJournal(Journal):
    def __init__(self, path: Path, create: bool) -> None:
        self.name, self._path, self._create = str(path), path.expanduser().absolute(), create
        self._file: int | None = None
        # A connection each, so that reading goes on while a write waits for the disk.
        self._locks = {writes: threading.Lock() for writes in (False, True)}
        self._connections: dict[bool, sqlite3.Connection] = {}

    def identity(self) -> str:
        return str(self._rows("SELECT identity FROM facts")[0][0])

    def append(self, records: Sequence[Record]) -> int:
        rows = [(kind, encoded(body), body.get("id") if kind == "event" else None) for kind, body in records]
        with self._transaction() as database:
            now = wall_clock()
            insert = f"INSERT OR IGNORE INTO entries VALUES (NULL, {now}, ?, ?, ?)"
            stored = database.executemany(insert, rows).rowcount
            database.executemany(
                f"REPLACE INTO item_changes VALUES (?, ?, ?, {now})", changed_fields(records)
            )
        return stored

    def read(self, after: int) -> list[Entry]:
        return self._entries("WHERE position > ? ORDER BY position LIMIT ?", after, ENTRIES_AT_ONCE)

    def position_before(self, time: int) -> int:
        found = self._entries("WHERE received < ? ORDER BY received DESC, position DESC LIMIT 1", time)
        return found[0].position if found else 0

    def newest(self, kind: Kind | None = None) -> Entry | None:
        return next(
            iter(self._entries("WHERE kind = coalesce(?, kind) ORDER BY position DESC LIMIT 1", kind)), None
        )

    def item_changes(self) -> ItemChanges:
        rows = self._rows("SELECT item, field, received, value FROM item_changes")
        return {(item, field): (received, json.loads(value)) for item, field, received, value in rows}

    def expire(self, keep: int | None = None) -> None:
        if keep:
            with self._transaction() as database:
                database.execute("UPDATE facts SET keep = ?", [keep])
        deleted = ENTRIES_AT_ONCE
        while deleted == ENTRIES_AT_ONCE:  # In short transactions, between which events are stored.
            with self._transaction() as database:
                deleted = database.execute(_EXPIRE, [wall_clock(), ENTRIES_AT_ONCE]).rowcount

    def erase(self, entries: Sequence[Entry]) -> None:
        with self._transaction() as database:
            database.executemany("DELETE FROM entries WHERE position = ?", [entry[:1] for entry in entries])
        with self._connected(writes=True) as database:  # The write-ahead log still has the old pages.
            if database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise self._unavailable("another program keeps it busy")

    def close(self) -> None:
        for writes, lock in self._locks.items():
            with lock:
                if database := self._connections.pop(writes, None):
                    database.close()

    def _entries(self, clauses: str, *values: Any) -> list[Entry]:
        rows = self._rows(f"{_ENTRIES} {clauses}", *values)
        return [Entry(position, received, kind, json.loads(body)) for position, received, kind, body in rows]

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._connected(writes=False) as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._connected(writes=True) as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _connected(self, writes: bool) -> Iterator[sqlite3.Connection]:
        if not self._locks[writes].acquire(timeout=_SECONDS_TO_WAIT):
            raise self._unavailable("it is busy")
        try:
            # SQLite would go on storing events in a file that has been deleted.
            if self._file is not None and self._path.stat().st_ino != self._file:
                raise self._unavailable("the file has been replaced. Restart the server")
            if writes not in self._connections:
                self._connections[writes] = self._connect()
                self._file = self._path.stat().st_ino
            yield self._connections[writes]
        except (sqlite3.OperationalError, OSError) as error:
            raise self._unavailable(getattr(error, "strerror", None) or str(error)) from error
        except sqlite3.DatabaseError as error:
            raise JournalError(f"{self.name} is no journal, or a damaged one: {error}.") from error
        finally:
            self._locks[writes].release()

    def _connect(self) -> sqlite3.Connection:
        self._require_file()
        database = sqlite3.connect(
            self._path, _SECONDS_TO_WAIT, isolation_level=None, check_same_thread=False
        )
        with ExitStack() as on_failure:
            on_failure.callback(database.close)
            database.executescript("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            if self._create and not database.execute("SELECT 1 FROM sqlite_schema").fetchone():
                _initialise(database)
            if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise JournalError(f"{self.name} is not a Starhop journal. Choose another path.")
            require_readable(self.name, database.execute("PRAGMA user_version").fetchone()[0])
            on_failure.pop_all()
        return database

    def _require_file(self) -> None:
        """Of all that can keep a journal from being made, only a lack of room may pass by itself."""
        path = self._path
        try:
            if self._create and not path.exists():
                os.close(os.open(path, os.O_CREAT, 0o600))
            if path.is_dir():
                raise JournalError(f"{path} is a folder. A journal is a file, such as journal.db.")
            if not path.is_file():
                raise JournalError(f"There is no journal at {self.name}.")
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise
            raise JournalError(f"Cannot keep a journal at {self.name}: {error.strerror}.") from error
        if not os.access(path, (os.R_OK | os.W_OK) if self._create else os.R_OK):
            raise JournalError(f"This user may not use the journal {self.name}. Change its owner or mode.")

    def _unavailable(self, cause: str) -> JournalUnavailableError:
        return JournalUnavailableError(f"The journal {self.name} is unavailable: {cause}.")


def _initialise(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA journal_mode = WAL")
    with database:
        database.execute("BEGIN IMMEDIATE")
        if not database.execute("SELECT 1 FROM sqlite_schema").fetchone():  # Or another worker was first.
            for statement in _SCHEMA:
                database.execute(statement)
            database.execute("INSERT INTO facts VALUES (?, ?)", [uuid.uuid4().hex, DEFAULT_KEEP])
