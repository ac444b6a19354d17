"""How a model is trained: fit on the older sessions, score on the newest, then learn those too."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from starhop.api.validation import Validator
from starhop.arrays import Array, Ints, under
from starhop.errors import TrainingError
from starhop.evaluation.metrics import Figures
from starhop.history.split import last_day, split_newest, validation_examples
from starhop.history.window import Window
from starhop.inference.list_builder import recent_clicks
from starhop.items import Attributes
from starhop.live.baselines import LIVE_BASELINES
from starhop.models.base import Job, Recommender, Run
from starhop.ranking.perceptron import Perceptron
from starhop.registry import Spec, specify
from starhop.sessions import EVENTS, Sessions
from starhop.store.manifest import Validation
from starhop.support import spill

BASELINES = ("s-pop", "v-sknn")
_CLICKS_FOR_THE_DAY_BEFORE, _FEWEST_FOR_THE_DAY_BEFORE = 150_000, 1000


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
) -> Fitted:
    """`watch` is given a network's validation figures after each epoch.

    Without `finish`, the model never learns the newest sessions, which is enough for a validation score.
    With `live`, a live ranker is fitted and scored too, where the sessions have times.
    """
    recommender = spec.build()
    recommender.check(max(int(sessions.clicks.max()) + 1, known_items))
    if run.processes.size > 1 and not recommender.shares_work:
        raise TrainingError(
            f"{spec.name} has no network, and trains in one process. Run it without torchrun."
        )
    split = split_newest(sessions, validation_examples(sessions), known_items)
    validator = Validator(sessions, split, run, known_items, attributes)
    after_epoch = (lambda network, items: watch(validator.figures(network, items))) if watch else None
    job = Job(split.older, run, validator.merit, after_epoch, known_items, attributes)
    validation, live_ranker = _validation(recommender, job, validator, baselines), None
    if live and validator.hours is not None:
        live_ranker, figures, rivals = validator.live(
            recommender, LIVE_BASELINES if validation.baselines else ()
        )
        validation = validation.model_copy(update={"live": figures, "live_baselines": rivals})
        if run.processes.broadcast(validation.needs_live):
            validation = _with_the_day_before(validation, spec, job)
    if finish:
        if split.by_time:
            recommender.review(job, split.newest)
        recommender.extend(replace(job, sessions=sessions), split.fresh)
    notes = list(recommender.notes)
    if not split.by_time:
        notes.append(
            "Most clicks come after the newest sessions start, so validation went by the order of sessions "
            "and may be optimistic."
        )
    return Fitted(recommender, validation, notes, live_ranker)


def _validation(
    recommender: Recommender[Any], job: Job, validator: Validator, baselines: Iterable[str]
) -> Validation:
    """Fit the model, and score it frozen."""

    def baseline(name: str) -> Figures:
        if known := validator.latest(recommender.validated.get(name)):
            return known
        simple = specify(name).build()
        simple.fit(job.recent())
        return validator.figures(simple)

    recommender.fit(job)
    figures = validator.latest(recommender.validated.get("")) or validator.figures(recommender)
    return Validation(
        figures=figures, baselines={name: baseline(name) for name in baselines}, hours=validator.hours
    )


def _with_the_day_before(last: Validation, spec: Spec, job: Job) -> Validation:
    """On a fast-moving site a frozen score swings severalfold between days, so it is the mean of two.

    The day before gets a model of its own, from only the latest clicks, as older ones say little there.
    """
    newest = last_day(job.sessions)
    day, sessions = newest.example_count, job.sessions.newest(len(newest.clicks) + _CLICKS_FOR_THE_DAY_BEFORE)
    if round(last.hours or 0) != 24 or min(day, sessions.example_count - day) < _FEWEST_FOR_THE_DAY_BEFORE:
        return last
    split, run = split_newest(sessions, day, job.items), replace(job.run, checkpoints=None)
    validator = Validator(sessions, split, run, job.items, job.attributes)
    earlier = Job(split.older, run, validator.merit, None, job.items, job.attributes)
    before = _validation(spec.build(), earlier, validator, last.baselines)

    def mean(own: Figures, other: Figures) -> Figures:
        return {
            name: value
            if name == "examples" or value is None or other[name] is None
            else (value + (other[name] or 0)) / 2
            for name, value in own.items()
        }

    baselines = {name: mean(own, before.baselines[name]) for name, own in last.baselines.items()}
    return last.model_copy(
        update={"figures": mean(last.figures, before.figures), "baselines": baselines, "frozen_days": 2}
    )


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
        digest.update(Path(inspect.getfile(one.kind)).read_bytes())
    if len(set(run.processes.gather(digest.hexdigest()))) > 1:
        raise TrainingError("The processes differ in their data, their settings or their release of Starhop.")
    return digest.hexdigest()[:16]
