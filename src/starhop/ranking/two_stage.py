"""The default model: a network and similar sessions propose candidates, and a ranker orders them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from starhop.arrays import Mask, under, within
from starhop.errors import SettingsError
from starhop.inference.lists import Lists, Predictor, Rules
from starhop.inference.scored import Scorer
from starhop.logs.split import divide
from starhop.models.base import Arrays, Job, Recommender, setting
from starhop.models.v_sknn import VSknn, VSknnSettings
from starhop.ranking.columns import GROUPS
from starhop.ranking.evidence import Evidence
from starhop.ranking.features import CandidateSettings
from starhop.ranking.questions import ask
from starhop.ranking.ranker import Ranker, RankerSettings, fit_ranker
from starhop.ranking.reranker import Reranker
from starhop.sessions import Examples, Prefixes, Sessions

FEWEST_QUESTIONS = 200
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
    without: Literal["", "network", "co-clicks", "neighbours", "session", "popularity"] = setting(
        "", "A group of features to leave out, for ablations."
    )

    def examples_for_ranker(self, sessions: Sessions) -> int:
        return min(self.ranker_examples, round(self.ranker_share * sessions.example_count))


class TwoStage(Recommender[TwoStageSettings]):
    """The ranker learns from sessions that neither the network nor the evidence has seen, as in service."""

    Settings = TwoStageSettings
    paper = "Starhop's own: SGNN-HN, neighbour sessions and a LightGBM ranker"
    # The ranker gives the final order, so the network can make do with a rougher softmax than it has alone.
    recipes = {"fast": {"negatives": 2048}}

    def __init__(self, settings: TwoStageSettings, network: Recommender[Any]) -> None:
        super().__init__(settings)
        if not isinstance(network, Scorer):
            raise SettingsError(
                f"network={settings.network} is no network. `starhop models` lists the models."
            )
        self._network, self._scorer = network, network
        self._neighbours = VSknn(_NEIGHBOURS)
        self._kept: Predictor = network

    def fit(self, job: Job) -> None:
        settings, network = self.settings, self._network
        wanted = settings.examples_for_ranker(job.sessions)
        rivals: dict[str, Predictor] = {Path(settings.network).name: network, "v-sknn": self._neighbours}
        reranker = None
        if wanted < FEWEST_QUESTIONS:
            network.fit(job)
        else:
            division = divide(job.sessions, wanted)
            earlier = replace(job, sessions=division.older)
            network.fit(earlier)
            ranker = self._fit_ranker(earlier, division.newest) if division.by_time else None
            network.extend(job, division.fresh)
            if ranker is not None:
                evidence = Evidence.of(job.sessions, job.items)
                reranker = rivals[""] = Reranker(self._scorer, evidence, ranker, settings, job.run.repeats)
        self._neighbours.fit(job)
        best = job.run.team.from_lead(max(rivals, key=lambda name: job.validate(rivals[name])))
        self._kept, self.notes = rivals.get(best, network), list(network.notes)
        if best:
            cause = (
                "The ranker gained nothing on validation"
                if reranker
                else "There is too little data to fit a ranker"
            )
            self.notes.append(f"{cause}, so the better simple model was kept: {best}.")

    def _fit_ranker(self, earlier: Job, examples: Examples) -> Ranker | None:
        questions = ask(self._scorer, earlier, examples, self.settings)
        if len(questions.answers) < FEWEST_QUESTIONS:
            return None
        groups = [group for group in GROUPS if group != self.settings.without]
        return fit_ranker(questions, groups, self.settings, earlier.run)

    def extend(self, job: Job, fresh: Mask) -> None:
        (self._neighbours if self._kept is self._neighbours else self._network).extend(job, fresh)
        if isinstance(self._kept, Reranker):
            self._kept = replace(self._kept, evidence=Evidence.of(job.sessions, job.items))

    def top(self, prefixes: Prefixes, rules: Rules) -> Lists:
        return self._kept.top(prefixes, rules)

    def arrays(self) -> Arrays:
        kept = self._kept
        if kept is self._neighbours:
            return under("neighbours", self._neighbours.arrays())
        arrays = under("network", self._network.arrays())
        if isinstance(kept, Reranker):
            arrays |= under("evidence", kept.evidence._asdict())
            arrays |= {"ranker": kept.ranker.text, "knows_repeats": np.array([kept.knows_repeats])}
        return arrays

    def restore(self, arrays: Arrays) -> None:
        def network(weights: Arrays) -> Scorer:
            self._network.restore(weights)
            return self._scorer

        self._kept = restore_two_stage(self.settings, arrays, network)


def restore_two_stage(
    settings: TwoStageSettings, arrays: Arrays, network: Callable[[Arrays], Any]
) -> Predictor:
    """The predictor that training kept. `network` makes the first stage from its arrays."""
    if counted := within(arrays, "neighbours"):
        neighbours = VSknn(_NEIGHBOURS)
        neighbours.restore(counted)
        return neighbours
    first: Scorer = network(within(arrays, "network"))
    if "ranker" not in arrays:
        return first
    evidence = Evidence(**within(arrays, "evidence"))
    return Reranker(first, evidence, Ranker(arrays["ranker"]), settings, bool(arrays["knows_repeats"][0]))
