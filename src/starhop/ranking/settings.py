"""The default model's own settings."""

from dataclasses import dataclass
from typing import Literal

from starhop.models.base import setting
from starhop.models.search_ranges import Between, WithinFactor
from starhop.ranking.features import CandidateSettings

RETIRED_SETTINGS = "trees", "leaves", "ranker_rate", "caution"
"""Those of the boosted trees that formats 1 to 3 hold."""


@dataclass(frozen=True)
class TwoStageSettings(CandidateSettings):
    network: str = setting("sgnn-hn", "The first stage: any network. Its settings are this model's too.")
    ranker_share: float = setting(
        0.3, "The newest share of examples that the ranker is fitted on.", gt=0, le=0.5
    )
    ranker_examples: int = setting(120_000, "But at most this many.", ge=1)
    ranker_folds: int = setting(
        3, "They are cut into this many parts. The network learns each before the next.", ge=1, le=10
    )
    ranker_units: int = setting(64, "Width of the ranker's first hidden layer.", ge=1, le=1024)
    ranker_epochs: int = setting(
        5, "The most passes over its examples, before validation and again after.", ge=1, le=100
    )
    ranker_decay: float = setting(
        0.3,
        "Its weight decay with 10,000 examples. It falls with their root.",
        ge=0,
        le=10,
        search=WithinFactor(3),
    )
    ranker_weight: float = setting(
        0.9,
        "Factor on what the ranker adds, part of which holds only for its own days.",
        gt=0,
        le=1,
        search=Between(0.7, 1),
    )
    without: Literal[
        "",
        "network",
        "co-clicks",
        "neighbours",
        "session",
        "popularity",
        "hops",
        "cosines",
        "events",
        "attributes",
    ] = setting("", "A group of features to leave out, for ablations.")
