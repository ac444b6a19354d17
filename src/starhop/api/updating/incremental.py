"""Continues a model on new clicks, and keeps its size bounded."""

from dataclasses import replace

import numpy as np

from starhop import registry
from starhop.api import fitting
from starhop.api.runtime import Runtime
from starhop.api.updating.guards import UpdateReport
from starhop.api.updating.new_clicks import NewClicks
from starhop.arrays import Ints, Mask, within
from starhop.catalogue.attributes import attributes_for
from starhop.catalogue.feed import Feed
from starhop.items import UNKNOWN, ItemIndex
from starhop.models.base import Job, Run
from starhop.sessions import Examples, Sessions
from starhop.store.contents import Contents
from starhop.store.manifest import Trained


def learn(
    model: Runtime, incoming: NewClicks, feed: Feed | None, keep: int, run: Run, report: UpdateReport
) -> Contents:
    """The model with the new clicks learned, and without its catalogue."""
    facts, old, merged = model.facts, len(model.contents.ids), incoming.merged
    # Every new click is learned, even where the log is larger than the window.
    sessions, before = merged.window.sessions, incoming.before.sessions
    oldest_new = sessions.offsets[:-1][sessions.marked_lengths(merged.fresh) > 0].min(
        initial=len(merged.fresh)
    )
    taught = sessions.newest(max(keep, len(merged.fresh) - oldest_new))
    fresh, kept = merged.fresh[-len(taught.clicks) :], _kept_items(taught, incoming.items, old, feed)
    rows = np.full(len(incoming.items), UNKNOWN)
    rows[kept] = np.arange(len(kept))
    items, still = incoming.items.take(kept), kept[kept < old]
    report.retired_items = old - len(still)

    attributes = attributes_for(feed, items.ids)
    job = Job(taught.renumbered(rows), run, _no_validation, known_items=len(items), attributes=attributes)
    remembered = incoming.before.sessions.renumbered(rows)
    earlier = replace(job, sessions=remembered.keep(remembered.clicks != UNKNOWN), known_items=len(still))
    spec = registry.respecify(facts.model, facts.settings, model.code)
    recommender = spec.build()
    if len(earlier.sessions) and recommender.resume(within(model.contents.arrays, "model"), still, earlier):
        recommender.review(earlier, _of_new_sessions(job.sessions, fresh))
        recommender.extend(job, fresh)
        report.notes += recommender.notes
    else:
        fitted = fitting.fit(spec, job.sessions, run, known_items=len(items), attributes=attributes)
        recommender = fitted.recommender
        facts = facts.model_copy(update={"validation": fitted.validation, "notes": fitted.notes})
        report.notes += fitted.notes

    window = merged.window.trimmed(keep)
    window = replace(window, sessions=window.sessions.renumbered(rows))
    trained = Trained(
        sessions=facts.trained.sessions + len(sessions) - len(before),
        clicks=facts.trained.clicks + report.clicks,
        items=len(items),
        examples=facts.trained.examples + sessions.example_count - before.example_count,
        dropped=facts.trained.dropped,
    )
    changes = {
        "trained": trained,
        "cutoff": None if sessions.times is None else sessions.now + 1,
        "holdout": None,
        "updates": facts.updates + 1,
        "keep": keep,
        "events": fitting.count_events(job.sessions),
    }
    # With times, hashes only settle ties at the cut-off. Without, they alone tell what has been learned.
    learned = np.sort(window.visitors)
    if sessions.times is None:
        learned = np.union1d(model.boundary.trained, merged.window.visitors)
    arrays = fitting.saved_arrays(recommender, None, job.sessions, len(items), window, learned)
    return Contents(facts.model_copy(update=changes), items.ids, arrays)


def _kept_items(sessions: Sessions, items: ItemIndex, old: int, feed: Feed | None) -> Ints:
    """Items with no click in the window stay if the catalogue has them, or until they outnumber the rest."""
    kept = sessions.counts(len(items)) > 0
    clicked = int(kept.sum())
    if feed is not None:
        kept[:old] |= ItemIndex(feed.ids).rows(items.ids[:old]) != UNKNOWN
    kept[np.flatnonzero(~kept[:old])[-clicked:]] = True
    return np.flatnonzero(kept)


def _of_new_sessions(sessions: Sessions, fresh: Mask) -> Examples:
    """The examples of the sessions of which the old model has seen nothing."""
    return sessions.take(np.flatnonzero(sessions.marked_lengths(~fresh) == 0)).examples()


def _no_validation(predictor: object, items: int | None = None) -> float:
    raise NotImplementedError("A model that resumes must extend itself without validation sessions.")
