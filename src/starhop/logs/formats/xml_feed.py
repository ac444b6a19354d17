"""Product feeds in RSS and Atom. Each item or entry is a row, and its child elements are the columns."""

import codecs
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from typing import IO, cast
from xml.etree.ElementTree import Element, ParseError

from starhop.errors import LogError
from starhop.logs.database import Database
from starhop.logs.formats.json_lines import MAX_DEPTH, open_json_lines
from starhop.logs.formats.table import SourceTable
from starhop.logs.formats.text import MAX_LINE, as_blocks

MAX_XML_BYTES = 1_000_000_000
STARTS_XML = re.compile(rb"(\xef\xbb\xbf)?\s*<(\?xml|!|rss\b|feed\b|rdf:)|\xff\xfe<\0|\xfe\xff\0<", re.I)
_ENTRIES = {"item", "entry"}
_GOOGLE = "://base.google.com/ns/"


@dataclass
class _Limited:
    """Counts what the parser reads, which holds an element in memory until it ends."""

    stream: BufferedIOBase
    name: str
    total: int = 0
    entry_start: int = 0

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)
        if not self.total:  # Scripts that write feeds often print a blank line first.
            data = data.removeprefix(codecs.BOM_UTF8).lstrip()
        self.total += len(data)
        check_xml_size(self.name, self.total)
        if self.total - self.entry_start > MAX_LINE + size:
            raise LogError(f"An entry of {self.name} is over the limit of {MAX_LINE:,} bytes.")
        return data


def check_xml_size(name: str, size: int) -> None:
    if size > MAX_XML_BYTES:
        raise LogError(f"{name} is over the limit of {MAX_XML_BYTES:,} bytes of XML. Export it as TSV.")


def open_xml_feed(database: Database, name: str, stream: BufferedIOBase) -> SourceTable:
    lines = (json.dumps(_fields(entry), ensure_ascii=False) for entry in _entries(_Limited(stream, name)))
    return open_json_lines(database, name, as_blocks(lines), unit="entry")


def _entries(source: _Limited) -> Iterator[Element]:
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import iterparse

    name, found = source.name, False
    path: list[Element] = []
    try:
        for event, element in iterparse(cast(IO[bytes], source), ("start", "end")):
            if event == "start":
                path.append(element)
                if len(path) > MAX_DEPTH:
                    raise LogError(f"{name} is nested deeper than the limit of {MAX_DEPTH} levels.")
                continue
            path.pop()
            if path and _local(element) in _ENTRIES and _ENTRIES.isdisjoint(map(_local, path)):
                yield element
                path[-1].clear()
                source.entry_start, found = source.total, True
    except DefusedXmlException as error:
        raise LogError(f"{name} declares an XML entity, and none is loaded. Remove its DOCTYPE.") from error
    except (ParseError, ValueError, LookupError) as error:  # The last two are for its encoding.
        raise LogError(
            f"{name} is not well-formed XML: {error}. Look there for a bare & or <, "
            "or for text that is not in the encoding that the first line names."
        ) from error
    if not found:
        raise LogError(f"{name} is XML, but has no <item> of an RSS feed and no <entry> of an Atom feed.")


def _fields(entry: Element) -> dict[str, str | list[str]]:
    """Google's `g:id` wins over Atom's `id`. A repeated element gives a list."""
    own: dict[str, list[str]] = {}
    googles: dict[str, list[str]] = {}
    for child in entry:
        is_record = len(child) and not (child.text or "").strip() and child.get("type") != "xhtml"
        if not is_record and (text := "".join(child.itertext()).strip()):
            (googles if _GOOGLE in child.tag else own).setdefault(_local(child), []).append(text)
    return {name: texts if len(texts) > 1 else texts[0] for name, texts in (own | googles).items()}


def _local(element: Element) -> str:
    return element.tag.rpartition("}")[2]
