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

from starhop.arrays import Array, Ints, under
from starhop.errors import TrainingError
from starhop.evaluation.metrics import Figures, figures
from starhop.evaluation.ranks import rank_examples
from starhop.history.split import split_for_validation
from starhop.history.window import Window
from starhop.inference.list_builder import ListBuilder, recent_clicks
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.items import Attributes
from starhop.models.base import Job, Recommender, Run
from starhop.registry import Spec, specify
from starhop.sessions import EVENTS, Sessions
from starhop.store.manifest import Validation
from starhop.support import spill

BASELINES = ("s-pop", "v-sknn")
VALIDATION_K = 20
MOST_VALIDATION_EXAMPLES = 10_000
VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Fitted:
    recommender: Recommender[Any]
    validation: Validation
    notes: list[str]


def fit(
    spec: Spec,
    sessions: Sessions,
    run: Run,
    baselines: Iterable[str] = BASELINES,
    watch: Callable[[Figures], None] | None = None,
    finish: bool = True,
    *,
    known_items: int = 0,
    attributes: Attributes | None = None,
) -> Fitted:
    """`watch` is given a network's validation figures after each epoch.

    Without `finish`, the model never learns the newest sessions, which is enough for a validation score.
    """
    recommender = spec.build()
    recommender.check(max(int(sessions.clicks.max()) + 1, known_items))
    if run.processes.size > 1 and not recommender.shares_work:
        raise TrainingError(
            f"{spec.name} has no network, and trains in one process. Run it without torchrun."
        )
    split = split_for_validation(
        sessions, min(MOST_VALIDATION_EXAMPLES, round(VALIDATION_SHARE * sessions.example_count)), known_items
    )
    codes = None if attributes is None else np.tile(attributes.codes, (2, 1))
    lately = recent_clicks(split.older, known_items)

    def score(predictor: Predictor, items: int = len(lately)) -> Figures:
        builder = ListBuilder(predictor, Popularity(lately[:items]), codes=codes)
        with run.progress.validating():
            ranking = rank_examples(
                builder, split.newest, VALIDATION_K, run.repeats, run.progress, "Validating"
            )
        return figures(ranking, [VALIDATION_K])

    latest: dict[int, Figures] = {}

    def merit(predictor: Predictor, items: int = len(lately)) -> float:
        scores = latest[id(predictor)] = score(predictor, items)
        return sum(scores[f"{metric}@{VALIDATION_K}"] or 0 for metric in ("recall", "mrr"))

    def final(name: str) -> Figures:
        """Of a baseline, or of the model itself for an empty name."""
        if id(recommender.validated.get(name)) in latest:
            return latest[id(recommender.validated[name])]
        if not name:
            return score(recommender)
        simple = specify(name).build()
        simple.fit(job.recent())
        return score(simple)

    after_epoch = (lambda network, items: watch(score(network, items))) if watch else None
    job = Job(split.older, run, merit, after_epoch, known_items, attributes)
    recommender.fit(job)
    validation = Validation(figures=final(""), baselines={name: final(name) for name in baselines})
    if finish:
        recommender.extend(replace(job, sessions=sessions), split.fresh)
    notes = list(recommender.notes)
    if not split.by_time:
        notes.append(
            "Most clicks come after the newest sessions start, so validation went by the order of sessions "
            "and may be optimistic."
        )
    return Fitted(recommender, validation, notes)


def saved_arrays(
    recommender: Recommender[Any], sessions: Sessions, items: int, window: Window, learned: Ints
) -> dict[str, Array]:
    """What a model folder holds. `learned` has the hashes of the training sessions' ids."""
    return {
        **under("model", recommender.arrays()),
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
