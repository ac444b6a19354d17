"""The default model: a network and similar sessions propose candidates, and a ranker orders them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from starhop.arrays import Ints, Mask, under, within
from starhop.errors import SettingsError
from starhop.history.split import TimeSplit, ranker_examples, split_newest
from starhop.inference.lists import Lists, Rules
from starhop.inference.predictor import Predictor
from starhop.models.base import Arrays, Job, Recommender, SecondStage
from starhop.models.v_sknn import VSknn, VSknnSettings
from starhop.ranking.choice import chosen
from starhop.ranking.evidence import Evidence
from starhop.ranking.examples import ranking_examples
from starhop.ranking.learning import continued_ranker, fitted_ranker, widened
from starhop.ranking.perceptron_fitting import Contests
from starhop.ranking.ranker import Ranker
from starhop.ranking.reranker import Reranker
from starhop.ranking.settings import RETIRED_SETTINGS, TwoStageSettings
from starhop.sessions import Examples, Prefixes

_FEWEST_SET_ASIDE = 150
"""Examples. Many are repeats, or have a target that is no candidate."""
_NEIGHBOURS = VSknnSettings(
    neighbours=1000, sample=5000, position="log", gap="quadratic", idf=2, max_clicks=50
)
"""Spelled out, because a saved model that kept V-SKNN must not follow a change in its defaults."""


_MOST_REVIEWED = 10_000


class TwoStage(SecondStage[TwoStageSettings]):
    """The ranker learns from sessions that neither the network nor the evidence has seen, as in service."""

    Settings = TwoStageSettings
    first_stage_setting = "network"
    shares_work = True
    paper = "Starhop's own: SGNN-HN, the co-click graph, neighbour sessions and a neural ranker"
    recipes = {"fast": {"graph_init": 2.0}, "paper": {"retrain": False}}
    paper_departures = (
        "Only its network has a paper. It goes on to learn the ranker's sessions in short runs.",
    )

    @classmethod
    def migrated(cls, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """A model from before format 4 has no co-click graph."""
        current = {name: value for name, value in settings.items() if name not in RETIRED_SETTINGS}
        return {"from_graph": 0, "graph_init": 0.0, **current}

    def __init__(self, settings: TwoStageSettings, network: Recommender[Any]) -> None:
        super().__init__(settings, network)
        if network.scorer is None:
            raise SettingsError(
                f"network={settings.network} is no network. `starhop models` lists the models."
            )
        self._network, self._scorer = network, network.scorer
        self.history = network.history
        self._neighbours = VSknn(_NEIGHBOURS)
        self._kept: Predictor = network
        self._ranker: Ranker | None = None
        self._evidence: Evidence | None = None
        """Of the sessions that the network has learned, once it is needed."""
        self._examples: list[Contests] = []
        """The ranker's, from `fit` until `review`."""

    @property
    def parameter_count(self) -> int | None:
        layers = self._ranker.perceptron.layers if self._ranker and self._ranker.perceptron else ()
        return (self._network.parameter_count or 0) + sum(layer.size for layer in layers)

    def fit(self, job: Job) -> None:
        self._ranker, self._evidence, self._examples = None, None, self._fit_network(job)
        rivals: dict[str, Predictor] = {
            Path(self.settings.network).name: self._network,
            "v-sknn": self._neighbours,
        }
        if self._examples:
            self._fit_ranker(job)
        if self._ranker:
            rivals[""] = self._reranker(job, self._ranker)
        self._neighbours.fit(job.recent())
        best = job.run.processes.broadcast(
            chosen({name: job.validate(one) for name, one in rivals.items()}, "")
        )
        self._kept, self.notes = rivals[best], list(self._network.notes)
        self.validated = {"": self._kept}
        if VSknnSettings() == _NEIGHBOURS:
            self.validated["v-sknn"] = self._neighbours
        if best:
            cause = (
                "The ranker lost on validation"
                if self._ranker
                else "There is too little data to fit a ranker"
            )
            self.notes.append(f"{cause}, so the better simple model was kept: {best}.")
            self._ranker, self._evidence, self._examples = None, None, []

    def _fit_network(self, job: Job) -> list[Contests]:
        """The ranker's examples come from forward chaining: each fold is scored, and then learned."""
        settings, folds = self.settings, list[tuple[Job, TimeSplit]]()
        wanted = ranker_examples(job.sessions, settings.ranker_share, settings.ranker_examples)
        for _ in range(settings.ranker_folds if wanted >= _FEWEST_SET_ASIDE else 0):
            split = split_newest(job.sessions, wanted // settings.ranker_folds, job.items)
            folds.insert(0, (job, split))
            job = replace(job, sessions=split.older)
        self._network.fit(job)
        examples = []
        for later, split in folds:
            if split.by_time:
                examples.append(self._examples_after(job, split.newest))
            job, self._evidence = later, None
            self._network.extend(job, split.fresh)
        return examples

    def _fit_ranker(self, job: Job) -> None:
        """On all examples so far, from the last fit on."""
        start = widened(self._ranker, job, self.settings)
        with job.run.progress.task("Fitting the ranker", 1):
            self._ranker = fitted_ranker(start, self._examples, self.settings, job.run)

    def _examples_after(self, earlier: Job, later: Examples) -> Contests:
        return ranking_examples(
            self._reranker(earlier, widened(self._ranker, earlier, self.settings)), earlier, later
        )

    def _reranker(self, job: Job, ranker: Ranker) -> Reranker:
        if self._evidence is None:
            self._evidence = Evidence.of(job.recent().sessions, job.items, self.settings.from_graph > 0)
        return Reranker(self._scorer, self._evidence, ranker, self.settings, job.run.repeats, job.attributes)

    def resume(self, arrays: Arrays, kept: Ints, earlier: Job) -> bool:
        """A model that kept V-SKNN is trained again, which gives the network another chance."""
        if weights := within(arrays, "network"):
            self._ranker, stored = Ranker.restored(arrays), within(arrays, "evidence")
            if stored and len(stored["item_features"]) == len(kept):
                self._evidence = Evidence.restored(stored)
        return bool(weights) and self._network.resume(weights, kept, earlier)

    def review(self, earlier: Job, later: Examples) -> None:
        if self.validated and self._ranker is None:  # `fit` has just chosen to go without one.
            return
        found = self._examples_after(earlier, later.thinned(_MOST_REVIEWED))
        if self.validated:  # Training goes on. An update has only the new examples.
            self._examples.append(found)
            self._fit_ranker(earlier)
        else:
            start = widened(self._ranker, earlier, self.settings)
            self._ranker = continued_ranker(start, found, self.settings, earlier.run) or self._ranker

    def extend(self, job: Job, fresh: Mask) -> None:
        if self._kept is self._neighbours:
            self._neighbours.fit(job.recent())
            return
        self._kept, self._evidence, self._examples, self.validated = self._network, None, [], {}
        self._network.extend(job, fresh)
        if self._ranker is not None:
            self._kept = self._reranker(job, self._ranker)

    @property
    def suits_threads(self) -> bool:
        return self._kept.suits_threads

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self._kept.top(prefixes, rules)

    def arrays(self) -> Arrays:
        kept = self._kept
        if kept is self._neighbours:
            return under("neighbours", self._neighbours.arrays())
        arrays = under("network", self._network.arrays())
        if isinstance(kept, Reranker):
            arrays |= under("evidence", kept.evidence.arrays())
            arrays |= {**kept.ranker.arrays(), "knows_repeats": np.array([kept.knows_repeats])}
        return arrays

    def restore(self, arrays: Arrays) -> None:
        def network(weights: Arrays) -> Predictor:
            self._network.restore(weights)
            return self._network

        self._kept = self.restored(self.settings, arrays, network)

    @classmethod
    def restored(cls, settings: Any, arrays: Arrays, first_stage: Callable[[Arrays], Predictor]) -> Predictor:
        if counted := within(arrays, "neighbours"):
            neighbours = VSknn(_NEIGHBOURS)
            neighbours.restore(counted)
            return neighbours
        first = first_stage(within(arrays, "network"))
        if (ranker := Ranker.restored(arrays)) is None or first.scorer is None:
            return first
        evidence = Evidence.restored(within(arrays, "evidence"))
        return Reranker(first.scorer, evidence, ranker, settings, bool(arrays["knows_repeats"][0]))
