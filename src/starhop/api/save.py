"""What a save or a rollback keeps of the folder: the model before, and the newest stock."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from starhop.catalogue.catalogue import fits
from starhop.catalogue.feed import Feed
from starhop.catalogue.line_up import with_catalogue
from starhop.catalogue.merge import rebased
from starhop.catalogue.stored_feed import stored_feed
from starhop.errors import MissingModelError, ModelFolderError
from starhop.store.contents import Contents
from starhop.store.manifest import Manifest
from starhop.store.read import read_catalogue_arrays, read_contents, read_manifest, read_previous
from starhop.store.write import changing, check_writable, commit, held_manifests, write_data

SMALLEST_SHARE_OF_CLICKS = 1 / 5


@dataclass(frozen=True)
class Origin:
    """What a folder held when a model, or the one that it was updated from, was last read or written."""

    folder: Path
    version: str
    identity: str
    feed: Feed | None


def save(
    folder: Path,
    contents: Contents,
    feed: Feed | None,
    origin: Origin | None,
    replaces: str | None,
    force: bool,
) -> Origin:
    """`feed` is the model's catalogue."""
    check_writable(folder)
    with changing(folder):
        current, previous = held_manifests(folder)
        origin = origin if origin and origin.folder == folder.resolve() else None
        wanted = feed
        if replaces is not None and not _holds(current, replaces, origin):
            if not (current and origin and _changes_only_stock(contents, feed, origin)):
                raise ModelFolderError(
                    f"Another program replaced the model in {folder} during this update. "
                    "Nothing was written: run the update again."
                )
            contents, feed = read_contents(folder, current), held_feed(folder, current)
        if current and not force:
            require_enough(folder, current, contents.facts.trained.clicks)
        theirs = held_feed(folder, current) if current else None
        chosen = _newest(wanted, origin.feed if origin else None, theirs, contents)
        manifest = write_data(folder, contents if chosen is feed else with_catalogue(contents, chosen))
        if current and current.identity != manifest.identity and _is_whole(folder, current):
            previous = current
        commit(folder, manifest, previous)
    return Origin(folder.resolve(), manifest.version, manifest.identity, wanted)


def roll_back(folder: Path) -> str:
    """Swap the model and the previous one. The catalogue stays, if it is about that model's items too."""
    if read_previous(folder) is None:
        read_manifest(folder)
        raise ModelFolderError(f"{folder} holds no previous model. Training or updating over one keeps it.")
    with changing(folder):
        current, restored = held_manifests(folder)[0], read_previous(folder)
        assert restored
        contents, feed = (
            read_contents(folder, restored),
            held_feed(folder, current) if current else None,
        )
        if feed and _may_take(contents, feed) and not feed.equals(held_feed(folder, restored)):
            restored = write_data(folder, with_catalogue(contents, feed))
        commit(folder, restored, current)
    return restored.version


def held_feed(folder: Path, manifest: Manifest) -> Feed | None:
    """None also if the catalogue's file is damaged."""
    with suppress(MissingModelError):
        if arrays := read_catalogue_arrays(folder, manifest):
            return stored_feed(arrays, manifest.catalogue_time)
    return None


def require_enough(folder: Path, current: Manifest, clicks: int) -> None:
    if clicks < SMALLEST_SHARE_OF_CLICKS * current.trained.clicks:
        raise ModelFolderError(
            f"The model in {folder} learned from {current.trained.clicks:,} clicks, and the new one has "
            f"{clicks:,}, which is under a fifth. Is the log whole? Nothing was written. "
            "If it is right, give --force (in Python, force=True)."
        )


def _holds(current: Manifest | None, version: str, origin: Origin | None) -> bool:
    """Whether the folder holds the model of that version, with any catalogue."""
    if current and origin and origin.version == version:
        return current.identity == origin.identity
    return current is not None and current.version == version


def _changes_only_stock(contents: Contents, feed: Feed | None, origin: Origin) -> bool:
    return contents.identity == origin.identity and feed is not None and not feed.equals(origin.feed)


def _newest(ours: Feed | None, base: Feed | None, theirs: Feed | None, contents: Contents) -> Feed | None:
    """Of a model's catalogue and the folder's, which may each have changed since both were `base`."""
    if theirs is None or theirs.equals(base) or not _may_take(contents, theirs):
        return ours
    if ours is None or ours.equals(base):
        return theirs
    return ours if base is None else rebased(ours, base, theirs)


def _may_take(contents: Contents, feed: Feed) -> bool:
    return not contents.facts.catalogue_dropped and fits(feed, contents)


def _is_whole(folder: Path, manifest: Manifest) -> bool:
    with suppress(MissingModelError):
        read_contents(folder, manifest)
        return True
    return False
