"""The Python API. `starhop` exposes these names, and imports this module when one is first used."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from starhop import choices, registry
from starhop.arrays import under, within
from starhop.errors import LogError, ModelFolderError, SettingsError
from starhop.evaluation.metrics import Figures
from starhop.fitting import BASELINES, fit
from starhop.inference.engine import recent_clicks
from starhop.logs.benchmark import Benchmark, is_benchmark, read_benchmark
from starhop.logs.history import training_history
from starhop.logs.log import Log
from starhop.model import Model
from starhop.progress import Progress
from starhop.scoring import Evaluation, score
from starhop.store.contents import Contents
from starhop.store.manifest import Facts, Trained
from starhop.store.read import damaged, read_folder


def read_log(source: Any, *more: Any, **options: Any) -> Log | Benchmark:
    """Read logs from files or tables, or one benchmark folder. docs/logs.md lists the options."""
    sources = [*source, *more] if isinstance(source, list | tuple) else [source, *more]
    folders = [Path(one) for one in sources if isinstance(one, str | os.PathLike) and is_benchmark(Path(one))]
    if not folders:
        from starhop.logs import read

        return read.read_log(sources, **options)
    if len(sources) > 1:
        raise LogError(f"{folders[0]} is a benchmark folder, which cannot be joined with other data.")
    return read_benchmark(folders[0])


def train(
    data: Any,
    model: str = registry.DEFAULT_MODEL,
    *,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    holdout: str | None = None,
    repeats: bool = False,
    min_count: int = 1,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    baselines: bool = True,
    watch: Callable[[Figures], None] | None = None,
    progress: bool | Progress = True,
) -> Model:
    """Train a model on what `read_log` returns, or on anything that it reads.

    `holdout`, such as "7d" or "10%", keeps the newest sessions unseen for `evaluate`. `repeats` aims
    training at lists that may hold the session's own items. Items with fewer than `min_count` training
    clicks are left out. `baselines` also validates a popularity and a neighbour model, for comparison.
    `watch` is called with a network's validation figures after each epoch.
    """
    spec = registry.specify(model, recipe, settings)
    run = choices.run(seed, threads, device, progress)
    data = as_data(data, seed=seed, progress=run.progress)
    run = replace(run, repeats=repeats or isinstance(data, Benchmark))
    history = training_history(data, holdout, choices.whole("min_count", min_count, 1))
    sessions = history.sessions
    fitted = fit(spec, sessions, run, [name for name in BASELINES if baselines and name != model], watch)
    facts = Facts(
        release=metadata.version("starhop"),
        model=spec.name,
        recipe=recipe,
        settings=spec.values,
        seed=run.seed,
        threads=run.threads,
        view="papers" if run.repeats else "new_items",
        holdout=holdout,
        min_count=min_count,
        cutoff=history.boundary.cutoff,
        trained=Trained(
            sessions=len(sessions),
            clicks=len(sessions.clicks),
            items=len(history.items),
            examples=sessions.example_count,
            dropped=history.dropped,
        ),
        validation=fitted.validation,
        reading=data.reading if isinstance(data, Log) else {},
        notes=fitted.notes,
    )
    arrays = {
        **under("model", fitted.recommender.arrays()),
        **under(
            "catalogue", {"clicks": sessions.counts(len(history.items)), "lately": recent_clicks(sessions)}
        ),
        "trained_sessions": history.boundary.trained,
    }
    # Built from its arrays, as `load` would, so that saving cannot change a list.
    return _assemble(
        Contents(facts, history.items.ids, arrays), spec.settings.network if spec.first_stage else model
    )


def load(folder: str | os.PathLike[str], code: str | None = None) -> Model:
    """Open a model folder. A model of your own needs its `code`, as `file.py:Class`: a folder runs none."""
    folder = Path(folder)
    contents = read_folder(folder)
    try:
        return _assemble(contents, code)
    except SettingsError as error:
        raise ModelFolderError(
            f"Cannot open the model in {folder}, perhaps from a newer release. {error}"
        ) from error
    except (KeyError, ValueError, RuntimeError) as error:
        raise damaged(folder, f"its arrays do not fit {contents.facts.model} ({error})") from error


def evaluate(
    model: Model, data: Any, k: int | Iterable[int] = 20, *, progress: bool | Progress = True
) -> Evaluation:
    """Score the sessions that come after the model's cut-off, or a benchmark's test file, in both views."""
    ks, watcher = choices.list_lengths(k), choices.watcher(progress)
    return score(model, as_data(data, like=model.facts.reading, progress=watcher), ks, watcher)


def _assemble(contents: Contents, code: str | None) -> Model:
    facts = contents.facts
    return Model(
        contents, registry.restore(facts.model, facts.settings, within(contents.arrays, "model"), code)
    )


def as_data(data: Any, **options: Any) -> Log | Benchmark:
    return data if isinstance(data, Log | Benchmark) else read_log(data, **options)
