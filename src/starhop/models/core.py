"""CORE: the session's vector is a weighted mean of its items' vectors, so both share one space."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import PAPER, Network, NetworkSettings
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.norm import unit
from starhop.models.parts.sparse import edge_softmax, mean, take, weighted_sum
from starhop.models.parts.transformer import PostNormBlock
from starhop.models.search_ranges import DROPOUT_RANGE, SCALE_RANGE


@dataclass(frozen=True)
class CoreSettings(NetworkSettings):
    weights: Literal["transformer", "mean"] = setting("transformer", "What weighs the clicks.")
    layers: int = setting(1, "Transformer blocks.", ge=1, le=32)
    heads: int = setting(2, "Attention heads.", ge=1)
    inner: int = setting(128, "Width inside each block's feed-forward layer.", ge=1, le=16384)
    block_dropout: float = setting(0.2, "Dropout inside the transformer.", ge=0, lt=1)
    dropout: float = setting(0.2, "Dropout on the session's rows.", ge=0, lt=1, search=DROPOUT_RANGE)
    item_dropout: float = setting(0.2, "Dropout on the candidates' rows.", ge=0, lt=1)
    temperature: float = setting(0.07, "Divides the cosine scores.", gt=0, search=SCALE_RANGE)
    positions: Literal["newest", "oldest"] = setting("newest", "The click that positions count from.")


class ClickWeights(nn.Module):
    def __init__(self, settings: CoreSettings) -> None:
        super().__init__()
        self.positions = nn.Parameter(torch.randn(settings.max_clicks, settings.dim) * 0.02)
        self.enter = nn.Sequential(nn.LayerNorm(settings.dim), Dropout(settings.block_dropout))
        self.blocks = nn.ModuleList(
            PostNormBlock(settings.dim, settings.heads, settings.inner, settings.block_dropout)
            for _ in range(settings.layers)
        )
        self.vector = nn.Parameter(torch.randn(settings.dim) * 0.02)

    def forward(self, batch: Batch, clicks: Tensor, positions: Tensor) -> Tensor:
        clicks = self.enter(clicks + take(self.positions, positions))
        for block in self.blocks:
            clicks = block(clicks, batch.forward_click_pairs)
        return edge_softmax(clicks @ self.vector, batch.clicks)


class Core(Network[CoreSettings]):
    Settings = CoreSettings
    paper = "Hou, Hu, Zhang and Zhao, SIGIR 2022"
    recipes = {
        "fast": {"dim": 100},
        "paper": {
            **PAPER,
            "dim": 100,
            "max_clicks": 50,
            "positions": "oldest",
            "layers": 2,
            "inner": 256,
            "block_dropout": 0.5,
            "batch_size": 2048,
            "item_init": 0.058,
            "epochs": 300,
            "patience": 5,
        },
    }

    def __init__(self, settings: CoreSettings) -> None:
        super().__init__(settings)
        self.dropout, self.item_dropout = Dropout(settings.dropout), Dropout(settings.item_dropout)
        self.weigh = ClickWeights(settings) if settings.weights == "transformer" else None

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        clicks = self.dropout(take(nodes, batch.click_nodes))
        if self.weigh is None:
            return unit(mean(clicks, batch.clicks)) / self.settings.temperature
        weights = self.weigh(batch, clicks, batch.positions(self.settings.positions))
        return unit(weighted_sum(clicks, batch.clicks, weights)) / self.settings.temperature

    def candidates(self, rows: Tensor) -> Tensor:
        return unit(self.item_dropout(rows))
