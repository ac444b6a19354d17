"""NARM: a GRU, read out by its last state and by attention over all its states."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import PAPER, RAW_SCORES, Network, NetworkSettings
from starhop.models.parts.attention import AdditiveAttention
from starhop.models.parts.dense import Linear
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.recurrent import ResetFirstGru, hard_sigmoid
from starhop.models.parts.sparse import take
from starhop.models.search_ranges import DROPOUT_RANGE


@dataclass(frozen=True)
class NarmSettings(NetworkSettings):
    hidden: int = setting(100, "Width of the recurrent state.", ge=2, le=4096)
    dropout: float = setting(0.25, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)
    output_dropout: float = setting(0.5, "Dropout on the session's vector.", ge=0, lt=1, search=DROPOUT_RANGE)


def initialise_read_out(attention: AdditiveAttention, output: Linear) -> None:
    """NARM's starting weights, which CSRM took over."""
    nn.init.kaiming_normal_(attention.from_row.weight)
    nn.init.kaiming_normal_(attention.from_context.weight)
    nn.init.normal_(attention.vector, std=2**0.5)
    nn.init.kaiming_normal_(output.weight, mode="fan_out")


class Narm(Network[NarmSettings]):
    Settings = NarmSettings
    paper = "Li, Ren, Chen, Ren, Lian and Ma, CIKM 2017"
    paper_departures = (
        "Where the paper and the authors' code differ, this follows the code.",
        "It reads a prefix's last 19 clicks, where the code reads the first 19.",
        "Embeddings start with a deviation of 0.01, not the root of 2 over the number of items.",
    )
    recipes = {
        "fast": RAW_SCORES,
        "paper": {**PAPER, "dim": 50, "max_clicks": 19, "item_init": 0.01, "epochs": 30, "patience": 30},
    }

    def __init__(self, settings: NarmSettings) -> None:
        super().__init__(settings)
        self.dropout, self.output_dropout = Dropout(settings.dropout), Dropout(settings.output_dropout)
        self.gru = ResetFirstGru(settings.dim, settings.hidden, hard_sigmoid)
        self.attention = AdditiveAttention(settings.hidden, bias=False, gate=hard_sigmoid)
        self.output = Linear(2 * settings.hidden, settings.dim, bias=False)
        initialise_read_out(self.attention, self.output)

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        states = self.gru(self.dropout(take(nodes, batch.click_nodes)), batch.steps)
        last = take(states, batch.last_clicks)
        purpose = self.attention.pool(states, last, batch.clicks, softmax=True)
        return self.output.forward(self.output_dropout(torch.cat([purpose, last], 1)))
