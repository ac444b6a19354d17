"""The part of a log or benchmark that a model may learn from."""

from dataclasses import dataclass, replace

import numpy as np

from starhop.arrays import Ints, Mask
from starhop.errors import LogError
from starhop.history.split import Boundary, by_first_click, clicks_before, cutoff_time, first_held_out
from starhop.items import ItemIndex
from starhop.logs.dataset import Dataset
from starhop.sessions import Examples, Sessions
from starhop.support import spill

FEWEST_SESSIONS = 10


@dataclass(frozen=True)
class History:
    """Training sessions with an item index of their own, which owes nothing to the held-out ones."""

    sessions: Sessions
    items: ItemIndex
    boundary: Boundary
    dropped: dict[str, int]
    """Clicks of training sessions that were left out, by reason."""
    places: Ints
    """Of the sessions, in the data."""
    valid: Examples | None
    """Those that came with the data. An item that training lacks has a row far beyond the others."""


def training_history(data: Dataset, holdout: str | None, min_count: int) -> History:
    sessions = data.sessions
    if data.test is not None and holdout is not None:
        raise LogError("The data's own test file is its holdout. Leave --holdout out.")
    first = first_held_out(sessions, holdout)
    in_time = clicks_before(sessions, first)
    kept = in_time
    if min_count > 1:
        frequent = sessions.keep(in_time).counts(len(data.items)) >= min_count
        kept = in_time & spill.gather(frequent, sessions.clicks)
    _require_enough(data, holdout, in_time, min_count, kept)

    training = sessions.keep(kept)
    order = by_first_click(training)
    rows = np.arange(len(data.items), dtype=np.int32) + 2 * len(order)
    rows[order] = np.arange(len(order))
    trained = spill.stored(np.sort(data.hashes(slice(first))))
    dropped = {
        "after the cut-off": int(sessions.offsets[first] - in_time.sum()),
        "item below --min-count": int(in_time.sum() - kept.sum()),
    }
    history = History(
        training.renumbered(rows),
        data.items.take(order),
        Boundary(cutoff_time(sessions, first), trained),
        {reason: count for reason, count in dropped.items() if count},
        spill.stored(np.flatnonzero(sessions.marked_lengths(kept))),
        data.valid and replace(data.valid, clicks=rows[data.valid.clicks], targets=rows[data.valid.targets]),
    )
    spill.release()
    return history


def _require_enough(data: Dataset, holdout: str | None, in_time: Mask, min_count: int, kept: Mask) -> None:
    def usable(clicks: Mask) -> int:
        return int((data.sessions.marked_lengths(clicks) > 1).sum())

    if usable(kept) >= FEWEST_SESSIONS:
        return
    lines = [
        "The log is too small to split into training and validation sessions, "
        f"which takes at least {FEWEST_SESSIONS} sessions of two clicks or more.",
        data.account(),
    ]
    if holdout is not None:
        lines.append(f"  left before the cut-off of --holdout {holdout}: {usable(in_time):,}")
    if min_count > 1:
        lines.append(f"  left after --min-count {min_count}: {usable(kept):,}")
    raise LogError("\n".join(lines))
