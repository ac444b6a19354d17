"""SR-IEM: a click matters as much as it resembles the session's other clicks."""

from dataclasses import dataclass

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import RAW_SCORES, STEP_SCHEDULE, Network, NetworkSettings
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.sparse import edge_dot, edge_softmax, take, weighted_sum
from starhop.models.search_ranges import DROPOUT_RANGE


@dataclass(frozen=True)
class SrIemSettings(NetworkSettings):
    start: float = setting(0.0, "Multiple of the identity added to the output layer at the start.")
    dropout: float = setting(0.3, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)


class SrIem(Network[SrIemSettings]):
    Settings = SrIemSettings
    paper = "Pan, Cai, Ling and de Rijke, SIGIR 2020"
    paper_departures = ("Where the paper and the authors' code differ, this follows the code.",)
    complexity = "O(n d² + |V| d)"
    recipes = {
        "fast": {**RAW_SCORES, "dim": 128, "learning_rate": 3e-3, "start": 2.0},
        "paper": {**STEP_SCHEDULE, "dim": 200, "batch_size": 256, "shuffle": False, "dropout": 0.0},
    }

    def __init__(self, settings: SrIemSettings) -> None:
        super().__init__(settings)
        dim = settings.dim
        self.dropout = Dropout(settings.dropout)
        self.query, self.key = Linear(dim, dim, bias=False), Linear(dim, dim, bias=False)
        self.output = Linear(2 * dim, dim)
        self.output.add_identities(settings.start, settings.start)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        clicks, pairs = self.dropout(take(nodes, batch.click_nodes)), batch.click_pairs
        affinities = (
            edge_dot(self.key(clicks), self.query(clicks), pairs) * self.settings.dim**-0.5
        ).sigmoid()
        totals = clicks.new_zeros(pairs.size).scatter_add(
            0, pairs.targets, affinities.masked_fill(pairs.sources == pairs.targets, 0)
        )
        others = (batch.lengths[batch.clicks.targets] - 1).clamp_min(1)
        overall = weighted_sum(clicks, batch.clicks, edge_softmax(totals / others, batch.clicks))
        return self.output.forward(torch.cat([overall, take(clicks, batch.last_clicks)], 1))
