"""NISER+: SR-GNN with normalised vectors, positions and dropout."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import STEP_SCHEDULE
from starhop.models.parts.dense import Linear
from starhop.models.parts.norm import unit
from starhop.models.parts.scale import Scale, easing_setting
from starhop.models.parts.sparse import take
from starhop.models.search_ranges import SCALE_RANGE
from starhop.models.sr_gnn import GraphEncoder, SrGnnSettings
from starhop.sessions import Sessions


@dataclass(frozen=True)
class NiserPlusSettings(SrGnnSettings):
    scale: float = setting(16.0, "Factor on the cosine scores.", gt=0, search=SCALE_RANGE)
    easing: float = easing_setting()
    positions: Literal["newest", "oldest"] = setting("newest", "The click that positions count from.")
    normalise_first: bool = setting(True, "Normalise the input rows before dropout, not after it.")
    softmax: bool = setting(False, "Normalise the read-out's attention weights.")


class NiserPlus(GraphEncoder[NiserPlusSettings]):
    Settings = NiserPlusSettings
    paper = "Gupta, Garg, Malhotra, Vig and Shroff, 2019"
    paper_departures = ("As in RecBole-GNN, dropout comes before the norm, and attention has no softmax.",)
    complexity = "O(L m² d² + n d² + |V| d)"
    recipes = {
        "fast": {"dim": 100, "start": 1.0},
        "paper": {
            **STEP_SCHEDULE,
            "dropout": 0.1,
            "easing": 1.0,
            "positions": "oldest",
            "normalise_first": False,
        },
    }

    def __init__(self, settings: NiserPlusSettings) -> None:
        super().__init__(settings)
        self.positions = nn.Parameter(torch.randn(settings.max_clicks, settings.dim) * 0.02)
        self.scale = Scale(settings.scale, settings.easing)
        self.output = Linear(2 * settings.dim, settings.dim)
        self.output.add_identities(settings.start, settings.start)

    def precompute(self, sessions: Sessions, items: int) -> None:
        self.scale.fit(sessions)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        settings = self.settings
        nodes = self.dropout(unit(nodes)) if settings.normalise_first else unit(self.dropout(nodes))
        clicks = self.encode(batch, nodes) + take(self.positions, batch.positions(settings.positions))
        summary = self.summarise(batch, clicks, take(clicks, batch.last_clicks), settings.softmax)
        return unit(self.output(summary)) * self.scale.value

    def candidates(self, rows: Tensor) -> Tensor:
        return unit(rows)
