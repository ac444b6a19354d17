"""FPMC without users: a factorised table of steps from the last click to the next."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from torch import Tensor

from starhop.arrays import Floats, Ints
from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import PAPER, RAW_SCORES, Network, NetworkSettings
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.sparse import take
from starhop.models.search_ranges import DROPOUT_RANGE
from starhop.sessions import Sessions
from starhop.support.jit import vector_kernel
from starhop.support.progress import Advance


@dataclass(frozen=True)
class FpmcSettings(NetworkSettings):
    loss: Literal["softmax", "bpr"] = setting(
        "softmax", "The shared loop, or the authors' pairwise loss with SGD."
    )
    dropout: float = setting(
        0.3, "Dropout on the last click's vector, for the softmax loss.", ge=0, lt=1, search=DROPOUT_RANGE
    )


class Fpmc(Network[FpmcSettings]):
    """A row holds an item's vector as the previous click, then its separate vector as the next one."""

    Settings = FpmcSettings
    paper = "Rendle, Freudenthaler and Schmidt-Thieme, WWW 2010"
    paper_departures = (
        "Sessions have no users, so only the Markov chain's factors remain.",
        "The authors give no settings for such data. These are near session-rec's.",
    )
    recipes = {
        "fast": {**RAW_SCORES, "max_clicks": 1},
        "paper": {
            **PAPER,
            "dim": 100,
            "max_clicks": 1,
            "loss": "bpr",
            "item_init": 0.1,
            "learning_rate": 0.05,
            "weight_decay": 0.0025,
            "dropout": 0.0,
            "epochs": 100,
            "patience": 5,
        },
    }

    def __init__(self, settings: FpmcSettings) -> None:
        super().__init__(settings)
        self.trains_itself = settings.loss == "bpr"
        self.dropout = Dropout(settings.dropout)

    @classmethod
    def departure(cls, settings: FpmcSettings) -> str:
        return "softmax loss" if settings.loss == "softmax" else ""

    @property
    def row_width(self) -> int:
        return 2 * self.settings.dim

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        return self.dropout.forward(take(nodes, batch.last_nodes)[:, : self.settings.dim])

    def candidates(self, rows: Tensor) -> Tensor:
        return rows[:, self.settings.dim :].contiguous()

    def own_epoch(self, rows: Tensor, sessions: Sessions, rng: np.random.Generator, advance: Advance) -> None:
        ends = sessions.examples().ends
        ends = rng.choice(ends, len(ends))
        previous, targets = sessions.clicks[ends - 1], sessions.clicks[ends]
        others = (targets + rng.integers(1, max(len(rows), 2), len(ends))) % len(rows)
        table = rows.cpu()
        bpr_steps(
            table.numpy(), previous, targets, others, self.settings.learning_rate, self.settings.weight_decay
        )
        rows.copy_(table)
        advance(len(ends))


@vector_kernel
def bpr_steps(rows: Floats, previous: Ints, targets: Ints, others: Ints, rate: float, decay: float) -> None:
    """One step of gradient descent on -log sigmoid(target's score - other's score) for each triple."""
    dim = rows.shape[1] // 2
    for at in range(len(previous)):
        source, target, other = rows[previous[at]][:dim], rows[targets[at]][dim:], rows[others[at]][dim:]
        margin = 0.0
        for i in range(dim):
            margin += source[i] * (target[i] - other[i])
        error = 1 / (1 + np.exp(min(max(margin, -10.0), 10.0)))
        for i in range(dim):
            before = source[i]
            source[i] += rate * (error * (target[i] - other[i]) - decay * before)
            target[i] += rate * (error * before - decay * target[i])
            other[i] += rate * (-error * before - decay * other[i])
