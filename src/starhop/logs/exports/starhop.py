"""What `starhop inspect --export` writes."""

from starhop.logs.exports.export import Export

STARHOP = Export(
    "Starhop", marks=("session, items, times",), columns={"session": ("session",), "item": ("items",)}
)
