"""The Python API. `starhop` exposes these names, and imports this module when one is first used."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from starhop import choices, registry
from starhop.arrays import within
from starhop.checkpoints import SECONDS, Checkpoints
from starhop.errors import LogError, ModelFolderError, SettingsError
from starhop.evaluation.metrics import Figures
from starhop.fitting import BASELINES, count_events, fit, run_key, saved_arrays
from starhop.inference.engine import recent_clicks
from starhop.logs.benchmark import Benchmark, is_benchmark, read_benchmark
from starhop.logs.history import training_history
from starhop.logs.log import Log
from starhop.logs.window import default_size, first_window
from starhop.model import Model
from starhop.products import Products
from starhop.progress import Progress
from starhop.scoring import Evaluation, score
from starhop.shelf.describing import attributes_for
from starhop.shelf.shelf import require_fit, stocked
from starhop.store.contents import Contents
from starhop.store.manifest import Facts, Trained
from starhop.store.read import damaged, read_folder, read_manifest
from starhop.store.write import roll_back
from starhop.team import Team
from starhop.updating.update import update as apply_update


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


def read_items(
    source: Any, *, encoding: str | None = None, columns: Mapping[str, str] | None = None
) -> Products:
    """Read a catalogue from a file or a table. docs/catalogue.md has the rules."""
    from starhop.logs.products import read_products

    given = {"encoding": encoding, "columns": dict(columns or {})}
    products = read_products(source, encoding=encoding, columns=columns)
    return replace(products, reading={name: value for name, value in given.items() if value})


def train(
    data: Any,
    model: str = registry.DEFAULT_MODEL,
    *,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    items: Any = None,
    holdout: str | None = None,
    repeats: bool = False,
    min_count: int = 1,
    keep: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    baselines: bool = True,
    watch: Callable[[Figures], None] | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    checkpoint_seconds: float = SECONDS,
    team: Team | None = None,
    progress: bool | Progress = True,
) -> Model:
    """Train a model on what `read_log` returns, or on anything that it reads.

    `holdout`, such as "7d" or "10%", keeps the newest sessions unseen for `evaluate`. `repeats` aims
    training at lists that may hold the session's own items. Items with fewer than `min_count` training
    clicks are left out. `baselines` also validates a popularity and a neighbour model, for comparison.
    `watch` is called with a network's validation figures after each epoch.

    `items` is a catalogue: what `read_items` returns, or anything that it reads. `keep` is the most clicks
    that the model remembers for `update`. `checkpoints` names the folder that the model will be saved to:
    a run that was killed then goes on where it was.
    """
    spec = registry.specify(model, recipe, settings)
    run = choices.run(seed, threads, device, progress)
    products = _as_products(items, {})
    data = as_data(data, seed=seed, progress=run.progress)
    run = replace(run, repeats=repeats or isinstance(data, Benchmark), team=team or run.team)
    history = training_history(data, holdout, choices.whole("min_count", min_count, 1))
    sessions, ids = history.sessions, history.items.ids
    keep = default_size(sessions) if keep is None else choices.window_size(keep)
    window = first_window(history, data, keep)
    if products is not None:
        require_fit(products, ids, recent_clicks(sessions))
    if checkpoints is not None or run.team.size > 1:
        key = run_key(spec, sessions, run)
        run = replace(
            run,
            checkpoints=None
            if checkpoints is None
            else Checkpoints(Path(checkpoints), key, checkpoint_seconds),
        )
    others = [name for name in BASELINES if baselines and name != model]
    fitted = fit(spec, sessions, run, others, watch, attributes=attributes_for(products, ids))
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
        events=count_events(sessions),
        keep=keep,
    )
    arrays = saved_arrays(fitted.recommender, sessions, len(ids), window, history.boundary.trained)
    # Built from its arrays, as `load` would, so that saving cannot change a list.
    return _assemble(
        stocked(Contents(facts, ids, arrays), products), spec.settings.network if spec.first_stage else model
    )


def update(
    model: Model | str | os.PathLike[str],
    data: Any = None,
    *,
    items: Any = None,
    force: bool = False,
    keep: int | None = None,
    threads: int | None = None,
    device: str = "auto",
    progress: bool | Progress = True,
) -> Model:
    """A model that has also learned the new clicks in a log, or has a new catalogue, or both.

    The given model, or folder, is left as it is. The result's `report` says what was found. Past the limits
    in docs/updating.md this raises `UpdateError`, unless `force` is set.
    """
    model = model if isinstance(model, Model) else load(model)
    facts = model.facts
    if data is None and items is None:
        raise SettingsError("There is nothing to update with. Give a log, or a catalogue as --items.")
    keep = facts.keep if keep is None else choices.window_size(keep)
    run = choices.run((facts.seed + facts.updates + 1) % 2**31, threads, device, progress)
    products = _as_products(items, facts.catalogue_reading)
    log = None if data is None else as_data(data, like=facts.reading, progress=run.progress)
    if isinstance(log, Benchmark):
        raise LogError("An update takes logs, and not a benchmark folder.")
    contents, report = apply_update(
        model, log, products, force, keep, replace(run, repeats=facts.view == "papers")
    )
    updated = _assemble(contents, model.code)
    updated.report = report
    return updated


def rollback(folder: str | os.PathLike[str]) -> str:
    """Swap the model in a folder for the one that its last update replaced. Returns that one's version."""
    roll_back(Path(folder))
    return read_manifest(Path(folder)).version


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
    predictor = registry.restore(facts.model, facts.settings, within(contents.arrays, "model"), code)
    return Model(contents, predictor, code)


def _as_products(items: Any, reading: Mapping[str, Any]) -> Products | None:
    return items if items is None or isinstance(items, Products) else read_items(items, **reading)


def as_data(data: Any, **options: Any) -> Log | Benchmark:
    return data if isinstance(data, Log | Benchmark) else read_log(data, **options)
