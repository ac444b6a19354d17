"""Alternatives to SGNN-HN's highway, which join a node's states from before, between and after the layers."""

from typing import Literal

import torch
from torch import Tensor, nn

from starhop.models.parts.dense import Linear
from starhop.models.parts.gru import GruCell

JoinName = Literal["highway", "none", "average", "attention", "gru", "concat", "gating"]


class Last(nn.Identity):
    def forward(self, states: list[Tensor]) -> Tensor:  # type: ignore[override]
        return states[-1]


class Average(nn.Identity):
    def forward(self, states: list[Tensor]) -> Tensor:  # type: ignore[override]
        return torch.stack(states).mean(0)


class Attention(nn.Module):
    """Self-attention among a node's states, then their mean."""

    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.project = Linear(dim, 2 * dim, bias=False)

    def forward(self, states: list[Tensor]) -> Tensor:
        stacked = torch.stack(states, 1)
        queries, keys = self.project(stacked.flatten(0, 1)).view(len(stacked), len(states), -1).chunk(2, 2)
        weights = (queries @ keys.mT * stacked.shape[2] ** -0.5).softmax(2).mean(1)
        return torch.sum(weights[:, :, None] * stacked, 1)


class Recurrent(nn.Module):
    """A GRU reads the states in order."""

    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.cell = GruCell(dim, dim)

    def forward(self, states: list[Tensor]) -> Tensor:
        joined = torch.zeros_like(states[0])
        for state in states:
            joined = self.cell(state, joined)
        return joined


class Concatenation(nn.Module):
    """The states side by side, projected back to their width."""

    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.project = Linear(count * dim, dim, bias=False)

    def forward(self, states: list[Tensor]) -> Tensor:
        return self.project.forward(torch.cat(states, 1))


class Gating(nn.Module):
    """One weight for each whole state, where the highway has one for each component."""

    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.gate = Linear(count * dim, count, bias=False)

    def forward(self, states: list[Tensor]) -> Tensor:
        weights: Tensor = self.gate(torch.cat(states, 1)).softmax(1)
        return (weights[:, :, None] * torch.stack(states, 1)).sum(1)


OTHER_JOINS: dict[JoinName, type[nn.Module]] = {
    "none": Last,
    "average": Average,
    "attention": Attention,
    "gru": Recurrent,
    "concat": Concatenation,
    "gating": Gating,
}
"""Each is built from the width and the number of states."""
