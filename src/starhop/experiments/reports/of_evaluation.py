"""The report of one model's evaluation: scores, slices, and some sessions with their lists."""

from collections.abc import Iterator
from importlib import metadata
from typing import Any

import numpy as np

from starhop.api.evaluate import Evaluation, held_out_examples
from starhop.api.model import Model, runtime_of
from starhop.evaluation.metrics import gains
from starhop.evaluation.ranks import Ranking
from starhop.evaluation.significance import interval
from starhop.experiments.evaluation_text import SLICES, remarks, slice_tables
from starhop.experiments.figures import TESTED
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section
from starhop.experiments.tables import NAMES, VIEW_TITLES, Table, pairs_of
from starhop.inference.lists import NO_ITEM, Rules
from starhop.items import UNKNOWN
from starhop.logs.dataset import Dataset
from starhop.sessions import EVENTS

_SESSIONS = 8
_MOST_LINES = 10


def evaluation_report(model: Model, data: Dataset, result: Evaluation, command: str | None = None) -> Report:
    facts = model.facts
    rankings = {"papers": result.papers, "new_items": result.new_items}
    scored = {view: one for view, one in rankings.items() if len(one.ranks)}
    view = result.view if result.view in scored else "papers"
    sections = [
        _scores(result, scored),
        _slices(result, view),
        _sessions(model, data, scored[view], view, max(result.ks)),
    ]
    notes = [
        f"Starhop {metadata.version('starhop')}, recipe {facts.recipe}, seed {facts.seed}. "
        f"Trained on {facts.trained.sessions:,} sessions and {facts.trained.items:,} items.",
        *facts.notes,
        f"Settings: {pairs_of(facts.settings)}.",
    ]
    title = f"The model {facts.model} on {result['sessions']:,} sessions that it has not seen"
    subtitle = f"Version {model.version}" if model.version else ""
    return Report(title, subtitle, command, sections, notes)


def _scores(result: Evaluation, rankings: dict[str, Ranking]) -> Section:
    def points(metric: str) -> Iterator[Point]:
        for view in sorted(rankings, key=lambda view: view != result.view):
            for k in result.ks:
                each = gains(rankings[view].ranks, k)[metric]
                reach = interval(each[None], rankings[view].examples.sessions)
                yield Point(f"{view.replace('_', ' ')}, K = {k}", float(each.mean()), reach)

    svg = plots.rows({NAMES[metric]: list(points(metric)) for metric in TESTED}, bars=True)
    plot = Plot("evaluate-scores", "Scores in percent. Lines are 95% intervals over sessions.", svg)
    header, *rows = result.table()
    table = Table("Scores in percent", [NAMES.get(name, name) for name in header], rows)
    return Section("Scores", " ".join(remarks(result)), [plot], [table])


def _slices(result: Evaluation, view: str) -> Section:
    k, slices = max(result.ks), (result if view == "papers" else result[view])["slices"]
    panels = {
        f"{NAMES[metric]}@{k}": [
            Point(f"{SLICES[kind]}: {band}", scores[f"{metric}@{k}"])
            for kind, bands in slices.items()
            for band, scores in bands.items()
            if scores["examples"]
        ]
        for metric in TESTED[:2]
    }
    plot = Plot("evaluate-slices", f"{VIEW_TITLES[view]}.", plots.rows(panels, bars=True))
    return Section("Slices", plots=[plot], tables=list(slice_tables(result)))


def _sessions(model: Model, data: Dataset, ranking: Ranking, view: str, k: int) -> Section:
    """The lists come from the list builder, as the ranks did, so that the two agree."""
    runtime, repeats, rng = runtime_of(model), view == "papers", np.random.default_rng(0)
    shuffled = rng.permutation(len(ranking.ranks))
    firsts = np.unique(ranking.examples.sessions[shuffled], return_index=True)[1]
    chosen = shuffled[np.sort(firsts)[:_SESSIONS]]
    lists = runtime.builder.top(ranking.examples.take(chosen).compact(), Rules(min(k, _MOST_LINES), repeats))
    # The ranking's examples are in the model's rows, which cannot name the items that it lacks.
    examples = held_out_examples(runtime.boundary, data)
    examples = examples.take(np.searchsorted(examples.ends, ranking.examples.ends[chosen]))

    def item(name: str, event: int = 0) -> dict[str, Any]:
        unknown = runtime.items.rows([name])[0] == UNKNOWN
        tags = [EVENTS[event]] * bool(event) + ["not in training"] * bool(unknown)
        return {"id": name, "title": model.title(name), "tags": tags}

    def event(at: int) -> int:
        return 0 if examples.events is None else int(examples.events[at])

    sessions = [
        {
            "first": max(1, end - start - _MOST_LINES + 1),
            "clicks": [
                item(data.items.ids[examples.clicks[at]], event(at))
                for at in range(max(start, end - _MOST_LINES), end)
            ],
            "target": item(data.items.ids[target], event(end)),
            "outcome": f"Rank {rank}." if rank else f"Not in the top {k}.",
            "listed": [item(runtime.items.ids[row]) for row in listed if row != NO_ITEM],
        }
        for start, end, target, rank, listed in zip(
            examples.starts, examples.ends, examples.targets, ranking.ranks[chosen], lists.items, strict=True
        )
    ]
    text = f"Drawn at random from the held-out examples, hits and misses alike. {VIEW_TITLES[view]}."
    return Section("Some sessions", text, sessions=sessions)
