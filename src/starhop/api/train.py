"""`train`."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

from starhop import registry
from starhop.api import arguments
from starhop.api.fitting import BASELINES, count_events, fit, run_key, saved_arrays
from starhop.api.load import assemble
from starhop.api.model import Model
from starhop.api.orders import first_orders, with_orders
from starhop.api.predecessor import Predecessor
from starhop.api.read import as_data, as_feed, with_changes
from starhop.catalogue.catalogue import require_fit
from starhop.catalogue.line_up import attributes_for, item_info_for, with_catalogue
from starhop.evaluation.metrics import Figures
from starhop.history.history import training_history
from starhop.history.window import Keep, default_size, first_window
from starhop.inference.list_builder import recent_clicks
from starhop.store.checkpoints import SECONDS, Checkpoints
from starhop.store.contents import Contents
from starhop.store.manifest import Facts, Trained
from starhop.support.process_group import ProcessGroup
from starhop.support.progress import Progress


def train(
    data: Any,
    model: registry.ModelName = registry.DEFAULT_MODEL,
    *,
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    items: Any = None,
    orders: Any = None,
    holdout: str | None = None,
    repeats: bool = False,
    min_count: int = 1,
    keep: int | str | None = None,
    seed: int = 0,
    threads: int | None = None,
    device: str = "auto",
    baselines: bool = True,
    live: bool = True,
    validate: bool = True,
    watch: Callable[[Figures], None] | None = None,
    over: str | os.PathLike[str] | None = None,
    force: bool = False,
    checkpoints: str | os.PathLike[str] | None = None,
    checkpoint_seconds: float = SECONDS,
    processes: ProcessGroup | None = None,
    progress: bool | Progress = True,
) -> Model:
    """Train a model on what `read_log` returns, or on anything that it reads.

    `holdout`, such as "7d" or "10%", keeps the newest sessions unseen for `evaluate`. `repeats` aims
    training at lists that may hold the session's own items. Items with fewer than `min_count` training
    clicks are left out. `baselines` also validates a popularity and a neighbour model, for comparison.
    `watch` is called with a network's `epoch`, `loss` and validation figures after each epoch. `live=False`
    saves the time of fitting and scoring the live ranker. With `validate=False`, a recipe that trains again
    on all sessions, and chooses no epoch, is spared its first training.

    `orders`, for `together`, is a log whose sessions are orders.

    `items` is a catalogue: what `read_items` returns, or anything that it reads. `keep` is the most clicks
    that the model remembers for `update`, or an age such as "90d". `checkpoints` names the folder that the
    model will be saved to: a run that was killed then goes on where it was.

    `over` names that folder too. Its catalogue and orders are then carried over, unless others or False are
    given, and data that looks broken beside its model is refused before training, unless `force` is set.
    """
    spec = registry.specify(model, recipe, settings)
    run = arguments.run(seed, threads, device, progress)
    old = None if over is None else Predecessor.of(Path(over))
    data = as_data(data, seed=seed, threads=threads, progress=run.progress)
    feed = as_feed(items, old.origin.feed if old else None, False, threads, data.items.ids)
    run = replace(run, repeats=repeats or data.scores_repeats, processes=processes or run.processes)
    run = replace(run, baskets=bool(data.reading.get("baskets")))
    history = training_history(data, holdout, arguments.whole("min_count", min_count, 1))
    sessions, ids = history.sessions, history.items.ids
    limits = Keep(default_size(sessions)) if keep is None else arguments.window_limits(keep)
    window = first_window(history, data, limits)
    bought, orders_reading = first_orders(
        orders, old, ids, history.boundary.cutoff if holdout else None, threads
    )
    if old or feed:
        lately = recent_clicks(sessions)
        if feed:
            require_fit(feed, ids, lately)
        if old and not force:
            old.check(len(sessions.clicks), feed, ids, lately)
        if old and items is None:
            feed = old.carried_over(ids, lately)
    feed = with_changes(feed, data)
    if checkpoints is not None or run.processes.size > 1:
        key = run_key(spec, sessions, run)
        run = replace(
            run,
            checkpoints=None
            if checkpoints is None
            else Checkpoints(Path(checkpoints), key, checkpoint_seconds),
        )
    others = [name for name in BASELINES if baselines and name != model]
    valid = history.valid
    if valid is None and not (validate or spec.build().needs_validation):
        valid = sessions.between(0, 0).examples()
    fitted = fit(
        spec,
        sessions,
        run,
        others,
        watch,
        live=live,
        attributes=attributes_for(feed, ids),
        item_info=item_info_for(feed, ids),
        valid=valid,
    )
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
        # With a holdout the model has not learned all that it read of a journal.
        reading={name: one for name, one in data.reading.items() if name != "journal" or holdout is None},
        notes=fitted.notes,
        events=count_events(sessions),
        keep=limits.clicks,
        keep_age=limits.age,
        catalogue_dropped=items is False,
    )
    arrays = saved_arrays(
        fitted.recommender, fitted.live_ranker, sessions, len(ids), window, history.boundary.trained
    )
    # Built from its arrays, as `load` would, so that saving cannot change a list.
    contents = with_orders(Contents(facts, ids, arrays), bought and bought.trimmed(limits), orders_reading)
    trained = assemble(with_catalogue(contents, feed, None, run.threads), spec.code)
    trained.origin = old.origin if old else None
    trained.checkpoints = run.checkpoints
    trained.history, trained.parameter_count = fitted.recommender.history, fitted.recommender.parameter_count
    return Model(trained)
