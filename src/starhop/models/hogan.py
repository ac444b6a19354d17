"""HOGAN, reconstructed from its paper's prose. docs/models.md lists the choices that this took."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.graphs.batch import Batch, Edges, on_host
from starhop.models.base import setting
from starhop.models.network import LONGEST_PREFIX, STEP_SCHEDULE, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear, logits
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.norm import unit
from starhop.models.parts.scale import Scale, easing_setting
from starhop.models.parts.sparse import attend, edge_softmax, mean, take, weighted_sum
from starhop.models.parts.target_attention import target_scores
from starhop.models.search_ranges import DROPOUT_RANGE, SCALE_RANGE
from starhop.sessions import Sessions

_SLOPE = 0.2


@dataclass(frozen=True)
class HoganSettings(NetworkSettings):
    graph_attention: bool = setting(True, "Weigh a node's neighbours by attention, not evenly.")
    self_attention: bool = setting(True, "Let each node attend to all nodes of its session.")
    layers: int = setting(4, "High-order layers. 0 switches them off.", ge=0, le=64)
    attention: bool = setting(True, "Read the session out by attention, not by the mean.")
    target_attention: bool = setting(
        False, "Also weigh the clicks anew for each candidate. Several times slower."
    )
    scale: float = setting(
        15.0, "Factor on cosine scores. 0 scores by raw dot products.", ge=0, search=SCALE_RANGE
    )
    easing: float = easing_setting()
    input_length: float = setting(2.0, "Input rows are normalised to this length. 0 leaves them raw.", ge=0)
    dropout: float = setting(0.3, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)
    start_global: float = setting(
        1.0, "Multiple of the identity added to the mix's global half at the start."
    )
    start_current: float = setting(1.0, "Multiple of the identity added to its current half at the start.")


@on_host
def _sides(batch: Batch) -> Edges:
    """As `Batch.neighbours`, with one loop on each side of every node."""
    before, after = batch.graphs.edge_sources, batch.graphs.edge_targets
    before, after, loops = before[before != after], after[before != after], batch.nodes.sources
    return Edges(
        torch.cat([2 * before, 2 * loops, 2 * after + 1, 2 * loops + 1]),
        torch.cat([2 * after, 2 * loops, 2 * before + 1, 2 * loops + 1]),
        2 * batch.node_count,
    )


class GraphAttention(nn.Module):
    """Updates each node from itself and its neighbours, which gives the current preference."""

    def __init__(self, dim: int, attentive: bool) -> None:
        super().__init__()
        self.project = Linear(dim, dim, bias=False)
        self.vectors = nn.Linear(dim, 4, bias=False) if attentive else None
        self.update = Linear(2 * dim, dim, bias=False)

    def forward(self, batch: Batch, nodes: Tensor) -> tuple[Tensor, Edges, Tensor]:
        """The nodes, then the edges of both directions with weights that sum to 1 for each node."""
        sides = _sides(batch)
        projected, scores = self.project(nodes), nodes.new_zeros(len(sides.sources))
        if self.vectors is not None:
            as_target, as_source = (part.flatten() for part in self.vectors(projected).chunk(2, 1))
            scores = functional.leaky_relu(
                as_target.gather(0, sides.targets) + as_source.gather(0, sides.sources), _SLOPE
            )
        edges, weights = (
            Edges(sides.sources // 2, sides.targets // 2, batch.node_count),
            edge_softmax(scores, sides),
        )
        received = weighted_sum(projected, edges, weights)
        change = self.update(torch.cat([nodes + received, nodes * received], 1))
        return nodes + functional.leaky_relu(change, _SLOPE), edges, weights / 2


class HighOrder(nn.Module):
    """Order k sees k hops. Shortcuts carry every order to four fully connected layers."""

    def __init__(self, dim: int, layers: int) -> None:
        super().__init__()
        self.layers = layers
        self.merge = nn.Sequential(Linear((layers + 1) * dim, dim))
        for _ in range(3):
            self.merge.extend([nn.LeakyReLU(_SLOPE), Linear(dim, dim)])

    def forward(self, nodes: Tensor, edges: Edges, weights: Tensor) -> Tensor:
        orders = [nodes]
        for _ in range(self.layers):
            orders.append(weighted_sum(orders[-1], edges, weights))
        return torch.add(nodes, self.merge(torch.cat(orders, 1)))


class Hogan(Network[HoganSettings]):
    Settings = HoganSettings
    paper = "doi:10.3233/JIFS-211155"
    paper_departures = (
        "The equations are a reconstruction.",
        LONGEST_PREFIX,
    )
    reconstruction = True
    recipes = {
        "paper": {
            **STEP_SCHEDULE,
            "max_clicks": 200,
            "weight_init": "normal",
            "item_init": 0.1,
            "scale": 0.0,
            "input_length": 0.0,
            "dropout": 0.0,
            "start_global": 0.0,
            "start_current": 0.0,
        }
    }

    def __init__(self, settings: HoganSettings) -> None:
        super().__init__(settings)
        dim = settings.dim
        self.dropout = Dropout(settings.dropout)
        self.scale = Scale(settings.scale, settings.easing)
        self.graph = GraphAttention(dim, settings.graph_attention)
        self.positions = nn.Parameter(torch.randn(settings.max_clicks, dim) * 0.02)
        self.query, self.key, self.value = (Linear(dim, dim, bias=False) for _ in range(3))
        self.high_order = HighOrder(dim, settings.layers)
        self.attention = AdditiveAttention(dim)
        self.mix = Linear(2 * dim, dim, bias=False)
        self.target_key, self.target_value = Linear(dim, dim, bias=False), Linear(dim, dim, bias=False)

    def precompute(self, sessions: Sessions, items: int) -> None:
        self.scale.fit(sessions)

    def initialise(self) -> None:
        super().initialise()
        self.mix.add_identities(self.settings.start_global, self.settings.start_current)

    def candidates(self, rows: Tensor) -> Tensor:
        return unit(rows) if self.settings.scale else rows

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        return self._encode(batch, nodes)[0]

    def scores(self, batch: Batch, nodes: Tensor, candidates: Tensor) -> Tensor:
        session, clicks = self._encode(batch, nodes)
        scores = logits(session, candidates)
        if not self.settings.target_attention:
            return scores
        return scores + target_scores(batch, self.target_key(clicks), self.target_value(clicks), candidates)

    def _encode(self, batch: Batch, nodes: Tensor) -> tuple[Tensor, Tensor]:
        settings = self.settings
        if settings.input_length:
            nodes = unit(nodes) * settings.input_length
        nodes, edges, weights = self.graph(batch, self.dropout(nodes))
        current = take(nodes, batch.last_nodes)
        ages = torch.zeros_like(batch.node_items)
        ages.scatter_reduce_(0, batch.click_nodes, batch.from_newest, "amin", include_self=False)
        nodes = nodes + take(self.positions, ages)
        if settings.self_attention:
            nodes = nodes + attend(self.query(nodes), self.key(nodes), self.value(nodes), batch.node_pairs)
        if settings.layers:
            nodes = self.high_order(nodes, edges, weights)
        clicks = take(nodes, batch.click_nodes)
        if settings.attention:
            overall = self.attention.pool(
                clicks, take(clicks, batch.last_clicks), batch.clicks, softmax=False
            )
        else:
            overall = mean(clicks, batch.clicks)
        session = self.mix(torch.cat([overall, current], 1))
        return unit(session) * self.scale.value if settings.scale else session, clicks
