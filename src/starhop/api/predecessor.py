"""Training over a model: what the new one takes from the folder, and what is refused beforehand."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from starhop.api.save import Origin, held_feed, require_enough
from starhop.arrays import Floats, within
from starhop.catalogue.catalogue import SMALLEST_COVERAGE, coverage
from starhop.catalogue.changes import count_changes, describe_changes, judge_catalogue
from starhop.catalogue.feed import Feed
from starhop.errors import LogError, MissingModelError, UpdateError
from starhop.history.orders import Orders
from starhop.store.manifest import Manifest
from starhop.store.read import read_contents
from starhop.store.write import held_manifests


@dataclass(frozen=True)
class Predecessor:
    """The model in the folder that a new one will be saved to."""

    manifest: Manifest
    origin: Origin

    @classmethod
    def of(cls, folder: Path) -> "Predecessor | None":
        manifest = held_manifests(folder)[0]
        if manifest is None:
            return None
        feed = held_feed(folder, manifest)
        return cls(manifest, Origin(folder.resolve(), manifest.version, manifest.identity, feed))

    def check(self, clicks: int, feed: Feed | None, ids: list[str], lately: Floats) -> None:
        """Refuse a log or a catalogue that looks broken beside the old ones."""
        require_enough(self.origin.folder, self.manifest, clicks)
        old = self.origin.feed
        if old and feed and (problems := judge_catalogue(old, feed, ids, lately)):
            changes = count_changes(old, feed)
            ending = "Nothing was written. If the catalogue is right, give --force."
            lines = ["The catalogue was refused.", describe_changes(changes), *problems, ending]
            raise UpdateError("\n".join(lines), {"problems": problems, "catalogue_changes": changes})

    def carried_over(self, ids: list[str], lately: Floats) -> Feed | None:
        feed = self.origin.feed
        if feed and coverage(feed, ids, lately) < SMALLEST_COVERAGE:
            raise LogError(
                f"The catalogue of the model in {self.origin.folder} has almost none of the clicked items. "
                "Give a new one with --items, or drop it with --no-items."
            )
        return feed

    def orders(self) -> Orders | None:
        """None also if the model is damaged."""
        with suppress(MissingModelError):
            if self.manifest.orders:
                return Orders.restored(
                    within(read_contents(self.origin.folder, self.manifest).arrays, "orders")
                )
        return None
