"""HCRNN, its third variant with both attention channels: topics, a local context and a passing interest."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.narm import NarmSettings
from starhop.models.network import PAPER, RAW_SCORES, Network
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear, linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.recurrent import recur
from starhop.models.parts.sparse import edge_dot, edge_softmax, take, weighted_sum


@dataclass(frozen=True)
class HcrnnSettings(NarmSettings):
    topics: int = setting(4, "Topic vectors. Time grows in proportion.", ge=1, le=1024)
    divergence: float = setting(1e-3, "Weight of the topics' Kullback-Leibler term.", ge=0)
    two_updates: bool = setting(False, "Update the topic encoder in a pass of its own before the rest.")


class TopicEncoder(nn.Module):
    """The share of each topic in a prefix, as a variational estimate from its distinct items."""

    def __init__(self, settings: HcrnnSettings) -> None:
        super().__init__()
        self.dropout = Dropout(settings.dropout)
        self.hidden = Linear(settings.dim, settings.dim)
        self.moments = Linear(settings.dim, 2 * settings.topics)

    def forward(self, batch: Batch, nodes: Tensor) -> tuple[Tensor, Tensor]:
        total = weighted_sum(nodes, batch.nodes, nodes.new_ones(len(nodes)))
        centre, spread = self.moments(functional.elu(self.hidden(self.dropout(total)))).chunk(2, 1)
        spread = functional.softplus(spread) + 1e-6
        divergence = 0.5 * (centre**2 + spread**2 - (spread**2 + 1e-8).log() - 1).sum(1).mean()
        return (centre + spread * torch.randn_like(spread) if self.training else centre).softmax(
            1
        ), divergence


class HierarchicalCell(nn.Module):
    """Its state is the interest h followed by the local context c."""

    def __init__(self, settings: HcrnnSettings) -> None:
        super().__init__()
        dim, hidden = settings.dim, settings.hidden
        self.topics = nn.Parameter(nn.init.xavier_uniform_(torch.empty(settings.topics, dim)))
        self.topic_key = Linear(dim, hidden, bias=False)
        self.topic_vector = nn.Linear(hidden, 1, bias=False)
        # Side by side: the terms for the context gate, the reset gate, the update gate, and a fourth.
        self.widths = [dim, hidden, hidden, hidden]
        self.from_input = Linear(dim, sum(self.widths))
        self.from_interest = Linear(hidden, sum(self.widths), bias=False)
        self.context_gate, self.context_update = Linear(dim, dim, bias=False), Linear(dim, hidden, bias=False)
        self.drift = Linear(dim, hidden)
        self.new = Linear(hidden, hidden, bias=False)

    def forward(self, batch: Batch, clicks: Tensor, shares: Tensor) -> list[Tensor]:
        dim, hidden = self.widths[:2]
        keys = self.topic_key(self.topics)

        def step(inputs: Tensor, state: Tensor) -> Tensor:
            gate_x, reset_x, update_x, new_x, click, share = _parts(inputs, [*self.widths, dim, len(keys)])
            interest, context = _parts(state, [hidden, dim])
            gate_h, reset_h, update_h, query = _parts(self.from_interest(interest), self.widths)
            fit = (
                torch.addcmul(query[:, None], share[:, :, None], keys).sigmoid() @ self.topic_vector.weight[0]
            )
            gate = (gate_x + gate_h + self.context_gate(context)).sigmoid()
            context = torch.lerp(context, linear(fit.softmax(1), self.topics.T), gate)
            kept = (reset_x + reset_h).sigmoid() * self.drift(click * context).sigmoid() * interest
            update = (update_x + update_h + self.context_update(context)).sigmoid()
            return torch.cat([torch.lerp(interest, (new_x + self.new(kept)).tanh(), update), context], 1)

        inputs = torch.cat([self.from_input(clicks), clicks, take(shares, batch.clicks.targets)], 1)
        return _parts(recur(step, inputs, batch.steps, hidden + dim), [hidden, dim])


def _parts(matrix: Tensor, widths: list[int]) -> list[Tensor]:
    return list(matrix.split_with_sizes(widths, 1))


class Hcrnn(Network[HcrnnSettings]):
    Settings = HcrnnSettings
    paper = "Song, Ji, Park and Moon, AAAI 2019"
    paper_departures = ("The authors ran none of these data sets. The settings are those of their script.",)
    recipes = {
        "fast": RAW_SCORES,
        "paper": {
            **PAPER,
            "dim": 100,
            "max_clicks": 200,
            "topics": 50,
            "two_updates": True,
            "item_init": 0.1,
            "epochs": 200,
            "patience": 10,
        },
    }

    def __init__(self, settings: HcrnnSettings) -> None:
        super().__init__(settings)
        dim, hidden = settings.dim, settings.hidden
        self.dropout, self.output_dropout = Dropout(settings.dropout), Dropout(settings.output_dropout)
        self.encoder = TopicEncoder(settings)
        self.cell = HierarchicalCell(settings)
        self.context_key, self.context_query = (
            Linear(dim, hidden, bias=False),
            Linear(dim, hidden, bias=False),
        )
        self.attention = AdditiveAttention(hidden, bias=False)
        self.output = Linear(3 * hidden, dim, bias=False)
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                nn.init.xavier_uniform_(layer.weight)
                if layer.bias is not None:
                    nn.init.zeros_(layer.bias)
        self._divergence: list[Tensor] = []

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        shares, divergence = self.encoder(batch, nodes)
        self._divergence = [divergence] if self.training else []
        interests, contexts = self.cell(batch, self.dropout(take(nodes, batch.click_nodes)), shares)
        last = take(interests, batch.last_clicks)
        owners = batch.clicks
        query = self.context_query(take(contexts, batch.last_clicks))
        fit = edge_dot(self.context_key(contexts), query, owners) * self.settings.dim**-0.5
        by_context = weighted_sum(interests, owners, edge_softmax(fit, owners))
        by_interest = self.attention.pool(interests, last, owners, softmax=True)
        return self.output.forward(self.output_dropout(torch.cat([by_context, by_interest, last], 1)))

    def extra_loss(self, batch: Batch, nodes: Tensor) -> Tensor:
        return self.settings.divergence * self._divergence.pop()

    def updated_first(self) -> list[nn.Parameter]:
        return list(self.encoder.parameters()) if self.settings.two_updates else []

    def after_step(self) -> None:
        self.cell.drift.weight.detach().clamp_(min=1e-12)
