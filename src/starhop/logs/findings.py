"""What the stages of reading find out, gathered for the `Log`."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from starhop.logs.options import Reading

if TYPE_CHECKING:
    from starhop.logs.exports.export import Export


@dataclass
class Findings:
    reading: Reading = field(default_factory=Reading)
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    export: "Export | None" = None

    def drop(self, reason: str, rows: int) -> None:
        if rows:
            self.dropped[reason] = self.dropped.get(reason, 0) + rows
