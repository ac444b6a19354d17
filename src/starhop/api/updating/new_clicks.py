"""Finds the clicks of a log that are new to a model, and scores the model on them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from starhop.api.live_parts import live_stage, replay_of, require_same_context
from starhop.api.runtime import Runtime
from starhop.api.updating.guards import FEWEST_EXAMPLES, UpdateReport, judge_clicks, judge_file
from starhop.api.validation import VALIDATION_K
from starhop.arrays import evenly
from starhop.errors import LogError, UpdateError
from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.history.merge import Merged, merge
from starhop.history.window import Window
from starhop.items import UNKNOWN, ItemIndex
from starhop.live.learning import live_figures
from starhop.live.replay import Replay
from starhop.live.stage import LiveStage
from starhop.logs.dataset import Dataset
from starhop.logs.log_account import MAX_SESSION_CLICKS
from starhop.logs.spans import parse_span
from starhop.models.base import Run

_MOST_SCORED = 3000


@dataclass(frozen=True)
class NewClicks:
    """A new log beside what a model remembers. Rows are the model's trained items, and then the new ones."""

    before: Window
    merged: Merged
    items: ItemIndex
    journal: dict[str, Any] | None
    """How far the model will have read a journal, if that is where its newest clicks are from."""


def _window_of(model: Runtime) -> Window:
    if window := model.window:
        return window
    raise UpdateError(
        "This model cannot be updated: it was saved in format 1, which keeps no record of the clicks that it "
        "learned. Train it once more. It can still take a catalogue."
    )


def receive(model: Runtime, log: Dataset, run: Run, report: UpdateReport) -> NewClicks:
    """Find the log's new clicks, and fill in the report on them."""
    window, sessions, trained = _window_of(model), log.sessions, ItemIndex(model.contents.ids)
    if window.sessions.times is not None and sessions.times is None:
        raise LogError(
            "The model learned from a log with times, and this one has none. Name the column with --time."
        )
    if window.sessions.times is None:
        sessions = replace(sessions, times=None)
    require_same_context(model, log)
    rows = trained.rows(log.items.ids)
    unknown = rows == UNKNOWN
    added = np.flatnonzero(unknown & (sessions.counts(len(rows)) >= model.facts.min_count))
    rows[added] = len(trained) + np.arange(len(added))
    kept = (rows != UNKNOWN)[sessions.clicks]
    places = np.flatnonzero(sessions.marked_lengths(kept))
    visitors = log.visitors(places)
    merged = merge(
        replace(window, aliases=np.concatenate([window.aliases, log.aliases(places)])),
        sessions.keep(kept).renumbered(rows),
        visitors,
        parse_span(log.reading.get("gap") or ""),
        model.boundary.trained,
        log.reading.get("max_session_clicks", MAX_SESSION_CLICKS),
    )
    items = ItemIndex([*trained.ids, *log.items.take(added).ids])

    report.clicks, report.skipped = int(merged.fresh.sum()), dict(merged.skipped)
    if not kept.all():
        report.skipped["item below --min-count"] = int((~kept).sum())
    later = sessions.take(model.boundary.unseen(log)).clicks
    rare = int(((rows == UNKNOWN) & (model.items.rows(log.items.ids) == UNKNOWN))[later].sum())
    if report.clicks or rare >= FEWEST_EXAMPLES:
        _measure(model, merged, items, rare, {item for item, _ in log.item_changes}, run, report)
        # A journal's times and columns were checked when it took them, and no copy can cut it short.
        if "journal" not in log.reading:
            report.problems += judge_file(report, window.sessions, merged, model.facts.cutoff)
        if "journal" not in log.reading or report.clicks + rare >= FEWEST_EXAMPLES:
            report.problems += judge_clicks(
                report, model.facts.validation, len(merged.window.sessions.examples(merged.fresh))
            )
    return NewClicks(window, merged, items, log.reading.get("journal"))


def nothing_new(model: Runtime, window: Window | None = None) -> NewClicks:
    window = window or _window_of(model)
    merged = Merged(window, np.zeros(len(window.sessions.clicks), np.bool_), {})
    return NewClicks(window, merged, ItemIndex(model.contents.ids), model.facts.reading.get("journal"))


def _measure(
    model: Runtime,
    merged: Merged,
    items: ItemIndex,
    rare: int,
    announced: set[str],
    run: Run,
    report: UpdateReport,
) -> None:
    """`rare` counts the skipped clicks on unknown items. Those `announced` in a journal are not unknown."""
    sessions, (rows, _), facts = merged.window.sessions, model.rows_of(items.ids), model.facts
    clicks = sessions.clicks[merged.fresh]
    report.new_items = len(np.unique(clicks[clicks >= len(model.contents.ids)]))
    unknown = rows >= len(model.items)
    unknown[unknown] = [items.ids[row] not in announced for row in np.flatnonzero(unknown).tolist()]
    report.unknown_percent = 100 * (int(unknown[clicks].sum()) + rare) / (len(clicks) + rare)
    examples = sessions.renumbered(rows).examples(merged.fresh)
    k, label = VALIDATION_K, "Scoring the old model"
    ranking = rank_examples(
        model.builder, examples.thinned(_MOST_SCORED), k, run.repeats, run.progress, label, run.threads
    )
    report.before = figures(ranking, [k])
    if facts.validation.needs_live and report.clicks:
        replay, stage = replay_of_new_clicks(model, merged, items)
        report.before_live = live_figures(replay.take(evenly(len(replay.times), _MOST_SCORED)), stage, k, run)


def replay_of_new_clicks(model: Runtime, merged: Merged, items: ItemIndex) -> tuple[Replay, LiveStage]:
    rows, unknown = model.rows_of(items.ids)
    sessions, stage = merged.window.sessions.renumbered(rows), live_stage(model, unknown)
    examples = sessions.examples(merged.fresh)
    return replay_of(model, stage, sessions, merged.window.visitors, merged.fresh, examples), stage
