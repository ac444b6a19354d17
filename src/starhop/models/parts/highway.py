"""Eq. 10 and 11 of SGNN-HN: a gate for each component chooses between a node's first and last state."""

import torch
from torch import Tensor, nn

from starhop.models.parts.dense import Linear


class Highway(nn.Module):
    def __init__(self, dim: int, count: int) -> None:
        super().__init__()
        self.gate = Linear(2 * dim, dim, bias=False)

    def forward(self, states: list[Tensor]) -> Tensor:
        first, last = states[0], states[-1]
        return torch.lerp(last, first, self.gate(torch.cat([first, last], 1)).sigmoid())
