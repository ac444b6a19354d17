"""The parts of a transformer that attends along edges, for SASRec, CORE and BERT4Rec."""

import torch
from torch import Tensor, nn

from starhop.errors import SettingsError
from starhop.graphs.batch import Edges
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.sparse import edge_dot, edge_softmax, weighted_sum


class SelfAttention(nn.Module):
    def __init__(self, dim: int, heads: int, dropout: float) -> None:
        super().__init__()
        if dim % heads:
            raise SettingsError(f"The setting dim={dim} must be a multiple of heads={heads}.")
        self.heads = heads
        self.query, self.key, self.value = (Linear(dim, dim) for _ in range(3))
        self.dropout = Dropout(dropout)

    def forward(self, queries: Tensor, rows: Tensor, edges: Edges) -> Tensor:
        """The edges run from `rows` to `queries`. Each head's slice of a row becomes a row of its own."""
        heads = torch.arange(self.heads, device=rows.device)
        sources, targets = ((ends[:, None] * self.heads + heads).flatten() for ends in edges[:2])
        by_head = Edges(sources, targets, edges.size * self.heads)
        width = rows.shape[1] // self.heads
        scores = edge_dot(self.key(rows).view(-1, width), self.query(queries).view(-1, width), by_head)
        weights = self.dropout(edge_softmax(scores * width**-0.5, by_head))
        return weighted_sum(self.value(rows).view(-1, width), by_head, weights).view(queries.shape)


def feed_forward(dim: int, inner: int, activation: nn.Module, dropout: float) -> nn.Module:
    return nn.Sequential(Linear(dim, inner), activation, Linear(inner, dim), Dropout(dropout))


class PostNormBlock(nn.Module):
    def __init__(self, dim: int, heads: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.attention = SelfAttention(dim, heads, dropout)
        self.project = nn.Sequential(Linear(dim, dim), Dropout(dropout))
        self.feed_forward = feed_forward(dim, inner, nn.GELU(), dropout)
        self.attention_norm, self.forward_norm = nn.LayerNorm(dim), nn.LayerNorm(dim)

    def forward(self, rows: Tensor, edges: Edges) -> Tensor:
        rows = self.attention_norm(rows + self.project(self.attention(rows, rows, edges)))
        return self.forward_norm.forward(rows + self.feed_forward(rows))
