"""How a model is trained: fit on the older sessions, score on the newest, then learn those too."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from starhop.evaluation.metrics import Figures, figures
from starhop.evaluation.ranks import rank_examples
from starhop.inference.engine import Engine, recent_clicks
from starhop.inference.lists import Predictor
from starhop.inference.sparse import Popularity
from starhop.logs.split import divide
from starhop.models.base import Job, Recommender, Run
from starhop.registry import Spec, specify
from starhop.sessions import Sessions
from starhop.store.manifest import Validation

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
) -> Fitted:
    """`watch` is given a network's validation figures after each epoch.

    Without `finish`, the model never learns the newest sessions, which is enough for a validation score.
    """
    recommender = spec.build()
    recommender.check(int(sessions.clicks.max()) + 1)
    division = divide(
        sessions, min(MOST_VALIDATION_EXAMPLES, round(VALIDATION_SHARE * sessions.example_count))
    )
    lately = Popularity(recent_clicks(division.older))

    def score(predictor: Predictor) -> Figures:
        engine = Engine(predictor, lately)
        ranking = rank_examples(
            engine, division.newest, VALIDATION_K, run.repeats, run.progress, "Validating"
        )
        return figures(ranking, [VALIDATION_K])

    def merit(predictor: Predictor) -> float:
        scores = score(predictor)
        return sum(scores[f"{metric}@{VALIDATION_K}"] or 0 for metric in ("recall", "mrr"))

    def baseline(name: str) -> Figures:
        simple = specify(name).build()
        simple.fit(job)
        return score(simple)

    job = Job(division.older, run, merit, (lambda network: watch(score(network))) if watch else None)
    recommender.fit(job)
    validation = Validation(
        figures=score(recommender), baselines={name: baseline(name) for name in baselines}
    )
    if finish:
        recommender.extend(replace(job, sessions=sessions), division.fresh)
    notes = list(recommender.notes)
    if not division.by_time:
        notes.append(
            "Most clicks come after the newest sessions start, so validation went by the order of sessions "
            "and may be optimistic."
        )
    return Fitted(recommender, validation, notes)
