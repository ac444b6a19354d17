"""How a model is trained: fit on the older sessions, score on the newest, then learn those too."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from importlib import metadata
from typing import Any

import numpy as np

from starhop.api.validation import Validator
from starhop.arrays import Array, Ints, under
from starhop.errors import TrainingError
from starhop.evaluation.metrics import Figures
from starhop.history.split import given_split, split_newest, validation_examples
from starhop.history.window import Window
from starhop.inference.list_builder import recent_clicks
from starhop.inference.predictor import Predictor
from starhop.items import Attributes
from starhop.live.baselines import LIVE_BASELINES
from starhop.models.base import Job, Recommender, Run
from starhop.models.item_info import ItemInfo
from starhop.ranking.perceptron import Perceptron
from starhop.registry import Spec, specify
from starhop.sessions import EVENTS, Examples, Sessions
from starhop.store.manifest import Validation
from starhop.support import spill
from starhop.support.own_code import source_of

BASELINES = ("s-pop", "v-sknn")


@dataclass(frozen=True)
class Fitted:
    recommender: Recommender[Any]
    validation: Validation
    notes: list[str]
    live_ranker: Perceptron | None


def fit(
    spec: Spec,
    sessions: Sessions,
    run: Run,
    baselines: Iterable[str] = BASELINES,
    watch: Callable[[Figures], None] | None = None,
    finish: bool = True,
    *,
    live: bool = False,
    known_items: int = 0,
    attributes: Attributes | None = None,
    item_info: ItemInfo | None = None,
    valid: Examples | None = None,
) -> Fitted:
    """`watch` is given a network's `epoch`, `loss` and validation figures after each epoch.

    Without `finish`, the model never learns the newest sessions, which is enough for a validation score.
    With `live`, a live ranker is fitted and scored too, where the sessions have times.
    With `valid`, those examples validate the model, which learns all the sessions at once and never them.
    """
    recommender = spec.build()
    recommender.check(max(int(sessions.clicks.max()) + 1, known_items))
    if run.processes.size > 1 and not recommender.shares_work:
        raise TrainingError(
            f"{spec.name} has no network, and trains in one process. Run it without torchrun."
        )
    split = (
        split_newest(sessions, validation_examples(sessions), known_items)
        if valid is None
        else given_split(sessions, valid)
    )
    validator = Validator(sessions, split, run, known_items, attributes)

    def baseline(name: str) -> Figures:
        if known := validator.latest(recommender.validated.get(name)):
            return known
        simple = specify(name).build()
        simple.fit(job.recent())
        return validator.figures(simple)

    def after_epoch(network: Predictor, items: int) -> None:
        assert watch
        epoch = recommender.history[-1]
        epoch |= validator.figures(network, items)
        watch({key: value for key, value in epoch.items() if key != "phase"})

    job = Job(
        split.older,
        run,
        validator.merits,
        watch and after_epoch,
        known_items,
        attributes,
        item_info or ItemInfo(),
    )
    recommender.fit(job)
    frozen = validator.latest(recommender.validated.get("")) or validator.figures(recommender)
    rivals = {name: baseline(name) for name in baselines}
    live_ranker, live_figures, live_rivals = None, None, dict[str, Figures]()
    if live and validator.hours is not None:
        live_ranker, live_figures, live_rivals = validator.live(recommender, LIVE_BASELINES if rivals else ())
    validation = Validation(
        figures=frozen,
        baselines=rivals,
        hours=validator.hours,
        live=live_figures,
        live_baselines=live_rivals,
    )
    if finish and valid is None:
        if split.by_time:
            recommender.review(job, split.newest)
        recommender.finish(replace(job, sessions=sessions), split.fresh)
    notes = [*recommender.notes, *spec.recipe_notes]
    if not split.by_time:
        notes.append(
            "Most clicks come after the newest sessions start, so validation went by the order of sessions "
            "and may be optimistic."
        )
    return Fitted(recommender, validation, notes, live_ranker)


def saved_arrays(
    recommender: Recommender[Any],
    live_ranker: Perceptron | None,
    sessions: Sessions,
    items: int,
    window: Window,
    learned: Ints,
) -> dict[str, Array]:
    """What a model folder holds. `learned` has the hashes of the training sessions' ids."""
    return {
        **under("model", recommender.arrays()),
        **under("live", live_ranker._asdict() if live_ranker else {}),
        **under("catalogue", {"clicks": sessions.counts(items), "lately": recent_clicks(sessions, items)}),
        **under("window", window.arrays()),
        "trained_sessions": learned,
    }


def count_events(sessions: Sessions) -> dict[str, int]:
    events = sessions.events
    return (
        {}
        if events is None
        else {name: int(np.count_nonzero(events == at)) for at, name in enumerate(EVENTS)}
    )


def run_key(spec: Spec, sessions: Sessions, run: Run) -> str:
    """A hash of all that a network's training depends on. The processes of one job must agree on it."""
    facts = metadata.version("starhop"), spec.name, spec.values, run.seed, run.repeats, run.processes.size
    digest = hashlib.sha256(json.dumps(facts).encode())
    for values in sessions.clicks, sessions.offsets, sessions.times, sessions.events:
        if values is not None:
            for part in spill.pieces(len(values)):
                digest.update(values[part].tobytes())
    for one in filter(None, (spec, spec.first_stage)):
        digest.update(source_of(one.kind))
    if len(set(run.processes.gather(digest.hexdigest()))) > 1:
        raise TrainingError("The processes differ in their data, their settings or their release of Starhop.")
    return digest.hexdigest()[:16]
