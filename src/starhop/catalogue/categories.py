"""Names of categories, of which one cell may hold several."""

import ast
import json
import re
import unicodedata
from contextlib import suppress

from starhop.logs.names import plain_name

BAR = "|"
_DOT_OR_SLASH = re.compile(r"\s*/\s*|(?<=\S)\.(?=\S)")


def plain(text: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def split_categories(text: str, separator: str) -> list[str]:
    """A separator after a backslash is a part of the name."""
    parts = re.split(rf"(?<!\\){re.escape(separator)}", text) if separator else [text]
    names = (part.replace("\\" + separator, separator).strip() if separator else part for part in parts)
    return [*dict.fromkeys(name for name in names if name)]


def levels_of(category: str) -> list[str]:
    """From the top down, in their plain form. Where `>` separates them, a level may hold dots and slashes."""
    text = plain(category)
    return [level.strip() for level in text.split(">")] if ">" in text else _DOT_OR_SLASH.split(text)


def without_brackets(texts: list[str]) -> list[str]:
    """A list, as JSON or as Python prints it, is joined with bars. One inside it is a path."""
    joined = {text: _joined(text) for text in set(texts) if text.startswith("[")}
    return [joined.get(text, text) for text in texts]


def find_separator(texts: list[str], column: str) -> str:
    """A comma may be a part of a name, as in `Food, Beverages & Tobacco`. Empty if no cell has several."""
    cells = set(texts)
    for separator in BAR, ";":
        if any(separator in re.sub(r"&#?\w+;", "", cell) for cell in cells):
            return separator
    parts = {part.strip() for cell in cells if "," in cell for part in cell.split(",")}
    is_plural = plain_name(column).endswith(("categories", "genres"))
    return "," if parts and (is_plural or not cells.isdisjoint(parts - {""})) else ""


def _joined(text: str) -> str:
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return BAR.join(map(_name, parse(text))).encode(errors="replace").decode()
    return text


def _name(entry: object) -> str:
    if isinstance(entry, dict):
        entry = entry.get("name")
    return " > ".join(map(str, entry)) if isinstance(entry, list) else "" if entry is None else str(entry)
