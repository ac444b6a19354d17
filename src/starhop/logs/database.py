"""A DuckDB connection that behaves the same on every machine, and the quoting of text for it."""

import glob
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np

from starhop.arrays import Array
from starhop.errors import LogError


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    folder: Path
    """Private, and deleted with the database."""
    _numbers: Iterator[int] = field(default_factory=count)

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def arrays(self, sql: str) -> list[Array]:
        """The columns of a result that holds no NULL."""
        return [np.asarray(column) for column in self.connection.execute(sql).fetchnumpy().values()]

    def new_name(self) -> str:
        """A name that no table and no file in the folder has yet."""
        return f"source_{next(self._numbers)}"


@contextmanager
def open_database() -> Iterator[Database]:
    with TemporaryDirectory(prefix="starhop-") as folder:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": str(Path(folder, "spill")),
        }
        with duckdb.connect(config=config) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET Calendar = 'gregorian'")
            connection.execute("SET enable_progress_bar = false")
            yield Database(connection, Path(folder))


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn a failure of DuckDB or of the file system into a message about `what`."""
    try:
        yield
    except (duckdb.Error, OSError) as error:
        cause = getattr(error, "strerror", None) or str(error).split("\n\n")[0]
        raise LogError(f"Cannot read {what}: {cause}") from error


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""').replace("\0", "") + '"'


def path_literal(path: Path) -> str:
    """A path that DuckDB takes for one local file, and not for a pattern or an address."""
    return literal(glob.escape(str(path.absolute())))
