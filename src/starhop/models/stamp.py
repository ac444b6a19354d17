"""STAMP: attention over the clicks, multiplied by the last click."""

from dataclasses import dataclass

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import LONGEST_PREFIX, PAPER, RAW_SCORES, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.sparse import mean, take
from starhop.models.search_ranges import DROPOUT_RANGE


@dataclass(frozen=True)
class StampSettings(NetworkSettings):
    radius: float = setting(1.5, "Input rows longer than this are shortened. The table is not.", gt=0)
    start: float = setting(0.0, "Multiple of the identity added to both output layers at the start.", ge=0)
    dropout: float = setting(0.2, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)


class Stamp(Network[StampSettings]):
    Settings = StampSettings
    paper = "Liu, Zeng, Mokhosi and Zhang, KDD 2018"
    paper_departures = (
        "Where the paper and the authors' code differ, this follows the code.",
        "Batches are of prefixes, where the code groups sessions by length.",
        LONGEST_PREFIX,
    )
    recipes = {
        "fast": {**RAW_SCORES, "item_init": 0.04, "start": 6.0},
        "paper": {
            **PAPER,
            "dim": 100,
            "max_clicks": 200,
            "radius": 1.0,
            "dropout": 0.0,
            "learning_rate": 3e-3,
            "epochs": 10,
            "item_init": 0.002,
            "weight_init": "normal",
            "weight_std": 0.05,
            "clip_norm": 150 / 512,
        },
    }

    def __init__(self, settings: StampSettings) -> None:
        super().__init__(settings)
        dim = settings.dim
        self.dropout = Dropout(settings.dropout)
        self.attention = AdditiveAttention(dim, context=2 * dim, bias=False)
        self.general, self.current = Linear(dim, dim, bias=False), Linear(dim, dim, bias=False)
        self.general.add_identities(settings.start)
        self.current.add_identities(settings.start)

    def new_rows(self, count: int) -> Tensor:
        """At 0 the product of the two tanh has no slope, so with `start` the rows begin beside it."""
        return super().new_rows(count) + (0.6 / max(self.settings.start, 1) if self.settings.start else 0)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        radius = self.settings.radius
        nodes = nodes * (radius / nodes.norm(dim=1, keepdim=True).clamp_min(radius))
        clicks = self.dropout(take(nodes, batch.click_nodes))
        last, average = take(clicks, batch.last_clicks), mean(clicks, batch.clicks)
        attended = self.attention.pool(clicks, torch.cat([last, average], 1), batch.clicks, softmax=False)
        return torch.tanh(self.general(average + attended)) * torch.tanh(self.current(last))
