"""What the stages of reading find out, gathered for the `Log`."""

from dataclasses import dataclass, field

from starhop.logs.options import Reading


@dataclass(frozen=True)
class Findings:
    reading: Reading = field(default_factory=Reading)
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)

    def drop(self, reason: str, rows: int) -> None:
        if rows:
            self.dropped[reason] = self.dropped.get(reason, 0) + rows
