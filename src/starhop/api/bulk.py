"""Lists for every session of a log, written as they are made."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from starhop.api.model import Model, runtime_of
from starhop.errors import SettingsError
from starhop.logs.dataset import Dataset
from starhop.sessions import EVENTS
from starhop.support.progress import Progress

_ITEMS_AT_ONCE = 20_000
_COLUMNS = """{
    session: 'VARCHAR', items: 'STRUCT(id VARCHAR, score DOUBLE%s)[]',
    unknown: 'VARCHAR[]', fallback: 'BOOLEAN'
}"""


def is_parquet(path: Path) -> bool:
    if path.suffix.lower() not in (".parquet", ".jsonl", ".ndjson"):
        raise SettingsError(f"Cannot tell the format of {path}. End its name in .parquet or .jsonl.")
    return path.suffix.lower() == ".parquet"


def write_lists(
    model: Model, log: Dataset, path: Path, parquet: bool, progress: Progress, k: int, **rules: Any
) -> None:
    """One record a session, oldest first. `rules` are those of `Model.recommend_many`."""
    lines = _lines(model, log, progress, k, rules)
    if not parquet:
        _write(path, lines)
        return
    import duckdb

    from starhop.logs.database import literal, open_database, path_literal

    with open_database() as database:
        staged = database.folder / "lists.jsonl"
        _write(staged, lines)
        columns = _COLUMNS % (", title VARCHAR" if runtime_of(model).catalogue else "")
        source = f"read_json({path_literal(staged)}, format = 'newline_delimited', columns = {columns})"
        options = "FORMAT parquet, USE_TMP_FILE false, ROW_GROUP_SIZE 16384"
        try:
            database.run("SET threads = 1")  # More would hold rows back to keep their order.
            database.run(f"COPY (FROM {source}) TO {literal(str(path.absolute()))} ({options})")
        except duckdb.Error as error:
            raise SettingsError(f"Cannot write the lists: {error}") from error


def _write(path: Path, lines: Iterator[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(lines)


def _lines(model: Model, log: Dataset, progress: Progress, k: int, rules: dict[str, Any]) -> Iterator[str]:
    sessions, ids, step = log.sessions, log.items.ids, max(1, _ITEMS_AT_ONCE // max(k, 20))
    with progress.task("Recommending", len(sessions)) as advance:
        for first in range(0, len(sessions), step):
            numbers = range(first, min(first + step, len(sessions)))
            results = model.recommend_many(
                ([ids[item] for item in sessions[at]] for at in numbers),
                k,
                events=_events(log, numbers),
                **rules,
            )
            for name, result in zip(log.names(np.array(numbers)), results, strict=True):
                yield json.dumps({"session": name, **result.as_dict()}) + "\n"
            advance(len(numbers))


def _events(log: Dataset, numbers: range) -> list[list[str]] | None:
    events, offsets = log.sessions.events, log.sessions.offsets
    if events is None:
        return None
    return [[EVENTS[event] for event in events[offsets[at] : offsets[at + 1]]] for at in numbers]
