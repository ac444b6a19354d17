"""Many strings in two arrays, which processes share through a mapped file, and an index of such ids."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise, starmap
from typing import overload

import numpy as np

from starhop.arrays import Array, Ints, offsets_of
from starhop.items import UNKNOWN, tidy
from starhop.support.jit import inline, kernel

_ERRORS = "surrogatepass"


class Texts(Sequence[str]):
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`."""

    def __init__(self, data: Ints, offsets: Ints) -> None:
        self.data, self.offsets = data, offsets
        self._bytes, self._bounds = data.data, offsets.data

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Texts":
        if isinstance(texts, Texts):
            return texts
        joined = "".join(texts)
        sizes = map(len, texts if joined.isascii() else (text.encode(errors=_ERRORS) for text in texts))
        data = np.frombuffer(bytearray(joined, "utf-8", _ERRORS), np.uint8)
        return cls(data, offsets_of(np.fromiter(sizes, np.int64, len(texts))))

    def arrays(self) -> dict[str, Array]:
        return {"data": self.data, "offsets": self.offsets}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, at: int) -> str: ...

    @overload
    def __getitem__(self, at: slice) -> list[str]: ...

    def __getitem__(self, at: int | slice) -> str | list[str]:
        if isinstance(at, slice):
            return [self[one] for one in range(len(self))[at]]
        at += len(self) if at < 0 else 0
        return str(self._bytes[self._bounds[at] : self._bounds[at + 1]], "utf-8", _ERRORS)

    def __iter__(self) -> Iterator[str]:
        whole, bounds = self.data.tobytes(), pairwise(self._bounds)
        if whole.isascii():
            return map(whole.decode().__getitem__, starmap(slice, bounds))
        return (whole[first:end].decode(errors=_ERRORS) for first, end in bounds)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Texts | list):
            return NotImplemented
        theirs = Texts.of(other)
        return np.array_equal(self.offsets, theirs.offsets) and np.array_equal(self.data, theirs.data)


class TextIndex:
    """Finds distinct ids as `ItemIndex` does, with a few bytes for each in place of a string and an entry."""

    def __init__(self, ids: Texts) -> None:
        self._ids, self._slots = ids, np.full(2 << len(ids).bit_length(), UNKNOWN, np.int32)
        _fill(self._slots, ids.data, ids.offsets)

    def rows(self, ids: Iterable[str]) -> Ints:
        asked = list(ids) if not isinstance(ids, Texts) else ids
        rows = self._exact(asked)
        if missed := {at: tidy(asked[at]) for at in np.flatnonzero(rows == UNKNOWN).tolist()}:
            found = zip(missed.values(), self._exact(list(missed.values())).tolist(), strict=True)
            rows[list(missed)] = [
                self._decomposed.get(item, row) if row == UNKNOWN else row for item, row in found
            ]
        return rows

    def _exact(self, ids: Sequence[str]) -> Ints:
        asked = Texts.of(ids)
        return _find(self._slots, self._ids.data, self._ids.offsets, asked.data, asked.offsets)

    @cached_property
    def _decomposed(self) -> dict[str, int]:
        if unicodedata.is_normalized("NFC", str(self._ids.data.data, "utf-8", _ERRORS)):
            return {}
        return {
            tidy(item): row
            for row, item in enumerate(self._ids)
            if not unicodedata.is_normalized("NFC", item)
        }


@inline
def _slot(slots: Ints, data: Ints, offsets: Ints, text: Ints) -> int:
    """The one that holds the text, or else the empty one where it belongs. The hash is FNV-1a."""
    hashed = 0x811C9DC5
    for byte in text:
        hashed = (hashed ^ int(byte)) * 0x100000001B3
    slot = (hashed ^ hashed >> 29) & (len(slots) - 1)
    while slots[slot] != UNKNOWN and not np.array_equal(
        data[offsets[slots[slot]] : offsets[slots[slot] + 1]], text
    ):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _fill(slots: Ints, data: Ints, offsets: Ints) -> None:
    for row in range(len(offsets) - 1):
        slots[_slot(slots, data, offsets, data[offsets[row] : offsets[row + 1]])] = row


@kernel
def _find(slots: Ints, data: Ints, offsets: Ints, asked: Ints, bounds: Ints) -> Ints:
    rows = np.empty(len(bounds) - 1, np.int32)
    for at in range(len(rows)):
        rows[at] = slots[_slot(slots, data, offsets, asked[bounds[at] : bounds[at + 1]])]
    return rows
