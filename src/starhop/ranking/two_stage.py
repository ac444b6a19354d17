"""The default model: a network and similar sessions propose candidates, and a ranker orders them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from starhop.arrays import Ints, Mask, under, within
from starhop.errors import SettingsError
from starhop.history.split import ranker_examples, split_newest
from starhop.inference.lists import Lists, Rules
from starhop.inference.predictor import Predictor
from starhop.models.base import Arrays, Job, Recommender, SecondStage, setting
from starhop.models.v_sknn import VSknn, VSknnSettings
from starhop.ranking import refitting
from starhop.ranking.boosting import RankerSettings, fit_trees
from starhop.ranking.columns import groups_for
from starhop.ranking.evidence import Evidence
from starhop.ranking.examples import ranking_examples
from starhop.ranking.features import CandidateSettings
from starhop.ranking.ranker import Ranker
from starhop.ranking.reranker import Reranker
from starhop.sessions import Examples, Prefixes

FEWEST_EXAMPLES = 200
_NEIGHBOURS = VSknnSettings(
    neighbours=1000, sample=5000, position="log", gap="quadratic", idf=2, max_clicks=50
)
"""Spelled out, because a saved model that kept V-SKNN must not follow a change in its defaults."""


@dataclass(frozen=True)
class TwoStageSettings(RankerSettings, CandidateSettings):
    network: str = setting("sgnn-hn", "The first stage: any network. Its settings are this model's too.")
    ranker_share: float = setting(
        0.1, "The newest share of examples that the ranker is fitted on.", gt=0, le=0.5
    )
    ranker_examples: int = setting(40_000, "But at most this many.", ge=1)
    without: Literal[
        "", "network", "co-clicks", "neighbours", "session", "popularity", "events", "attributes"
    ] = setting("", "A group of features to leave out, for ablations.")


class TwoStage(SecondStage[TwoStageSettings]):
    """The ranker learns from sessions that neither the network nor the evidence has seen, as in service."""

    Settings = TwoStageSettings
    first_stage_setting = "network"
    shares_work = True
    paper = "Starhop's own: SGNN-HN, neighbour sessions and a LightGBM ranker"
    # The ranker gives the final order, so the network can make do with a rougher softmax than it has alone.
    recipes = {"fast": {"negatives": 2048}}

    def __init__(self, settings: TwoStageSettings, network: Recommender[Any]) -> None:
        super().__init__(settings, network)
        if network.scorer is None:
            raise SettingsError(
                f"network={settings.network} is no network. `starhop models` lists the models."
            )
        self._network, self._scorer = network, network.scorer
        self._neighbours = VSknn(_NEIGHBOURS)
        self._kept: Predictor = network
        self._ranker: Ranker | None = None

    def fit(self, job: Job) -> None:
        settings, network = self.settings, self._network
        wanted = ranker_examples(job.sessions, settings.ranker_share, settings.ranker_examples)
        rivals: dict[str, Predictor] = {Path(settings.network).name: network, "v-sknn": self._neighbours}
        reranker = None
        if wanted < FEWEST_EXAMPLES:
            network.fit(job)
        else:
            split = split_newest(job.sessions, wanted, job.items)
            earlier = replace(job, sessions=split.older)
            network.fit(earlier)
            ranker = self._fit_ranker(earlier, split.newest) if split.by_time else None
            network.extend(job, split.fresh)
            if ranker is not None:
                reranker = rivals[""] = self._reranker(job, ranker)
        self._neighbours.fit(job.recent())
        best = job.run.processes.broadcast(max(rivals, key=lambda name: job.validate(rivals[name])))
        self._kept, self.notes = rivals.get(best, network), list(network.notes)
        self._ranker = reranker.ranker if reranker and not best else None
        self.validated = {"": self._kept}
        if VSknnSettings() == _NEIGHBOURS:
            self.validated["v-sknn"] = self._neighbours
        if best:
            cause = (
                "The ranker gained nothing on validation"
                if reranker
                else "There is too little data to fit a ranker"
            )
            self.notes.append(f"{cause}, so the better simple model was kept: {best}.")

    def _fit_ranker(self, earlier: Job, examples: Examples) -> Ranker | None:
        found = ranking_examples(self._scorer, earlier, examples, self.settings)
        if len(found.targets) < FEWEST_EXAMPLES:
            return None
        return Ranker((fit_trees(found, self._groups(earlier), self.settings, earlier.run),))

    def _groups(self, job: Job) -> list[str]:
        groups = groups_for(job.sessions.events is not None, job.attributes is not None)
        return [group for group in groups if group != self.settings.without]

    def _reranker(self, job: Job, ranker: Ranker) -> Reranker:
        evidence = Evidence.of(job.recent().sessions, job.items)
        return Reranker(self._scorer, evidence, ranker, self.settings, job.run.repeats, job.attributes)

    def resume(self, arrays: Arrays, kept: Ints, earlier: Job) -> bool:
        """A model that kept V-SKNN is trained again, which gives the network another chance."""
        if weights := within(arrays, "network"):
            self._ranker = Ranker.restored(arrays)
        return bool(weights) and self._network.resume(weights, kept, earlier)

    def review(self, earlier: Job, later: Examples) -> None:
        if self.validated and self._ranker is None:  # `fit` has just chosen to go without one.
            return
        found = ranking_examples(self._scorer, earlier, later.thinned(refitting.MOST_EXAMPLES), self.settings)
        self._ranker = refitting.refitted(self._ranker, found, self._groups(earlier), earlier.run)

    def extend(self, job: Job, fresh: Mask) -> None:
        if self._kept is self._neighbours:
            self._neighbours.fit(job.recent())
            return
        self._kept = self._network  # Frees the old evidence.
        self._network.extend(job, fresh)
        if self._ranker is not None:
            self._kept = self._reranker(job, self._ranker)

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self._kept.top(prefixes, rules)

    def arrays(self) -> Arrays:
        kept = self._kept
        if kept is self._neighbours:
            return under("neighbours", self._neighbours.arrays())
        arrays = under("network", self._network.arrays())
        if isinstance(kept, Reranker):
            arrays |= under("evidence", kept.evidence._asdict())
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
        evidence = Evidence(**within(arrays, "evidence"))
        return Reranker(first.scorer, evidence, ranker, settings, bool(arrays["knows_repeats"][0]))
