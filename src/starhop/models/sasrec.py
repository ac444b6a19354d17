"""SASRec: causal self-attention over the clicks. Both recipes train it with a softmax over items."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import PAPER, Network, NetworkSettings
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.sparse import take
from starhop.models.parts.transformer import SelfAttention, feed_forward
from starhop.models.search_ranges import DROPOUT_RANGE


@dataclass(frozen=True)
class SasRecSettings(NetworkSettings):
    layers: int = setting(1, "Blocks of self-attention.", ge=1, le=32)
    heads: int = setting(1, "Attention heads.", ge=1)
    dropout: float = setting(
        0.3, "Dropout on the inputs and on each sub-layer's output.", ge=0, lt=1, search=DROPOUT_RANGE
    )


class SasRecBlock(nn.Module):
    def __init__(self, settings: SasRecSettings) -> None:
        super().__init__()
        dim = settings.dim
        self.attention_norm, self.forward_norm = nn.LayerNorm(dim), nn.LayerNorm(dim)
        self.attention, self.dropout = SelfAttention(dim, settings.heads, 0), Dropout(settings.dropout)
        self.feed_forward = feed_forward(dim, dim, nn.ReLU(), settings.dropout)

    def forward(self, batch: Batch, clicks: Tensor, last_only: bool) -> Tensor:
        queries = normed = self.attention_norm(clicks)
        if last_only:
            clicks, queries = take(clicks, batch.last_clicks), take(normed, batch.last_clicks)
        edges = batch.clicks if last_only else batch.forward_click_pairs
        clicks = clicks + self.dropout(self.attention(queries, normed, edges))
        return torch.add(clicks, self.feed_forward(self.forward_norm(clicks)))


class SasRec(Network[SasRecSettings]):
    Settings = SasRecSettings
    paper = "Kang and McAuley, ICDM 2018"
    paper_departures = (
        "The loss is a softmax over all items, where the paper has one negative and a binary loss.",
        "Every prefix is an example of its own.",
    )
    recipes = {
        "fast": {"dim": 100},
        "paper": {
            **PAPER,
            "dim": 50,
            "layers": 2,
            "max_clicks": 50,
            "dropout": 0.5,
            "batch_size": 128,
            "item_init": 0.01,
            "epochs": 200,
            "patience": 20,
        },
    }

    def __init__(self, settings: SasRecSettings) -> None:
        super().__init__(settings)
        self.positions = nn.Parameter(torch.randn(settings.max_clicks, settings.dim) * 0.02)
        self.dropout, self.norm = Dropout(settings.dropout), nn.LayerNorm(settings.dim)
        self.blocks = nn.ModuleList(SasRecBlock(settings) for _ in range(settings.layers))

    @classmethod
    def departure(cls, settings: SasRecSettings) -> str:
        return "softmax loss"

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        # The authors pad on the left, so their positions count from the newest click.
        clicks = take(nodes, batch.click_nodes) * self.settings.dim**0.5 + take(
            self.positions, batch.from_newest
        )
        clicks = self.dropout(clicks)
        for block in self.blocks:
            clicks = block(batch, clicks, last_only=block is self.blocks[-1])
        return self.norm.forward(clicks)
