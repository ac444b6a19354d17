"""The Python API. `starhop` exposes these names, and imports this module when one is first used."""

import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from starhop import registry
from starhop.arrays import under, within
from starhop.bars import Bars
from starhop.errors import LogError, ModelFolderError, SettingsError
from starhop.fitting import BASELINES, fit
from starhop.inference.engine import recent_clicks
from starhop.logs.benchmark import Benchmark, is_benchmark, read_benchmark
from starhop.logs.history import training_history
from starhop.logs.log import Log
from starhop.model import Model
from starhop.models.base import Run
from starhop.progress import SILENT, Progress
from starhop.scoring import Evaluation, score
from starhop.settings import choices
from starhop.store.contents import Contents
from starhop.store.manifest import Facts, Trained
from starhop.store.read import damaged, read_folder

DEVICES = ("auto", "cpu", "cuda")
LARGEST_K = 1000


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
    progress: bool | Progress = True,
) -> Model:
    """Train a model on what `read_log` returns, or on anything that it reads.

    `holdout`, such as "7d" or "10%", keeps the newest sessions unseen for `evaluate`. `repeats` aims
    training at lists that may hold the session's own items. Items with fewer than `min_count` training
    clicks are left out.
    """
    spec = registry.specify(model, recipe, settings)
    run = Run(
        _whole("seed", seed, 0, 2**31 - 1),
        _whole("threads", min(_cores(), 8) if threads is None else threads, 1, 1024),
        device,
        progress=_progress(progress),
    )
    if device not in DEVICES:
        raise SettingsError(f"There is no device {device!r}. {choices(device, DEVICES)}")
    data = _data(data, seed=seed, progress=run.progress)
    run = replace(run, repeats=repeats or isinstance(data, Benchmark))
    history = training_history(data, holdout, _whole("min_count", min_count, 1, 2**31 - 1))
    sessions = history.sessions
    fitted = fit(spec, sessions, run, [name for name in BASELINES if name != model])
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
            examples=len(sessions.clicks) - len(sessions),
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
    return _assemble(Contents(facts, history.items.ids, arrays), model)


def load(folder: str | os.PathLike[str], code: str | None = None) -> Model:
    """Open a model folder. A model of your own needs its `code`, as `file.py:Class`: a folder runs none."""
    folder = Path(folder)
    contents = read_folder(folder)
    name = contents.facts.model
    if registry.is_own_code(name):
        if code is None or not registry.is_own_code(code):
            raise ModelFolderError(
                f"{folder} was trained with the code {name}, which runs only if you name it. "
                f"If you trust that file, pass it with --code (in Python, code=)."
            )
        name = code
    try:
        return _assemble(contents, name)
    except SettingsError as error:
        raise ModelFolderError(
            f"Cannot open the model in {folder}, perhaps from a newer release. {error}"
        ) from error
    except (KeyError, ValueError, RuntimeError) as error:
        raise damaged(folder, f"its arrays do not fit {name} ({error})") from error


def evaluate(
    model: Model, data: Any, k: int | Iterable[int] = 20, *, progress: bool | Progress = True
) -> Evaluation:
    """Score the sessions that come after the model's cut-off, or a benchmark's test file, in both views."""
    ks = sorted({_whole("k", one, 1, LARGEST_K) for one in (k if isinstance(k, Iterable) else [k])})
    if not ks:
        raise SettingsError("Give at least one k.")
    watcher = _progress(progress)
    return score(model, _data(data, like=model.facts.reading, progress=watcher), ks, watcher)


def _assemble(contents: Contents, name: str) -> Model:
    return Model(contents, registry.restore(name, contents.facts.settings, within(contents.arrays, "model")))


def _data(data: Any, **options: Any) -> Log | Benchmark:
    return data if isinstance(data, Log | Benchmark) else read_log(data, **options)


def _progress(progress: bool | Progress) -> Progress:
    if isinstance(progress, Progress):
        return progress
    return Bars() if progress else SILENT


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _whole(name: str, value: Any, lowest: int, highest: int) -> int:
    if not (isinstance(value, numbers.Integral) and lowest <= int(value) <= highest):
        raise SettingsError(f"{name} must be a whole number from {lowest:,} to {highest:,}, not {value!r}.")
    return int(value)
