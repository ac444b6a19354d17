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
from starhop.replacing import Predecessor
from starhop.saving import Origin, roll_back
from starhop.scoring import Evaluation, score
from starhop.shelf.describing import attributes_for
from starhop.shelf.reading import read_catalogue
from starhop.shelf.records import merged
from starhop.shelf.shelf import require_fit, stocked
from starhop.store.contents import Contents
from starhop.store.manifest import Facts, Trained
from starhop.store.read import damaged, read_folder
from starhop.team import Team
from starhop.updating.update import update as apply_update


def read_log(source: Any, *more: Any, **options: Any) -> Log | Benchmark:
    """Read logs from files or tables, or one benchmark folder. docs/logs.md lists the options."""
    sources = [*source, *more] if isinstance(source, list | tuple) else [source, *more]
    folders = [Path(one) for one in sources if isinstance(one, str | os.PathLike) and is_benchmark(Path(one))]
    if not folders:
        from starhop.logs import read

        if options.get("threads") is not None:
            choices.thread_count(options["threads"])
        return read.read_log(sources, **options)
    if len(sources) > 1:
        raise LogError(f"{folders[0]} is a benchmark folder, which cannot be joined with other data.")
    return read_benchmark(folders[0])


def read_items(
    source: Any, *, encoding: str | None = None, columns: Mapping[str, str] | None = None
) -> Products:
    """Read a catalogue from a file or a table. docs/catalogue.md has the rules."""
    return read_catalogue(source, encoding, columns)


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
    over: str | os.PathLike[str] | None = None,
    force: bool = False,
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

    `over` names that folder too. Its catalogue is then learned from, unless `items` is another or False, and
    data that looks broken beside its model is refused before training, unless `force` is set.
    """
    spec = registry.specify(model, recipe, settings)
    run = choices.run(seed, threads, device, progress)
    old = None if over is None else Predecessor.of(Path(over))
    products = _as_products(items, old.origin.products if old else None, False, threads)
    data = as_data(data, seed=seed, threads=threads, progress=run.progress)
    run = replace(run, repeats=repeats or isinstance(data, Benchmark), team=team or run.team)
    history = training_history(data, holdout, choices.whole("min_count", min_count, 1))
    sessions, ids = history.sessions, history.items.ids
    keep = default_size(sessions) if keep is None else choices.window_size(keep)
    window = first_window(history, data, keep)
    if old or products:
        lately = recent_clicks(sessions)
        if products:
            require_fit(products, ids, lately)
        if old and not force:
            old.check(len(sessions.clicks), products, ids, lately)
        if old and items is None:
            products = old.carried_over(ids, lately)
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
        catalogue_dropped=items is False,
    )
    arrays = saved_arrays(fitted.recommender, sessions, len(ids), window, history.boundary.trained)
    # Built from its arrays, as `load` would, so that saving cannot change a list.
    trained = _assemble(
        stocked(Contents(facts, ids, arrays), products), spec.settings.network if spec.first_stage else model
    )
    trained.origin = old.origin if old else None
    trained.checkpoints = run.checkpoints
    return trained


def update(
    model: Model | str | os.PathLike[str],
    data: Any = None,
    *,
    items: Any = None,
    merge: bool = False,
    force: bool = False,
    keep: int | None = None,
    threads: int | None = None,
    device: str = "auto",
    progress: bool | Progress = True,
) -> Model:
    """A model that has also learned the new clicks in a log, or has a new catalogue, or both.

    With `merge`, `items` may be a part of the catalogue: some of its items, or some of its columns.
    The given model, or folder, is left as it is. The result's `report` says what was found. Past the limits
    in docs/updating.md this raises `UpdateError`, unless `force` is set.
    """
    model = model if isinstance(model, Model) else load(model)
    facts = model.facts
    if data is None and items is None and keep is None:
        raise SettingsError("There is nothing to update with. Give a log, or a catalogue as --items.")
    keep = facts.keep if keep is None else choices.window_size(keep)
    run = choices.run((facts.seed + facts.updates + 1) % 2**31, threads, device, progress)
    earlier = model.shelf.products if model.shelf else None
    if merge and (earlier is None or items is None):
        raise SettingsError("--merge takes --items FILE, and a model that has a catalogue to merge it into.")
    products = _as_products(items, earlier, merge, threads)
    if merge and earlier and products:
        products = merged(earlier, products)
    log = None if data is None else as_data(data, like=facts.reading, threads=threads, progress=run.progress)
    if isinstance(log, Benchmark):
        raise LogError("An update takes logs, and not a benchmark folder.")
    contents, report = apply_update(
        model, log, products, force, keep, replace(run, repeats=facts.view == "papers")
    )
    updated = _assemble(contents, model.code)
    updated.report = report
    updated.origin = model.origin
    return updated


def rollback(folder: str | os.PathLike[str]) -> str:
    """Swap the model in a folder for the one before it, and keep the catalogue. Returns the new version."""
    return roll_back(Path(folder))


def load(folder: str | os.PathLike[str], code: str | None = None) -> Model:
    """Open a model folder. A model of your own needs its `code`, as `file.py:Class`: a folder runs none."""
    folder = Path(folder)
    contents = read_folder(folder)
    try:
        model = _assemble(contents, code)
    except SettingsError as error:
        raise ModelFolderError(
            f"Cannot open the model in {folder}, perhaps from a newer release. {error}"
        ) from error
    except (KeyError, ValueError, RuntimeError) as error:
        raise damaged(folder, f"its arrays do not fit {contents.facts.model} ({error})") from error
    assert contents.version
    assert contents.identity
    products = model.shelf.products if model.shelf else None
    model.origin = Origin(folder.resolve(), contents.version, contents.identity, products)
    return model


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


def _as_products(items: Any, like: Products | None, partial: bool, threads: int | None) -> Products | None:
    if items is None or items is False:
        return None
    return (
        items
        if isinstance(items, Products)
        else read_catalogue(items, like=like, partial=partial, threads=threads)
    )


def as_data(data: Any, **options: Any) -> Log | Benchmark:
    return data if isinstance(data, Log | Benchmark) else read_log(data, **options)
