"""GRU4Rec in its 2018 form, with one table for inputs and outputs."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.graphs.batch import Batch
from starhop.models.base import setting
from starhop.models.network import PAPER, RAW_SCORES, Network, NetworkSettings
from starhop.models.parts.dropout import Dropout
from starhop.models.parts.gru import GruCell
from starhop.models.parts.recurrent import recur
from starhop.models.parts.session_parallel import Adagrad, bpr_max, lanes
from starhop.models.parts.sparse import take
from starhop.models.search_ranges import DROPOUT_RANGE
from starhop.sessions import Sessions
from starhop.support.progress import Advance


@dataclass(frozen=True)
class Gru4RecSettings(NetworkSettings):
    dropout: float = setting(0.3, "Dropout on the input rows.", ge=0, lt=1, search=DROPOUT_RANGE)
    state_dropout: float = setting(
        0.1, "Dropout on the state, which is also carried forward.", ge=0, lt=1, search=DROPOUT_RANGE
    )
    session_parallel: bool = setting(
        False, "Train as the authors do, one click a step with Adagrad. The settings below apply only then."
    )
    loss: Literal["cross-entropy", "bpr-max"] = setting("cross-entropy", "The loss over a step's candidates.")
    logq: float = setting(1.0, "Weight of the sampling correction in the cross-entropy.", ge=0)
    elu: float = setting(1.0, "The ELU's parameter, for BPR-max.", ge=0)
    bpreg: float = setting(0.9, "Penalty on the negatives' scores in BPR-max.", ge=0)
    momentum: float = setting(0.0, "Adagrad's momentum.", ge=0, lt=1)


class Gru4Rec(Network[Gru4RecSettings]):
    """A row holds an item's vector and then its output bias."""

    Settings = Gru4RecSettings
    paper = "Hidasi and Karatzoglou, CIKM 2018"
    paper_departures = ("This is the form of 2018, with the authors' settings for Yoochoose.",)
    recipes = {
        "fast": RAW_SCORES,
        "paper": {
            **PAPER,
            "session_parallel": True,
            "dim": 480,
            "max_clicks": 200,
            "batch_size": 48,
            "epochs": 10,
            "dropout": 0.0,
            "state_dropout": 0.2,
            "learning_rate": 0.07,
            "negatives": 2048,
            "negative_power": 0.2,
        },
    }

    def __init__(self, settings: Gru4RecSettings) -> None:
        super().__init__(settings)
        self.trains_itself = settings.session_parallel
        self.cell = GruCell(settings.dim, settings.dim)
        self.dropout, self.state_dropout = Dropout(settings.dropout), Dropout(settings.state_dropout)
        for layer in self.cell.from_input, self.cell.from_state:
            nn.init.zeros_(layer.bias)
            for gate in layer.weight.detach().chunk(3):
                nn.init.xavier_uniform_(gate)
        self._optimisers: list[Adagrad] = []

    @classmethod
    def departure(cls, settings: Gru4RecSettings) -> str:
        return "" if settings.session_parallel else "prefix-wise"

    @property
    def row_width(self) -> int:
        return self.settings.dim + 1

    def precompute(self, sessions: Sessions, items: int) -> None:
        self._support = np.maximum(sessions.counts(items), 1).astype(np.float64)

    def new_rows(self, count: int) -> Tensor:
        rows = super().new_rows(count)
        if self.trains_itself:
            bound = (6 / (len(self._support) + self.settings.dim)) ** 0.5
            rows.uniform_(-bound, bound)
        rows[:, -1] = 0
        return rows

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        projected = self._project(take(nodes, batch.click_nodes))
        states = recur(self._step, projected, batch.steps, self.settings.dim)
        return functional.pad(take(states, batch.last_clicks), (0, 1), value=1)

    def _project(self, rows: Tensor) -> Tensor:
        return self.cell.from_input.forward(self.dropout(rows[:, :-1]))

    def _step(self, projected: Tensor, state: Tensor) -> Tensor:
        return self.state_dropout.forward(self.cell.step(projected, state))

    def own_epoch(self, rows: Tensor, sessions: Sessions, rng: np.random.Generator, advance: Advance) -> None:
        settings = self.settings
        weights = list(self.parameters())
        self._optimisers = self._optimisers or [
            Adagrad(weight, settings.learning_rate, settings.momentum) for weight in (rows, *weights)
        ]
        chances = self._support**settings.negative_power
        cumulative = np.cumsum(chances)
        states = rows.new_zeros((settings.batch_size, settings.dim))
        for running, clicks, starting in lanes(sessions, settings.batch_size):
            targets = sessions.clicks[clicks + 1]
            drawn = np.searchsorted(cumulative, rng.random(settings.negatives) * cumulative[-1])
            items, places = np.unique(
                np.concatenate([sessions.clicks[clicks], targets, drawn]), return_inverse=True
            )
            used = rows[items].requires_grad_()
            inputs, candidates = used[places].tensor_split([len(running)])
            states[running[starting]] = 0
            state = self._step(self._project(inputs), states[running])
            states[running] = state.detach()

            scores = state @ candidates[:, :-1].T + candidates[:, -1]
            logs = scores.new_tensor(np.log(np.concatenate([self._support[targets], chances[drawn]])))
            row_grads, *grads = torch.autograd.grad(self.lane_loss(scores, logs), [used, *weights])
            self._optimisers[0].step(rows, row_grads, torch.from_numpy(items).to(rows.device))
            for optimiser, weight, grad in zip(self._optimisers[1:], weights, grads, strict=True):
                optimiser.step(weight, grad)
            advance(len(running))

    def lane_loss(self, scores: Tensor, log_chances: Tensor) -> Tensor:
        """Lane i's target is column i."""
        settings = self.settings
        if settings.loss == "bpr-max":
            return bpr_max(functional.elu(scores, settings.elu), settings.bpreg) / settings.batch_size
        return -(scores - settings.logq * log_chances).log_softmax(1).diagonal().sum() / settings.batch_size
