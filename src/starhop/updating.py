"""Brings a model up to date with a new log."""

from dataclasses import dataclass, replace

import numpy as np

from starhop import fitting, registry
from starhop.arrays import Ints, Mask, within
from starhop.errors import LogError, UpdateError
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.guards import Report, judge_clicks
from starhop.items import UNKNOWN, ItemIndex
from starhop.logs.log import Log
from starhop.logs.merge import Merged, merge
from starhop.logs.spans import parse_span
from starhop.logs.window import Window, visitors_of
from starhop.model import Model
from starhop.models.base import Job, Run
from starhop.products import Products
from starhop.sessions import Examples, Sessions
from starhop.shelf.describing import attributes_for
from starhop.store.contents import Contents
from starhop.store.manifest import Trained

_MOST_SCORED = 3000


@dataclass(frozen=True)
class Arrival:
    """A new log beside what a model remembers. Rows are the model's trained items, and then the new ones."""

    before: Window
    merged: Merged
    items: ItemIndex


def window_of(model: Model) -> Window:
    if arrays := within(model.contents.arrays, "window"):
        return Window.restored(arrays)
    raise UpdateError(
        "This model cannot be updated: it was saved in format 1, which keeps no record of the clicks that it "
        "learned. Train it once more. It can still take a catalogue."
    )


def receive(model: Model, log: Log, run: Run, report: Report) -> Arrival:
    """Find the log's new clicks, and fill in the report on them."""
    window, sessions, trained = window_of(model), log.sessions, ItemIndex(model.contents.ids)
    if window.sessions.times is not None and sessions.times is None:
        raise LogError(
            "The model learned from a log with times, and this one has none. Name the column with --time."
        )
    if window.sessions.times is None:
        sessions = replace(sessions, times=None)
    rows = trained.rows(log.items.ids)
    unknown = rows == UNKNOWN
    added = np.flatnonzero(unknown & (sessions.counts(len(rows)) >= model.facts.min_count))
    rows[added] = len(trained) + np.arange(len(added))
    kept = (rows != UNKNOWN)[sessions.clicks]
    visitors = visitors_of(log, np.flatnonzero(sessions.marked_lengths(kept)))
    merged = merge(
        window, sessions.keep(kept).renumbered(rows), visitors, parse_span(log.reading.get("gap") or "")
    )
    items = ItemIndex([*trained.ids, *log.items.take(added).ids])

    rare = sessions.clicks[~kept]
    report.clicks, report.skipped = int(merged.fresh.sum()), dict(merged.skipped)
    if len(rare):
        report.skipped["item below --min-count"] = len(rare)
    if report.clicks:
        _measure(
            model, merged, items, int((model.items.rows(log.items.ids) == UNKNOWN)[rare].sum()), run, report
        )
    return Arrival(window, merged, items)


def _measure(model: Model, merged: Merged, items: ItemIndex, unknown: int, run: Run, report: Report) -> None:
    sessions, rows, facts = merged.window.sessions, model.items.rows(items.ids), model.facts
    clicks = sessions.clicks[merged.fresh]
    report.new_items = len(np.unique(clicks[clicks >= len(model.contents.ids)]))
    report.unknown_percent = 100 * (int((rows == UNKNOWN)[clicks].sum()) + unknown) / (len(clicks) + unknown)
    rows[rows == UNKNOWN] = len(model.items) + np.arange((rows == UNKNOWN).sum())
    examples = sessions.renumbered(rows).examples(merged.fresh)
    sample = examples.take(slice(None, None, len(examples) // _MOST_SCORED + 1))
    k, label = fitting.VALIDATION_K, "Scoring the old model"
    report.before = figures(rank_examples(model.engine, sample, k, run.repeats, run.progress, label), [k])
    jump = 0 if sessions.times is None or facts.cutoff is None else int(sessions.times.max()) - facts.cutoff
    report.problems += judge_clicks(report, facts.validation.figures[f"recall@{k}"], len(examples), jump)


def learn(
    model: Model, arrival: Arrival, products: Products | None, keep: int, run: Run, report: Report
) -> Contents:
    """The model with the new clicks learned, and without its catalogue."""
    facts, old, merged = model.facts, len(model.contents.ids), arrival.merged
    # Every new click is learned, even where the log is larger than the window.
    first = int(np.searchsorted(merged.window.sessions.offsets, merged.fresh.argmax(), "right")) - 1
    taught = merged.window.sessions.newest(
        max(keep, len(merged.fresh) - merged.window.sessions.offsets[first])
    )
    fresh, kept = merged.fresh[-len(taught.clicks) :], _kept_items(taught, arrival.items, old, products)
    rows = np.full(len(arrival.items), UNKNOWN)
    rows[kept] = np.arange(len(kept))
    items, still = arrival.items.take(kept), kept[kept < old]
    report.retired_items = old - len(still)

    attributes = attributes_for(products, items.ids)
    job = Job(taught.renumbered(rows), run, _no_validation, known_items=len(items), attributes=attributes)
    remembered = arrival.before.sessions.renumbered(rows)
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
    sessions, before = merged.window.sessions, arrival.before.sessions
    trained = Trained(
        sessions=facts.trained.sessions + len(sessions) - len(before),
        clicks=facts.trained.clicks + report.clicks,
        items=len(items),
        examples=facts.trained.examples + sessions.example_count - before.example_count,
        dropped=facts.trained.dropped,
    )
    cutoff = None if sessions.times is None else max(int(sessions.times.max()) + 1, facts.cutoff or 0)
    changes = {
        "trained": trained,
        "cutoff": cutoff,
        "holdout": None,
        "updates": facts.updates + 1,
        "keep": keep,
        "events": fitting.count_events(job.sessions),
    }
    learned = np.sort(np.concatenate([window.forgotten, window.visitors]))
    arrays = fitting.saved_arrays(recommender, job.sessions, len(items), window, learned)
    return Contents(facts.model_copy(update=changes), items.ids, arrays)


def _kept_items(sessions: Sessions, items: ItemIndex, old: int, products: Products | None) -> Ints:
    """Items with no click in the window stay if the catalogue has them, or until they outnumber the rest."""
    kept = sessions.counts(len(items)) > 0
    clicked = int(kept.sum())
    if products is not None:
        kept[:old] |= ItemIndex(products.ids).rows(items.ids[:old]) != UNKNOWN
    kept[np.flatnonzero(~kept[:old])[-clicked:]] = True
    return np.flatnonzero(kept)


def _of_new_sessions(sessions: Sessions, fresh: Mask) -> Examples:
    """The examples of the sessions of which the old model has seen nothing."""
    return sessions.take(np.flatnonzero(sessions.marked_lengths(~fresh) == 0)).examples()


def _no_validation(predictor: object) -> float:
    raise NotImplementedError("A model that resumes must extend itself without validation sessions.")
