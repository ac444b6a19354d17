"""Trains one model, scores it, and notes all that any experiment asks of a run."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import starhop
from starhop.api.evaluate import replayed
from starhop.api.fitting import fit
from starhop.api.model import Model, runtime_of
from starhop.arrays import Ints, under
from starhop.errors import StarhopError
from starhop.evaluation.metrics import Figures
from starhop.evaluation.ranks import Ranking
from starhop.experiments.model_configs import ModelConfig
from starhop.experiments.split import VIEWS, Split
from starhop.experiments.star_weights import has_star, star_weights
from starhop.experiments.stopwatch import Stopwatch
from starhop.models.base import Run
from starhop.sessions import SECOND, Sessions
from starhop.support.own_code import explained
from starhop.support.progress import SILENT

_warm: set[tuple[str, bool]] = set()


@dataclass(frozen=True)
class RunSpec:
    """What one run trains, and on what."""

    config: ModelConfig
    split: Split
    seed: int
    with_curve: bool = False
    """Whether to score the validation sessions after each epoch."""
    live: bool = False
    """Whether the held-out clicks are replayed in time order, with the model following them."""
    rest: bool = False
    """Whether the lists are also scored on the rest of each session."""


def measure(task: RunSpec, run: Run, depth: int) -> tuple[dict[str, Any], dict[str, Ints]]:
    """JSON values, and for each view the targets' ranks and the items' best ranks, down to `depth`."""
    config, data = task.config, task.split.data
    _warm_up(config, run, task.live)
    curve: list[dict[str, Any]] = []
    training = Stopwatch(run.progress)

    def watch(figures: Figures) -> None:
        so_far = training.without_validation()
        curve.append({"epoch": len(curve) + 1, "seconds": so_far.wall, "cpu_seconds": so_far.cpu, **figures})

    model = starhop.train(
        data,
        config.model,
        recipe=config.spec.recipe,
        settings=config.settings,
        items=task.split.catalogue,
        seed=task.seed,
        threads=run.threads,
        device=run.device,
        baselines=False,
        validate=task.with_curve or task.live,
        live=task.live and not config.baseline,
        watch=watch if task.with_curve else None,
        progress=training,
        **task.split.options,
    )
    training_time = training.elapsed()
    # Loading compiled code is no part of a prediction's time.
    model.recommend_many([[runtime_of(model).id(0)]] * 2)
    scoring = Stopwatch()
    rankings = dict(zip(VIEWS, _rankings(model, task, depth, run), strict=True))
    scoring_time = scoring.elapsed()
    examples = rankings["papers"].examples  # One prediction for each gives its list in both views.
    facts = {
        "validation": None if config.baseline else model.facts.validation.figures,
        **({"validation_live": model.facts.validation.live} if task.live else {}),
        "notes": model.facts.notes,
        "parameters": runtime_of(model).parameter_count,
        "history": model.history,
        "training_sessions": model.facts.trained.sessions,
        "seconds": training_time.wall,
        "cpu_seconds": training_time.cpu,
        "prediction_ms": 1000 * scoring_time.wall / len(examples),
        "prediction_cpu_ms": 1000 * scoring_time.cpu / len(examples),
        **({"curve": curve} if task.with_curve else {}),
        "gates": star_weights(config.spec, model, examples) if has_star(config.spec) else [],
    }
    ranks = {view: ranking.ranks for view, ranking in rankings.items()}
    for view, ranking in rankings.items():
        ranks |= under(f"{view}_rest", ranking.rest._asdict()) if ranking.rest else {}
    return facts, ranks | {f"{view}_best": ranking.best_ranks for view, ranking in rankings.items()}


def cause_of(error: Exception) -> str:
    return (
        str(error)
        if isinstance(error, StarhopError)
        else explained(error) or f"{type(error).__name__}: {error}"
    )


def _rankings(model: Model, task: RunSpec, depth: int, run: Run) -> list[Ranking]:
    if task.live:
        return replayed(
            runtime_of(model),
            task.split.data,
            depth,
            run.progress,
            task.config.baseline,
            run.threads,
            task.rest,
        )
    result = starhop.evaluate(
        model, task.split.data, depth, rest=task.rest, threads=run.threads, progress=run.progress
    )
    return [result.papers, result.new_items]


def _warm_up(config: ModelConfig, run: Run, live: bool) -> None:
    """Loads a model's libraries and compiled code, which would otherwise count as its first training time."""
    spec = config.spec
    if (spec.name, live) not in _warm and not config.own_code:
        _warm.add((spec.name, live))
        sessions = Sessions.from_lists([[start % 7, (start + 1) % 7, start % 7] for start in range(12)])
        if live:
            sessions = replace(sessions, times=np.arange(len(sessions.clicks)) * SECOND)
        with suppress(StarhopError):
            fit(spec, sessions, replace(run, progress=SILENT), (), live=live)
