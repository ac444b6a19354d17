"""SGNN-HN: star graph neural networks with highway networks.

Eq. 1 to 19 of the paper are in `SgnnHn.forward` and the two definitions after it. A GPU runs those lines, and
tests/models/test_sgnn_hn.py holds them to a dense transcription of the paper.

The forward pass has three other forms. A change to an equation must reach each, or its test fails:

- Eq. 3 to 8 on a CPU, in models/kernels/, which `is_compiled` selects: tests/models/test_sgnn_hn.py.
- Serving without PyTorch, in inference/star_encoder.py: tests/inference/test_star_encoder.py.
- The ONNX export, in inference/onnx_graph.py: tests/api/test_export.py.

Other networks take Eq. 3 to 8 as layers from models/parts/, and share the attention of Eq. 14 and 15.
The ablations are in parts/starless.py and parts/joins.py.
"""

from dataclasses import asdict, dataclass
from typing import Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.arrays import Array, Floats, Ints
from starhop.graphs.batch import Batch
from starhop.inference import index
from starhop.inference.item_vectors import ItemVectors
from starhop.inference.star_encoder import StarEncoder, is_compiled_form
from starhop.models.base import Arrays, setting
from starhop.models.kernels.bridge import is_compiled
from starhop.models.network import STEP_SCHEDULE, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear, linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.gated_graph import GatedGraphLayer
from starhop.models.parts.graph_layers import GRAPH_LAYERS, GraphLayerName
from starhop.models.parts.joins import OTHER_JOINS, JoinName
from starhop.models.parts.norm import unit
from starhop.models.parts.scale import Scale, easing_setting
from starhop.models.parts.sparse import edge_dot, edge_softmax, mean, take, weighted_sum
from starhop.models.parts.star import Exchange, exchange
from starhop.models.parts.starless import AttentionLayer, StarlessLayer
from starhop.models.search_ranges import DROPOUT_RANGE, SCALE_RANGE
from starhop.sessions import EVENTS, Sessions


@dataclass(frozen=True)
class SgnnHnSettings(NetworkSettings):
    layers: int = setting(1, "Graph layers. They share their weights.", ge=0, le=64)
    propagation: Literal["star", "gated", "attention"] = setting(
        "star", "The star graph; no star (GGNN-HN); or self-attention over all nodes (SAT-HN)."
    )
    graph_layer: GraphLayerName = setting(
        "gated", "What passes messages between neighbours, with or without the star."
    )
    join: JoinName = setting("highway", "How the layers' states are joined. `none` is SGNN-SR.")
    join_over: Literal["pair", "all"] = setting(
        "pair", "Join the first and last state, or all. `highway` and `none` always take the pair."
    )
    scale: float = setting(15.0, "Factor on the cosine scores.", gt=0, search=SCALE_RANGE)
    easing: float = easing_setting()
    dropout: float = setting(0.3, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)
    input_length: float = setting(2.0, "Input rows are normalised to this length. 0 leaves them raw.", ge=0)
    positions: Literal["newest", "oldest"] = setting("newest", "The click that positions count from.")
    start_global: float = setting(0.3, "Multiple of the identity added to W4's global half at the start.")
    start_recent: float = setting(0.3, "Multiple of the identity added to W4's recent half at the start.")


