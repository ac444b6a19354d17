"""The report of one model's evaluation: scores, slices, and some sessions with their lists."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import metadata
from typing import Any

import numpy as np

from starhop.api.evaluate import Evaluation, evaluate, held_out_examples, live_replay, percent, replayed
from starhop.api.fitting import BASELINES
from starhop.api.model import Model, runtime_of
from starhop.api.runtime import Runtime
from starhop.evaluation.metrics import figures, gains
from starhop.evaluation.ranks import Ranking, rank_views
from starhop.evaluation.significance import interval
from starhop.experiments.evaluation_text import SLICES, remarks, slice_tables
from starhop.experiments.figures import TESTED
from starhop.experiments.reports import plots
from starhop.experiments.reports.plots import Point
from starhop.experiments.reports.report import Plot, Report, Section
from starhop.experiments.split import VIEWS
from starhop.experiments.tables import LIVE_NOTE, NAMES, VIEW_TITLES, Table, metric_at, pairs_of
from starhop.inference.lists import NO_ITEM, Rules
from starhop.items import UNKNOWN
from starhop.live.baselines import LIVE_BASELINES
from starhop.logs.dataset import Dataset
from starhop.models.base import Job, Run, no_validation
from starhop.registry import specify
from starhop.sessions import EVENTS, Examples, Sessions
from starhop.support.cores import default_threads
from starhop.support.progress import SILENT, Progress

_SESSIONS = 8
_MOST_LINES = 10


def evaluation_report(
    model: Model, data: Dataset, result: Evaluation, command: str | None = None, progress: Progress = SILENT
) -> Report:
    """This also scores baselines on the same examples, and for a live result the frozen model."""
    facts = model.facts
    rankings = {"papers": result.papers, "new_items": result.new_items}
    scored = {view: one for view, one in rankings.items() if len(one.ranks)}
    view = result.view if result.view in scored else "papers"
    sections = [
        _scores(result, scored),
        _rivals(model, data, result, scored, view, progress),
        _slices(result, view),
        _sessions(model, data, scored[view], view, max(result.ks), result.live),
    ]
    notes = [
        f"Starhop {metadata.version('starhop')}, recipe {facts.recipe}, seed {facts.seed}. "
        f"Trained on {facts.trained.sessions:,} sessions and {facts.trained.items:,} items.",
        *facts.notes,
        f"Settings: {pairs_of(facts.settings)}.",
    ]
    name = f"{facts.model}, live," if result.live else facts.model
    title = f"The model {name} on {result['sessions']:,} sessions that it has not seen"
    subtitle = f"Version {model.version}" if model.version else ""
    return Report(title, subtitle, command, sections, notes)


def _scores(result: Evaluation, rankings: dict[str, Ranking]) -> Section:
    def points(metric: str) -> Iterator[Point]:
        for view in sorted(rankings, key=lambda view: view != result.view):
            for k in result.ks:
                yield _point(f"{view.replace('_', ' ')}, K = {k}", rankings[view], metric, k)

    drawing = plots.rows({NAMES[metric]: list(points(metric)) for metric in TESTED}, bars=True)
    plot = Plot("evaluate-scores", "Scores in percent. Lines are 95% intervals over sessions.", drawing)
    header, *rows = result.table()
    title = "Live scores" if result.live else "Scores"
    table = Table(f"{title} in percent", [NAMES.get(name, name) for name in header], rows)
    return Section(title, " ".join(remarks(result)), [plot], [table])


def _point(label: str, ranking: Ranking, metric: str, k: int) -> Point:
    each = gains(ranking.ranks, k)[metric]
    return Point(label, float(each.mean()), interval(each[None], ranking.examples.sessions))


def _rivals(
    model: Model, data: Dataset, result: Evaluation, views: Iterable[str], plotted: str, progress: Progress
) -> Section:
    name, depth, runtime = model.facts.model, max(result.ks), runtime_of(model)
    if result.live:
        frozen = evaluate(model, data, depth, progress=progress)
        title, text = "Live, frozen and the live baselines", LIVE_NOTE
        both = {
            f"{name}, live": [result.papers, result.new_items],
            f"{name}, frozen": [frozen.papers, frozen.new_items],
            **{one: replayed(runtime, data, depth, progress, one) for one in LIVE_BASELINES},
        }
    elif (window := runtime.window) is None:
        return Section("Baselines", "A model of format 1 keeps no sessions to fit them on. Train it again.")
    else:
        title = "Baselines"
        text = (
            f"Fitted on the newest {len(window.sessions):,} training sessions, which the model keeps, "
            "and scored on the same examples."
        )
        both = {name: [result.papers, result.new_items]} | {
            one: _baseline(one, runtime, window.sessions, result.papers.examples, depth, progress)
            for one in BASELINES
            if one != name
        }
    rivals = {view: {label: own[at] for label, own in both.items()} for at, view in enumerate(VIEWS)}
    panels = {
        metric_at(metric, depth): [_point(*rival, metric, depth) for rival in rivals[plotted].items()]
        for metric in TESTED
    }
    caption = f"{VIEW_TITLES[plotted]}. Lines are 95% intervals over sessions."
    plot = Plot(
        "evaluate-live" if result.live else "evaluate-baselines", caption, plots.rows(panels, bars=True)
    )
    columns = {f"{metric}@{k}": metric_at(metric, k) for k in result.ks for metric in TESTED}
    tables = []
    for view in sorted(views, key=lambda view: view != plotted):
        scores = {label: figures(ranking, result.ks) for label, ranking in rivals[view].items()}
        rows = [[label, *(percent(own[key]) for key in columns)] for label, own in scores.items()]
        tables.append(Table(VIEW_TITLES[view], ["model", *columns.values()], rows))
    return Section(title, text, [plot], tables)


def _baseline(
    name: str, model: Runtime, sessions: Sessions, examples: Examples, k: int, progress: Progress
) -> list[Ranking]:
    baseline = specify(name).build()
    baseline.fit(Job(sessions, Run(), no_validation, known_items=len(model.items)).recent())
    builder = replace(model.builder, predictor=baseline)
    return rank_views(
        builder, examples, k, [True, False], progress, f"Scoring {name}", threads=default_threads()
    )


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


def _sessions(model: Model, data: Dataset, ranking: Ranking, view: str, k: int, live: bool) -> Section:
    runtime, repeats, rng = runtime_of(model), view == "papers", np.random.default_rng(0)
    shuffled = rng.permutation(len(ranking.ranks))
    firsts = np.unique(ranking.examples.sessions[shuffled], return_index=True)[1]
    chosen = shuffled[np.sort(firsts)[:_SESSIONS]]
    drawn = ranking.examples.take(chosen)
    lists = _lists(runtime, data, drawn, Rules(min(k, _MOST_LINES), repeats), live)
    # The ranking's examples are in the model's rows, which cannot name the items that it lacks.
    examples = held_out_examples(runtime.boundary, data)
    same = (examples.sessions == drawn.sessions[:, None]) & (examples.lengths == drawn.lengths[:, None])
    examples = examples.take(same.argmax(1))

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
            "listed": [item(name) for name in listed],
        }
        for start, end, target, rank, listed in zip(
            examples.starts, examples.ends, examples.targets, ranking.ranks[chosen], lists, strict=True
        )
    ]
    text = f"Drawn at random from the held-out examples, hits and misses alike. {VIEW_TITLES[view]}."
    if live:
        text += " Each list is the one of its moment in the replay."
    return Section("Some sessions", text, sessions=sessions)


def _lists(model: Runtime, data: Dataset, examples: Examples, rules: Rules, live: bool) -> list[list[str]]:
    """The ids listed for each example. They come from the code that gave the ranks, so that the two agree."""
    if live:
        replay, stage = live_replay(model, data)
        replay = replay.take(np.isin(replay.examples.ends, examples.ends))
        ((lists,),) = replay.lister(lambda _: stage)([slice(0, len(examples))], [rules])
        by_end = dict(zip(replay.examples.ends, lists.items, strict=True))
        listed = [by_end[end] for end in examples.ends]
    else:
        listed = list(model.builder.top(examples.compact(), rules).items)
    ids = [*model.items.ids_of(range(len(model.items))), *model.rows_of(data.items.ids)[1]]
    return [[ids[row] for row in rows if row != NO_ITEM] for rows in listed]
