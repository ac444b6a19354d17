"""Reads a catalogue as the one before it was read."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from starhop.catalogue.feed import Feed


def read_like(
    source: Any,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    like: Feed | None = None,
    partial: bool = False,
    threads: int | None = None,
    ids: Collection[str] = (),
) -> Feed:
    """In a `partial` file, each column keeps the role that it has in `like`, or stays without one.

    `ids` are those of the log or of the model. They settle which column has the catalogue's.
    """
    from starhop.catalogue.rows import Earlier
    from starhop.catalogue.values import read_feed

    remembered = like.reading if like else {}
    earlier = Earlier(
        remembered.get("columns", {}), remembered.get("encoding"), ids or (like.ids if like else ())
    )
    if like and partial:
        # Column numbers are those of the whole file.
        named = {role: name for role, name in earlier.columns.items() if not name.isdecimal()}
        without_role = [name for name, values in like.others.items() if any(values)]
        earlier = replace(earlier, columns=named, whole=like.columns, without_role=without_role)
    feed = read_feed(source, encoding=encoding, columns=columns, earlier=earlier, threads=threads)
    given = {
        "encoding": encoding or earlier.encoding,
        "columns": {**remembered.get("columns", {}), **(columns or {})},
    }
    return replace(feed, reading={name: value for name, value in given.items() if value})