class SgnnHn(Network[SgnnHnSettings]):
    Settings = SgnnHnSettings
    paper = "Cai, Pan, Song and Zhang, 2022"
    paper_departures = (
        "It gives no number of epochs. After these 9, the learning rate has fallen to a thousandth.",
        "Eq. 6 has a sigmoid, without which Eq. 5 is no mixture.",
        "The loss is the categorical cross-entropy, where Eq. 20 prints the binary one.",
    )
    complexity = "O(L m² d² + n d² + |V| d)"
    events: nn.Parameter | None
    recipes = {
        "fast": {
            "dim": 96,
            "scale": 14.0,
            "gradient_samples": 32,
            "graph_init": 2.0,
            "row_rate": 0.6,
            "continue_rate": 0.2,
            "replay": 1.0,
        },
        "best": {
            "negatives": 4096,
            "dim": 256,
            "epochs": 4,
            "dropout": 0.5,
            "scale": 16.0,
            "input_length": 3.0,
        },
        "paper": {
            **STEP_SCHEDULE,
            "dim": 256,
            "layers": 6,
            "epochs": 9,
            "patience": 0,
            "weight_init": "normal",
            "item_init": 0.1,
            "scale": 12.0,
            "easing": 1.0,
            "dropout": 0.0,
            "input_length": 0.0,
            "positions": "oldest",
            "start_global": 0.0,
            "start_recent": 0.0,
        },
    }

    def __init__(self, settings: SgnnHnSettings) -> None:
        super().__init__(settings)
        dim = settings.dim
        self.dropout = Dropout(settings.dropout)
        self.scale = Scale(settings.scale, settings.easing)
        self.layer = _layer(settings)
        self.join = _JOINS[settings.join](dim, settings.layers + 1 if settings.join_over == "all" else 2)
        self.positions = nn.Parameter(torch.randn(settings.max_clicks, dim) * 0.02)
        self.attention = AdditiveAttention(dim, context=2 * dim)  # W0 to W3, and b
        self.fuse = Linear(2 * dim, dim, bias=False)  # W4
        self.register_parameter("events", None)

    def precompute(self, sessions: Sessions, items: int) -> None:
        self.scale.fit(sessions)
        if sessions.events is not None and self.events is None:
            # For each type but the view, a gain and a shift on the input rows. Not in the paper. The gains
            # start at random: from zero, a small log ends before the layers can tell the types apart.
            gains = 0.5 * torch.randn(len(EVENTS) - 1, self.settings.dim)
            self.events = nn.Parameter(
                torch.cat([gains, torch.zeros_like(gains)], 1).to(self.positions.device)
            )

    def initialise(self) -> None:
        super().initialise()
        self.fuse.add_identities(self.settings.start_global, self.settings.start_recent)
        if self.settings.start_global:
            self.attention.start_at(1.0)

    def serving_arrays(self, rows: Floats) -> dict[str, Array]:
        return {name: values for name, values in ItemVectors.of(rows)._asdict().items() if name != "rows"}

    def index_arrays(self, rows: Floats, clicks: Ints, threads: int) -> dict[str, Array]:
        wanted = len(rows) >= index.FEWEST_ITEMS and self._has_compiled_form
        return index.index_arrays(rows, clicks, threads) if wanted else {}

    def predictor(self, arrays: Arrays) -> StarEncoder | None:
        return StarEncoder(asdict(self.settings), arrays) if self._has_compiled_form else None

    @property
    def _has_compiled_form(self) -> bool:
        """A subclass may have changed the forward pass."""
        return type(self) is SgnnHn and is_compiled_form(asdict(self.settings))

    def _input_states(self, batch: Batch, nodes: Tensor) -> Tensor:
        """Normalisation, event types and dropout are not in the paper, which takes the raw embeddings."""
        if self.settings.input_length:
            nodes = unit(nodes, centred=True) * self.settings.input_length
        if self.events is not None and batch.node_events is not None:
            gain, shift = take(functional.pad(self.events, (0, 0, 1, 0)), batch.node_events).chunk(2, 1)
            nodes = nodes * (1 + gain) + shift
        return self.dropout.forward(nodes)

    def _joined(self, states: list[Tensor]) -> Tensor:
        if not self.settings.layers:
            return states[0]
        joined: Tensor = self.join(states if self.settings.join_over == "all" else [states[0], states[-1]])
        return joined

    def candidates(self, rows: Tensor) -> Tensor:
        return unit(rows, centred=True)  # Eq. 17, for the items

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        """`scores` multiplies the result by the candidates (Eq. 18). The loss takes the softmax (Eq. 19)."""
        states = [self._input_states(batch, nodes)]  # Eq. 1
        star = mean(states[0], batch.nodes)  # Eq. 2
        for _ in range(self.settings.layers):
            nodes, star = self.layer(batch, states[-1], star)  # Eq. 9: `_star_layer`
            states.append(nodes)
        nodes = self._joined(states)  # `Highway`
        positions = take(self.positions, batch.positions(self.settings.positions))
        clicks = take(nodes, batch.click_nodes) + positions  # Eq. 12
        recent = take(clicks, batch.last_clicks)  # Eq. 13
        context = torch.cat([star, recent], 1)
        overall = self.attention.pool(clicks, context, batch.clicks, softmax=False)  # Eq. 14 and 15
        session = self.fuse(torch.cat([overall, recent], 1))  # Eq. 16
        return unit(session, centred=True) * self.scale.value  # Eq. 17, and the factor of Eq. 19


