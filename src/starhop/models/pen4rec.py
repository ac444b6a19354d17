"""PEN4Rec, reconstructed from summaries of its paper. The equations are guesses at the authors'."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.graphs.steps import Steps
from starhop.models.base import setting
from starhop.models.network import LONGEST_PREFIX, RAW_SCORES, STEP_SCHEDULE
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.gru import GruCell
from starhop.models.parts.recurrent import recur
from starhop.models.parts.sparse import edge_dot, edge_softmax, take, weighted_sum
from starhop.models.search_ranges import DROPOUT_RANGE
from starhop.models.sr_gnn import GraphEncoder, SrGnnSettings


@dataclass(frozen=True)
class Pen4RecSettings(SrGnnSettings):
    recent: int = setting(3, "Newest clicks that make up the recent interest.", ge=1)
    output_dropout: float = setting(0.3, "Dropout on the session's vector.", ge=0, lt=1, search=DROPOUT_RANGE)


class Fusion(nn.Module):
    """A GRU whose update gate is each click's relevance."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.dim = dim
        self.from_input = Linear(dim, 2 * dim)
        self.reset, self.new = Linear(dim, dim, bias=False), Linear(dim, dim, bias=False)

    def forward(self, clicks: Tensor, relevance: Tensor, steps: Steps) -> Tensor:
        return recur(self._step, torch.cat([self.from_input(clicks), relevance[:, None]], 1), steps, self.dim)

    def _step(self, inputs: Tensor, state: Tensor) -> Tensor:
        for_reset, for_new, relevance = inputs.split(self.dim, 1)  # type: ignore[no-untyped-call]
        reset = (for_reset + self.reset(state)).sigmoid()
        return torch.lerp(state, (for_new + self.new(reset * state)).tanh(), relevance)


class Pen4Rec(GraphEncoder[Pen4RecSettings]):
    Settings = Pen4RecSettings
    paper = "Hu, Wei, Zhou, Huai, Fang and Hu, KSEM 2021"
    paper_departures = (
        "The equations are a reconstruction.",
        "The settings are SR-GNN's.",
        LONGEST_PREFIX,
    )
    reconstruction = True
    recipes = {
        "fast": {**RAW_SCORES, "learning_rate": 3e-3, "start": 1.5},
        "paper": {**STEP_SCHEDULE, "max_clicks": 200, "dropout": 0.0, "output_dropout": 0.0},
    }

    def __init__(self, settings: Pen4RecSettings) -> None:
        super().__init__(settings)
        dim = settings.dim
        self.recent_attention = AdditiveAttention(dim)
        self.first_stage = Linear(2 * dim, dim, bias=False)
        self.forward_reader, self.backward_reader = GruCell(dim, dim), GruCell(dim, dim)
        self.merge, self.probe = Linear(2 * dim, dim), Linear(dim, dim)
        self.forward_fusion, self.backward_fusion = Fusion(dim), Fusion(dim)
        self.output_dropout = Dropout(settings.output_dropout)
        self.output = Linear(3 * dim, dim, bias=False)
        self.first_stage.add_identities(settings.start, settings.start)
        self.output.add_identities(settings.start, 0, 0)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        clicks, owners = self.encode(batch, self.dropout(nodes)), batch.clicks
        scores = self.recent_attention(clicks, take(clicks, batch.last_clicks), owners)
        scores = scores.masked_fill(batch.from_newest >= self.settings.recent, -torch.inf)
        recent = weighted_sum(clicks, owners, edge_softmax(scores, owners))
        preference = self.first_stage(self.summarise(batch, clicks, recent))

        read = [
            self.forward_reader.over(clicks, batch.steps),
            self.backward_reader.over(clicks, batch.backward_steps),
        ]
        clicks = clicks + self.merge(torch.cat(read, 1)).tanh()
        relevance = edge_dot(clicks, self.probe(preference).tanh(), owners) * self.settings.dim**-0.5
        relevance = edge_softmax(relevance, owners)
        forward = take(self.forward_fusion(clicks, relevance, batch.steps), batch.last_clicks)
        backward = take(self.backward_fusion(clicks, relevance, batch.backward_steps), batch.first_clicks)
        return self.output.forward(self.output_dropout(torch.cat([preference, forward, backward], 1)))
