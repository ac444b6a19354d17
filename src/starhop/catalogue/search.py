"""Finds items by the words of their ids and titles."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from starhop.arrays import offsets_of

_MARKS = re.compile("[\u0300-\u036f]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i", "\u2019": "'"}
)


def folded(text: str) -> str:
    """Without case and accents."""
    if text.isascii():
        return text.lower()
    return _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)


class TextSearch:
    def __init__(self, texts: Sequence[str]) -> None:
        encoded = [folded(text).encode(errors="replace") + b"\n" for text in texts]
        self._text, self._offsets = b"".join(encoded), offsets_of(np.array([len(one) for one in encoded]))

    def matches(self, query: str) -> Iterator[int]:
        """The places of the texts that hold every word, in order."""
        words = folded(query).encode(errors="replace").split()
        longest, start = max(words, key=len, default=b"\n"), 0
        while (found := self._text.find(longest, start)) >= 0:
            place = int(np.searchsorted(self._offsets, found, "right")) - 1
            start = int(self._offsets[place + 1])
            if all(word in self._text[self._offsets[place] : start] for word in words):
                yield place