def _star_layer(
    layer: "StarLayer", graph: GatedGraphLayer, batch: Batch, nodes: Tensor, star: Tensor
) -> Exchange:
    owners, factor = batch.nodes, nodes.shape[1] ** -0.5
    messages = graph.messages(nodes).view(2 * len(nodes), -1)  # Eq. 3: a row for each direction
    received = mean(messages, batch.neighbours).view(len(nodes), -1)  # Eq. 3
    nodes = graph.cell(received, nodes)  # Eq. 4
    gate_probe, star_probe = layer.probes(star)  # W_q1^T W_k1 x_s and W_k2^T W_q2 x_s
    alpha = (edge_dot(nodes, gate_probe, owners) * factor).sigmoid()  # Eq. 6, printed with no sigmoid
    nodes = torch.lerp(nodes, take(star, owners.targets), alpha[:, None])  # Eq. 5
    beta = edge_softmax(edge_dot(nodes, star_probe, owners) * factor, owners)  # Eq. 8
    star = weighted_sum(nodes, owners, beta)  # Eq. 7
    return Exchange(nodes, star, alpha.detach(), beta.detach())


class Highway(nn.Module):
    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.gate = Linear(2 * dim, dim, bias=False)

    def forward(self, states: list[Tensor]) -> Tensor:
        first, last = states[0], states[-1]
        gate = self.gate(torch.cat([first, last], 1)).sigmoid()  # Eq. 11
        return torch.lerp(last, first, gate)  # Eq. 10


class StarLayer(nn.Module):
    """The weights of Eq. 3 to 8."""

    def __init__(self, dim: int, graph: nn.Module) -> None:
        super().__init__()
        self.graph = graph
        self.gate_query, self.gate_key, self.star_query, self.star_key = (
            Linear(dim, dim, bias=False) for _ in range(4)
        )
        self.seen: list[tuple[Tensor, Tensor]] | None = None
        """If a list, each call adds the star's gate on each node, and its attention to each."""

    def probes(self, star: Tensor) -> tuple[Tensor, Tensor]:
        """(W h) . (W' s) = h . (W^T W' s), so Eq. 6 and 8 apply their matrices once a session, not a node."""
        matrices = (
            self.gate_query.weight.T @ self.gate_key.weight,
            self.star_key.weight.T @ self.star_query.weight,
        )
        gate_probe, star_probe = linear(star, torch.cat(matrices)).chunk(2, 1)
        return gate_probe, star_probe

    def forward(self, batch: Batch, nodes: Tensor, star: Tensor) -> tuple[Tensor, Tensor]:
        if isinstance(self.graph, GatedGraphLayer) and not is_compiled(nodes):
            result = _star_layer(self, self.graph, batch, nodes, star)
        else:
            result = exchange(batch, self.graph(batch, nodes), star, *self.probes(star))
        if self.seen is not None:
            self.seen.append((result.gate, result.attention))
        return result.nodes, result.star


def _layer(settings: SgnnHnSettings) -> nn.Module:
    if settings.propagation == "attention":
        return AttentionLayer(settings.dim)
    graph = GRAPH_LAYERS[settings.graph_layer](settings.dim)
    return StarLayer(settings.dim, graph) if settings.propagation == "star" else StarlessLayer(graph)


_JOINS: dict[JoinName, type[nn.Module]] = {"highway": Highway, **OTHER_JOINS}
