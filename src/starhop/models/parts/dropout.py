"""Dropout that is cheap on a CPU, where PyTorch draws its masks one element at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from starhop.models.kernels.bridge import is_compiled
from starhop.models.kernels.dropout import _Dropout


class Dropout(nn.Module):
    """Inverted dropout. An element's fate is a hash of its place and of one draw, so no mask is kept."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return inputs
        if not is_compiled(inputs):
            return functional.dropout(inputs, self.rate)
        key = int(torch.randint(2**32, ()))
        return _Dropout.apply(inputs, self.rate, key)  # type: ignore[no-any-return,no-untyped-call]
