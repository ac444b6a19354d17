"""Dropout that is cheap on a CPU, where PyTorch draws its masks one element at a time."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Module):
    """Inverted dropout. Each 64-bit draw decides four elements, so the rate is rounded to 1 / 65,536."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.dropped = min(round(rate * _LEVELS), _LEVELS - 1)

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.dropped):
            return inputs
        size = inputs.numel()
        draws = inputs.new_empty(-(-size // 4), dtype=torch.int64).random_(-(2**63), None)
        levels = draws.view(torch.int16)[:size].view(inputs.shape).to(inputs.dtype)
        kept = levels.sub_(self.dropped - _LEVELS // 2 - 1).clamp_(0, 1)
        return inputs * kept.mul_(_LEVELS / (_LEVELS - self.dropped))
