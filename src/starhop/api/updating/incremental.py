"""Continues a model on new clicks, and keeps its size bounded."""

from dataclasses import replace

import numpy as np

from starhop import registry
from starhop.api import fitting
from starhop.api.live_parts import live_ranker
from starhop.api.runtime import Runtime
from starhop.api.updating.guards import UpdateReport
from starhop.api.updating.new_clicks import NewClicks, replay_of_new_clicks
from starhop.arrays import Ints, Mask, within
from starhop.catalogue.feed import Feed
from starhop.catalogue.line_up import attributes_for, item_info_for
from starhop.history.window import Keep
from starhop.items import UNKNOWN, ItemIndex
from starhop.live.learning import LiveExamples
from starhop.live.stage import ranker_scoring
from starhop.models.base import Job, Run, no_validation
from starhop.ranking.perceptron import Perceptron
from starhop.ranking.perceptron_fitting import CONTINUING, Recipe, fitted
from starhop.sessions import Examples, Sessions
from starhop.store.contents import Contents
from starhop.store.manifest import Trained

_FEWEST_REPLAYED, _REPLAYED_ONE_IN = 3000, 5
"""A list costs several times what learning a click does, so the live ranker goes on with a sample."""


def learn(
    model: Runtime, incoming: NewClicks, feed: Feed | None, keep: Keep, run: Run, report: UpdateReport
) -> Contents:
    """The model with the new clicks learned, and without its catalogue."""
    facts, old, merged = model.facts, len(model.contents.ids), incoming.merged
    # Every new click is learned, even where the log is larger than the window.
    sessions, before = merged.window.sessions, incoming.before.sessions
    oldest_new = sessions.offsets[:-1][sessions.marked_lengths(merged.fresh) > 0].min(
        initial=len(merged.fresh)
    )
    taught = sessions.newest(max(len(keep.newest(sessions).clicks), len(merged.fresh) - oldest_new))
    fresh, kept = merged.fresh[-len(taught.clicks) :], _kept_items(taught, incoming.items, old, feed)
    rows = np.full(len(incoming.items), UNKNOWN)
    rows[kept] = np.arange(len(kept))
    items, still = incoming.items.take(kept), kept[kept < old]
    report.retired_items = old - len(still)

    attributes, info = attributes_for(feed, items.ids, model.catalogue), item_info_for(feed, items.ids)
    job = Job(
        taught.renumbered(rows),
        run,
        no_validation,
        known_items=len(items),
        attributes=attributes,
        item_info=info,
    )
    remembered = incoming.before.sessions.renumbered(rows)
    earlier = replace(job, sessions=remembered.keep(remembered.clicks != UNKNOWN), known_items=len(still))
    spec = registry.respecify(facts.model, facts.settings, model.code)
    recommender = spec.build()
    if len(earlier.sessions) and recommender.resume(within(model.contents.arrays, "model"), still, earlier):
        recommender.review(earlier, _of_new_sessions(job.sessions, fresh))
        recommender.extend(job, fresh)
        report.notes += recommender.notes
        ranker = _continued_live_ranker(model, incoming, run)
    else:
        retrained = fitting.fit(
            spec, job.sessions, run, live=True, known_items=len(items), attributes=attributes, item_info=info
        )
        recommender, ranker = retrained.recommender, retrained.live_ranker
        facts = facts.model_copy(update={"validation": retrained.validation, "notes": retrained.notes})
        report.notes += retrained.notes

    window = merged.window.trimmed(keep)
    window = replace(window, sessions=window.sessions.renumbered(rows))
    trained = Trained(
        sessions=facts.trained.sessions + len(sessions) - len(before),
        clicks=facts.trained.clicks + report.clicks,
        items=len(items),
        examples=facts.trained.examples + sessions.example_count - before.example_count,
        dropped=facts.trained.dropped,
    )
    reading = {name: one for name, one in facts.reading.items() if name != "journal"}
    changes = {
        "trained": trained,
        "cutoff": None if sessions.times is None else sessions.now + 1,
        "holdout": None,
        "updates": facts.updates + 1,
        "keep": keep.clicks,
        "keep_age": keep.age,
        "reading": reading | ({"journal": incoming.journal} if incoming.journal else {}),
        "events": fitting.count_events(job.sessions),
    }
    # With times, hashes only settle ties at the cut-off. Without, they alone tell what has been learned.
    learned = np.sort(window.visitors)
    if sessions.times is None:
        learned = np.union1d(model.boundary.trained, merged.window.visitors)
    arrays = fitting.saved_arrays(recommender, ranker, job.sessions, len(items), window, learned)
    return Contents(facts.model_copy(update=changes), items.ids, arrays)


def _continued_live_ranker(model: Runtime, incoming: NewClicks, run: Run) -> Perceptron | None:
    ranker = live_ranker(model)
    if incoming.merged.window.sessions.times is None or not incoming.merged.fresh.any():
        return ranker
    replay, stage = replay_of_new_clicks(model, incoming.merged, incoming.items)
    most = max(_FEWEST_REPLAYED, len(replay.times) // _REPLAYED_ONE_IN) if ranker else len(replay.times)
    contests = LiveExamples.of(replay, replace(stage, scoring=ranker_scoring(None)), run, most).contests
    afresh = None if ranker else fitted([contests], run, Recipe())
    return afresh or fitted([contests], run, CONTINUING, ranker) or ranker


def _kept_items(sessions: Sessions, items: ItemIndex, old: int, feed: Feed | None) -> Ints:
    """Items with no click in the window stay if the catalogue has them, or until they outnumber the rest."""
    kept = sessions.counts(len(items)) > 0
    clicked = int(kept.sum())
    if feed is not None:
        kept[:old] |= feed.index.rows(items.ids[:old]) != UNKNOWN
    kept[np.flatnonzero(~kept[:old])[-clicked:]] = True
    return np.flatnonzero(kept)


def _of_new_sessions(sessions: Sessions, fresh: Mask) -> Examples:
    """The examples of the sessions of which the old model has seen nothing."""
    return sessions.take(np.flatnonzero(sessions.marked_lengths(~fresh) == 0)).examples()
