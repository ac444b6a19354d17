"""Asks Optuna what to try next, and when to give a trial up."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import optuna
from optuna.trial import TrialState, create_trial

from starhop.experiments.tuning.space import Space, holds, tidy

_RANDOM_TRIALS = 5
_TRIALS_BEFORE_PRUNING = 3
_DRAWS = 300

TrialRecord = dict[str, Any]
"""A finished trial, as in the JSON of `starhop tune`."""


class OptunaTrial:
    """For one trial. It depends only on the earlier ones, so a resumed search equals an unbroken one."""

    def __init__(
        self, space: Space, defaults: dict[str, Any], earlier: Sequence[TrialRecord], seed: int
    ) -> None:
        self._space, self._seed = space, (seed * 100_003 + len(earlier)) % 2**32
        self._tried = [{key: defaults[key] for key in space} | record["settings"] for record in earlier]
        with _quiet():
            self._study = optuna.create_study(
                direction="maximize",
                sampler=optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=self._seed),
                pruner=optuna.pruners.MedianPruner(_TRIALS_BEFORE_PRUNING),
            )
        self._study.add_trials(map(self._as_trial, earlier, self._tried))

    def suggest(self) -> dict[str, Any] | None:
        """Settings that have not been tried, or None if there seem to be none left."""
        for draw in range(_DRAWS):
            with _quiet():
                self._trial = self._study.ask(dict(self._space))
            settings = {key: tidy(self._space[key], value) for key, value in self._trial.params.items()}
            if settings not in self._tried:
                return settings
            if not draw:
                self._study.sampler = optuna.samplers.RandomSampler(self._seed)
        return None

    def should_prune(self, step: int, merit: float) -> bool:
        """Whether the proposed trial is behind the median of the complete ones at this step."""
        self._trial.report(merit, step)
        return self._trial.should_prune()

    def _as_trial(self, record: TrialRecord, settings: dict[str, Any]) -> optuna.trial.FrozenTrial:
        """A failed trial counts as pruned at once, which steers the search away from it."""
        inside = {key: value for key, value in settings.items() if holds(self._space[key], value)}
        return create_trial(
            state=TrialState.COMPLETE if record["state"] == "complete" else TrialState.PRUNED,
            value=record.get("merit"),
            params=inside,
            distributions={key: self._space[key] for key in inside},
            intermediate_values=dict(enumerate(record["steps"])),
        )


@contextmanager
def _quiet() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)
