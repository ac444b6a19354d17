"""SR-GNN: a gated network on the session's graph, read out by attention."""

from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import LONGEST_PREFIX, RAW_SCORES, STEP_SCHEDULE, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.gated_graph import GatedGraphLayer
from starhop.models.parts.sparse import take
from starhop.models.search_ranges import DROPOUT_RANGE


@dataclass(frozen=True)
class SrGnnSettings(NetworkSettings):
    layers: int = setting(1, "Steps of the graph layer. They share their weights.", ge=0, le=64)
    start: float = setting(0.0, "Multiple of the identity added to the output layer at the start.")
    dropout: float = setting(0.3, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)


SettingsType = TypeVar("SettingsType", bound=SrGnnSettings)


class GraphEncoder(Network[SettingsType]):
    """The part that NISER+ and PEN4Rec build on."""

    def __init__(self, settings: SettingsType) -> None:
        super().__init__(settings)
        self.dropout = Dropout(settings.dropout)
        self.graph = GatedGraphLayer(settings.dim)
        self.attention = AdditiveAttention(settings.dim)

    def encode(self, batch: Batch, nodes: Tensor) -> Tensor:
        """The final state of each click's node."""
        for _ in range(self.settings.layers):
            nodes = self.graph(batch, nodes)
        return take(nodes, batch.click_nodes)

    def summarise(self, batch: Batch, clicks: Tensor, context: Tensor, softmax: bool = False) -> Tensor:
        """The attention's sum over the clicks, beside the context that guided it."""
        return torch.cat([self.attention.pool(clicks, context, batch.clicks, softmax), context], 1)


class SrGnn(GraphEncoder[SrGnnSettings]):
    Settings = SrGnnSettings
    paper = "Wu, Tang, Zhu, Wang, Xie and Tan, AAAI 2019"
    paper_departures = (
        "Where the paper and the authors' code differ, this follows the code.",
        LONGEST_PREFIX,
    )
    recipes = {
        "fast": {**RAW_SCORES, "learning_rate": 3e-3, "start": 2.0},
        "paper": {**STEP_SCHEDULE, "max_clicks": 200, "dropout": 0.0},
    }

    def __init__(self, settings: SrGnnSettings) -> None:
        super().__init__(settings)
        self.output = Linear(2 * settings.dim, settings.dim)
        self.output.add_identities(settings.start, settings.start)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        clicks = self.encode(batch, self.dropout(nodes))
        return self.output.forward(self.summarise(batch, clicks, take(clicks, batch.last_clicks)))
