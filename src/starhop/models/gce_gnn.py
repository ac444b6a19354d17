"""GCE-GNN: each item is read in its session's graph, and in the graph of all training sessions."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.arrays import Ints, offsets_of, spans
from starhop.graphs.batch import Batch, Edges
from starhop.graphs.transfer import moved
from starhop.models.base import MOST_CLICKS_SEARCHED, setting
from starhop.models.network import LONGEST_PREFIX, RAW_SCORES, STEP_SCHEDULE, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.graph_layers import undirected_edges
from starhop.models.parts.sparse import edge_softmax, mean, take, weighted_sum
from starhop.models.search_ranges import DROPOUT_RANGE
from starhop.sessions import Sessions

_SLOPE = 0.2
_REACH = 3
"""Clicks up to so far apart are neighbours."""


@dataclass(frozen=True)
class GceGnnSettings(NetworkSettings):
    neighbours: int = setting(12, "Of each item in the global graph.", ge=1, le=100)
    dropout: float = setting(
        0.3, "Dropout on the states from the session's graph.", ge=0, lt=1, search=DROPOUT_RANGE
    )
    layer_dropout: float = setting(0.2, "Dropout on the global layer's input.", ge=0, lt=1)
    global_dropout: float = setting(0.5, "Dropout on its output.", ge=0, lt=1)
    start: float = setting(0.0, "The read-out's weight on each click at the start. 0 leaves it to chance.")


class GceGnn(Network[GceGnnSettings]):
    Settings = GceGnnSettings
    paper = "Wang, Wei, Cong, Li, Mao and Qiu, SIGIR 2020"
    paper_departures = (
        "The global graph is read one hop deep, as the authors do on Tmall. On Diginetica they take two.",
        "An item with few neighbours is not padded with others.",
        LONGEST_PREFIX,
    )
    recipes = {
        "fast": {**RAW_SCORES, "learning_rate": 3e-3, "start": 1.0},
        "paper": {**STEP_SCHEDULE, "max_clicks": 200, "epochs": 20, "patience": 3, "dropout": 0.0},
    }

    def __init__(self, settings: GceGnnSettings) -> None:
        super().__init__(settings)
        dim = settings.dim
        self.edge_kinds = nn.Parameter(torch.empty(4, dim).uniform_(-(dim**-0.5), dim**-0.5))
        self.from_neighbour, self.from_count = Linear(dim, dim, bias=False), nn.Parameter(torch.zeros(dim))
        self.relevance = nn.Parameter(torch.empty(dim).uniform_(-(dim**-0.5), dim**-0.5))
        self.merge = Linear(2 * dim, dim, bias=False)
        self.positions = nn.Parameter(torch.randn(settings.max_clicks, dim) * 0.02)
        self.with_position, self.attention = Linear(2 * dim, dim, bias=False), AdditiveAttention(dim)
        self.dropout, self.layer_dropout = Dropout(settings.dropout), Dropout(settings.layer_dropout)
        self.global_dropout = Dropout(settings.global_dropout)
        if settings.start:
            self.attention.start_at(settings.start)

    def precompute(self, sessions: Sessions, items: int) -> None:
        """Item `i` has `neighbours[offsets[i]:offsets[i + 1]]`, the most often met, with those `counts`."""
        sessions = sessions.newest(MOST_CLICKS_SEARCHED)
        clicks, owners, keys = sessions.clicks.astype(np.int64), sessions.owners, []
        for gap in range(1, _REACH + 1):
            near = owners[gap:] == owners[:-gap]
            before, after = clicks[:-gap][near], clicks[gap:][near]
            keys += [before * items + after, after * items + before]
        pairs, counts = np.unique(np.concatenate(keys), return_counts=True)
        degrees = np.bincount(pairs // items, minlength=items)
        sizes = np.minimum(degrees, self.settings.neighbours)
        kept = np.lexsort((-counts, pairs // items))[spans(offsets_of(degrees)[:-1], sizes)]
        self.offsets, self.neighbours = offsets_of(sizes), pairs[kept] % items
        self.counts = counts[kept].astype(np.float32)

    def _global_edges(self, batch: Batch) -> tuple[Ints, Ints]:
        """The places of the nodes' edges in the global graph, and each one's node."""
        items = batch.host.node_items.numpy()
        sizes = self.offsets[items + 1] - self.offsets[items]
        return spans(self.offsets[items], sizes), np.repeat(np.arange(len(items)), sizes)

    def extra_items(self, batch: Batch) -> Ints:
        return np.take(self.neighbours, self._global_edges(batch)[0])

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        nodes, neighbours = torch.split(nodes, [batch.node_count, len(nodes) - batch.node_count])
        states = self.dropout(self._local(batch, nodes)) + self.global_dropout(
            self._global(batch, nodes, neighbours)
        )
        clicks = take(states, batch.click_nodes)
        placed = self.with_position(torch.cat([take(self.positions, batch.from_newest), clicks], 1)).tanh()
        return weighted_sum(
            clicks, batch.clicks, self.attention(placed, mean(clicks, batch.clicks), batch.clicks)
        )

    def _local(self, batch: Batch, nodes: Tensor) -> Tensor:
        edges, kinds = undirected_edges(batch)
        fits = take(nodes, edges.sources) * take(nodes, edges.targets) * take(self.edge_kinds, kinds)
        return weighted_sum(nodes, edges, edge_softmax(functional.leaky_relu(fits.sum(1), _SLOPE), edges))

    def _global(self, batch: Batch, nodes: Tensor, neighbours: Tensor) -> Tensor:
        at, owners = self._global_edges(batch)
        counts, targets = moved((torch.from_numpy(self.counts[at]), torch.from_numpy(owners)), batch.device)
        edges = Edges(torch.arange(len(at), device=batch.device), targets, batch.node_count)
        session = take(mean(take(nodes, batch.click_nodes), batch.clicks), batch.nodes.targets[targets])
        hidden = torch.addr(self.from_neighbour(session * neighbours), counts, self.from_count)
        weights = edge_softmax(functional.leaky_relu(hidden, _SLOPE) @ self.relevance, edges)
        joined = torch.cat([nodes, weighted_sum(neighbours, edges, weights)], 1)
        return torch.relu(self.merge(self.layer_dropout(joined)))
