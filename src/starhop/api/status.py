"""`status`: how old a folder's model, its catalogue and a journal's newest event are."""

import os
from dataclasses import dataclass
from pathlib import Path

from starhop.live.journal.places import Place, open_journal
from starhop.sessions import SECOND, wall_clock
from starhop.store.read import read_catalogue_arrays, read_manifest, written_at


@dataclass(frozen=True)
class Status:
    """Ages are in seconds, and None where there is no such thing."""

    version: str
    model_age: float
    """Since the newest click that it learned or, if its log had no times, since it was saved."""
    catalogue_age: float | None
    event_age: float | None

    @classmethod
    def of(
        cls, version: str, cutoff: int | None, made: int, catalogue: int | None, event: int | None
    ) -> "Status":
        now = wall_clock()
        ages = (None if time is None else max(now - time, 0) / SECOND for time in (catalogue, event))
        return cls(version, max(now - min(cutoff or made, made), 0) / SECOND, *ages)


def status(folder: str | os.PathLike[str], journal: Place | None = None) -> Status:
    """It does not load the model, so it is quick enough for a monitor."""
    folder, event = Path(folder), None
    manifest = read_manifest(folder)
    made = written_at(folder, manifest.files.arrays)
    if journal is not None:
        with open_journal(journal) as opened:
            newest = opened.newest("event")
            event = newest and newest.received
    has_catalogue = manifest.files.catalogue or read_catalogue_arrays(folder, manifest)
    catalogue = (manifest.catalogue_time or made) if has_catalogue else None
    return Status.of(manifest.version, manifest.cutoff, made, catalogue, event)
