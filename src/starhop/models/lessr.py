"""LESSR: layers that keep the order of a node's edges alternate with layers that take shortcuts."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Batch, Edges, on_host
from starhop.graphs.steps import Steps
from starhop.models.base import setting
from starhop.models.network import PAPER, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.gru import GruCell
from starhop.models.parts.sparse import edge_softmax, take, weighted_sum
from starhop.models.search_ranges import DROPOUT_RANGE


@dataclass(frozen=True)
class LessrSettings(NetworkSettings):
    layers: int = setting(2, "Layers, of the two kinds in turn.", ge=0, le=16)
    dropout: float = setting(0.2, "Dropout after each batch normalisation.", ge=0, lt=1, search=DROPOUT_RANGE)


@on_host
def shortcuts(batch: Batch) -> Edges:
    """One edge from each node to each node that is clicked then or later."""
    pairs, nodes = batch.forward_click_pairs, batch.click_nodes
    codes = torch.unique(nodes[pairs.targets] * batch.node_count + nodes[pairs.sources])
    return Edges(codes % batch.node_count, codes // batch.node_count, batch.node_count)


@on_host
def _arrivals(batch: Batch) -> tuple[Tensor, Steps, Edges] | None:
    """The steps' sources, sorted by target; their order for a GRU; and an edge from each target's last."""
    arrivals = batch.from_oldest.nonzero()[:, 0]
    if not len(arrivals):
        return None
    arrivals = arrivals[batch.click_nodes[arrivals].argsort(stable=True)]
    reached, degrees = torch.unique_consecutive(batch.click_nodes[arrivals], return_counts=True)
    return (
        batch.click_nodes[arrivals - 1],
        Steps.of(degrees),
        Edges(degrees.cumsum(0) - 1, reached, batch.node_count),
    )


class EdgeOrderLayer(nn.Module):
    """A GRU reads the sources of a node's incoming steps in their order, repeats included."""

    def __init__(self, width: int, dim: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout, self.activation = nn.BatchNorm1d(width), Dropout(dropout), nn.PReLU(dim)
        self.gru = GruCell(width, width)
        self.own, self.received = Linear(width, dim, bias=False), Linear(width, dim, bias=False)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        nodes = self.norm(nodes)
        result = self.own(nodes)
        if arrivals := _arrivals(batch):
            sources, steps, finals = arrivals
            states = self.received(self.gru.over(take(self.dropout(nodes), sources), steps))
            result = result + weighted_sum(states, finals, states.new_ones(len(finals.targets)))
        return self.activation.forward(result)


class ShortcutLayer(nn.Module):
    def __init__(self, width: int, dim: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout, self.activation = nn.BatchNorm1d(width), Dropout(dropout), nn.PReLU(dim)
        self.query = Linear(width, dim)
        self.key = Linear(width, dim, bias=False)
        self.value = Linear(width, dim, bias=False)

        self.vector = nn.Linear(dim, 1, bias=False)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        nodes, edges = self.dropout(self.norm(nodes)), shortcuts(batch)
        pairs = take(self.query(nodes), edges.sources) + take(self.key(nodes), edges.targets)
        weights = edge_softmax(pairs.sigmoid() @ self.vector.weight[0], edges)
        return self.activation.forward(weighted_sum(self.value(nodes), edges, weights))


class Lessr(Network[LessrSettings]):
    Settings = LessrSettings
    paper = "Chen and Wong, KDD 2020"
    paper_departures = (
        "The settings are the authors' for Diginetica. They give none for Yoochoose.",
        "Sessions are not cut to their first 20 clicks.",
    )
    longest_row = 1.0
    recipes = {
        "fast": {"dim": 64, "learning_rate": 6e-3, "item_init": 0.02},
        "paper": {
            **PAPER,
            "dim": 32,
            "layers": 4,
            "max_clicks": 20,
            "item_init": 1.0,
            "weight_decay": 1e-4,
            "decoupled_decay": True,
            "epochs": 30,
            "patience": 2,
        },
    }

    def __init__(self, settings: LessrSettings) -> None:
        super().__init__(settings)
        dim, width = settings.dim, (settings.layers + 1) * settings.dim
        self.layers = nn.ModuleList(
            (ShortcutLayer if layer % 2 else EdgeOrderLayer)((layer + 1) * dim, dim, settings.dropout)
            for layer in range(settings.layers)
        )
        self.dropout, self.activation = Dropout(settings.dropout), nn.PReLU(dim)
        self.node_norm, self.session_norm = nn.BatchNorm1d(width), nn.BatchNorm1d(width + dim)
        self.attention = AdditiveAttention(dim, rows=width, context=width)
        self.overall, self.output = Linear(width, dim, bias=False), Linear(width + dim, dim, bias=False)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        for layer in self.layers:
            nodes = torch.cat([layer(batch, nodes), nodes], 1)
        normed = self.dropout(self.node_norm(nodes))
        pooled = self.attention.pool(normed, take(normed, batch.last_nodes), batch.nodes, softmax=True)
        session = torch.cat([take(nodes, batch.last_nodes), self.activation(self.overall(pooled))], 1)
        return self.output.forward(self.dropout(self.session_norm(session)))
