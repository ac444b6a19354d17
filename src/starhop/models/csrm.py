"""CSRM: NARM's two encoders, joined with a memory of the latest sessions."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.graphs.batch import Batch, Edges
from starhop.models.base import setting
from starhop.models.narm import NarmSettings, initialise_read_out
from starhop.models.network import PAPER, RAW_SCORES, Network
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear, logits
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.norm import unit
from starhop.models.parts.recurrent import ResetFirstGru
from starhop.models.parts.sparse import edge_dot, take, weighted_sum


@dataclass(frozen=True)
class CsrmSettings(NarmSettings):
    memory: int = setting(1024, "The latest training examples that are remembered.", ge=1)
    neighbours: int = setting(32, "The most similar of them, which are read.", ge=1)


class Csrm(Network[CsrmSettings]):
    """The memory is saved with the weights, and only training writes to it."""

    Settings = CsrmSettings
    paper = "Wang, Ren, Mei, Chen, Ma and de Rijke, SIGIR 2019"
    paper_departures = (
        "Where the paper and the authors' code differ, this follows the code.",
        "The memory is frozen for prediction, where the code lets test examples write to it.",
    )
    complexity = "O(M d² + n d² + |V| d)"
    recipes = {
        "fast": RAW_SCORES,
        "paper": {
            **PAPER,
            "dim": 150,
            "hidden": 150,
            "max_clicks": 200,
            "memory": 10_000,
            "neighbours": 512,
            "item_init": 0.01,
            "learning_rate": 5e-4,
            "shuffle": False,
            "epochs": 50,
            "patience": 10,
        },
    }
    memory: Tensor

    def __init__(self, settings: CsrmSettings) -> None:
        super().__init__(settings)
        hidden = settings.hidden
        self.dropout, self.output_dropout = Dropout(settings.dropout), Dropout(settings.output_dropout)
        self.global_gru, self.local_gru = (ResetFirstGru(settings.dim, hidden) for _ in range(2))
        self.attention = AdditiveAttention(hidden, bias=False)
        self.gate = nn.Parameter(torch.randn(3 * hidden) * (2 / hidden) ** 0.5)
        self.output = Linear(2 * hidden, settings.dim, bias=False)
        initialise_read_out(self.attention, self.output)
        self.register_buffer("memory", torch.zeros(0, hidden))

    def start_epoch(self) -> None:
        self.memory = self.memory[:0]

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        clicks = self.dropout(take(nodes, batch.click_nodes))
        overall = take(self.global_gru(clicks, batch.steps), batch.last_clicks)
        states = self.local_gru(clicks, batch.steps)
        local = self.attention.pool(states, take(states, batch.last_clicks), batch.clicks, softmax=True)
        outer = self._read(local)
        if self.training:
            self.memory = torch.cat([self.memory, local.detach()])[-self.settings.memory :]

        local, overall, outer = (
            functional.layer_norm(part, part.shape[1:], eps=1e-10) for part in (local, overall, outer)
        )
        gate = (torch.cat([local, overall, outer], 1) @ self.gate).sigmoid()[:, None]
        joined = torch.lerp(torch.cat([outer, outer], 1), torch.cat([local, overall], 1), gate)
        return self.output.forward(self.output_dropout(joined))

    def _read(self, local: Tensor) -> Tensor:
        count = min(self.settings.neighbours, len(self.memory))
        if not count:
            return local
        queries, keys = unit(local), unit(self.memory)
        nearest = logits(queries.detach(), keys).float().topk(count, sorted=False).indices
        readers = torch.arange(len(local), device=local.device).repeat_interleave(count)
        edges = Edges(nearest.flatten(), readers, len(local))
        weights = edge_dot(keys, queries, edges).view(-1, count).softmax(1)
        return weighted_sum(self.memory, edges, weights.flatten())
