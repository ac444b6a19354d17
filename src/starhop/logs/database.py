"""A DuckDB connection that behaves the same on every machine, and the quoting of text for it."""

import errno
import glob
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

import duckdb
import numpy as np

from starhop.arrays import Array
from starhop.errors import LogError
from starhop.support import spill
from starhop.support.cores import usable_cores
from starhop.support.memory import available_bytes
from starhop.support.scratch import scratch_folder

MEMORY = 2_500_000_000
"""Past this many bytes, DuckDB spills to disk. It gets more where it has many threads."""
_MEMORY_PER_THREAD = 250_000_000
_RESOURCE_ERRORS = (OSError, duckdb.OperationalError, duckdb.FatalException)
_NO_ROOM = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "max_temp_directory_size")

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    folder: Path
    """Private, and deleted with the database."""
    memory: int
    """The bytes that DuckDB may use."""
    _worker: ThreadPoolExecutor
    _numbers: Iterator[int] = field(default_factory=count)

    def interruptibly(self, query: Callable[[], _Result]) -> _Result:
        """In the main thread, DuckDB sees Ctrl-C or SIGTERM late or never, and raises an error of its own."""
        running = self._worker.submit(query)
        try:
            return running.result()
        finally:
            while not running.done():
                self.connection.interrupt()
                wait([running], 0.05)

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        return self.interruptibly(lambda: self.connection.execute(sql).fetchall())

    def arrays(self, sql: str) -> list[Array]:
        """The columns of a result that holds no NULL."""
        columns = self.interruptibly(lambda: self.connection.execute(sql).fetchnumpy())
        return [np.asarray(column) for column in columns.values()]

    def pieces(self, table: str, columns: str, rows: int) -> Iterator[list[Array]]:
        """Like `arrays`, for columns of a table of this many rows, a few million rows at a time."""
        for part in spill.pieces(rows):
            yield self.arrays(
                f"SELECT {columns} FROM {table} WHERE rowid >= {part.start} AND rowid < {part.stop}"
            )

    def result_pieces(self, sql: str, rows: int) -> Iterator[list[Array]]:
        """The same for a query. A large result waits in a table, which can spill."""
        if not spill.is_large(rows):
            yield self.arrays(sql)
            return
        table = self.new_name()
        self.run(f"CREATE TABLE {table} AS {sql}")
        yield from self.pieces(table, "*", rows)
        self.run(f"DROP TABLE {table}")

    def column(self, table: str, name: str, rows: int) -> Array:
        """A column of numbers, mapped if it is large."""
        if not spill.is_large(rows):
            return self.arrays(f"SELECT {name} FROM {table}")[0]
        [none] = self.arrays(f"SELECT {name} FROM {table} LIMIT 0")
        return spill.joined((some for [some] in self.pieces(table, name, rows)), rows, none.dtype)

    def limit_memory(self, share: float = 1) -> None:
        self.run(f"SET memory_limit = '{int(share * self.memory)}B'")

    @contextmanager
    def making_room(self) -> Iterator[None]:
        """Move most tables to disk, for a time in which they are only fetched."""
        self.limit_memory(0.25)
        yield
        self.limit_memory()

    def new_name(self) -> str:
        """A name that no table and no file in the folder has yet."""
        return f"source_{next(self._numbers)}"


@contextmanager
def open_database(threads: int | None = None) -> Iterator[Database]:
    """With a thread for each usable core, unless a number is given."""
    threads = threads or usable_cores()
    with scratch_folder() as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(folder / "spill"),
            "threads": threads,
        }
        with duckdb.connect(config=config) as connection, ThreadPoolExecutor(1) as worker:
            connection.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'")
            connection.execute("SET enable_progress_bar = false")
            memory = min(max(MEMORY, threads * _MEMORY_PER_THREAD), max(available_bytes() // 2, MEMORY // 5))
            database = Database(connection, folder, memory, worker)
            database.limit_memory()
            yield database


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn a failure of DuckDB or of the file system into a message about `what`."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        if isinstance(error, _RESOURCE_ERRORS) and any(sign in str(error) for sign in _NO_ROOM):
            raise spill.no_room(os.strerror(errno.ENOSPC)) from error
        cause = getattr(error, "strerror", None) or str(error).split("\n\n")[0]
        raise LogError(f"Cannot read {what}: {cause}") from error


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'


def path_literal(path: Path) -> str:
    """A path that DuckDB takes for one local file, and not for a pattern or an address."""
    return literal(glob.escape(str(path.absolute())))
