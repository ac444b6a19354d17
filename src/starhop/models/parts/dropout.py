"""Dropout that is cheap on a CPU, where PyTorch draws its masks one element at a time."""

from torch import Tensor, nn
from torch.nn import functional

from starhop.models.kernels import dropout as compiled
from starhop.models.kernels.bridge import is_compiled


class Dropout(nn.Module):
    """Inverted dropout: training scales up what it keeps, and prediction changes nothing."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, inputs: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return inputs
        if is_compiled(inputs):
            return compiled.dropout(inputs, self.rate)
        return functional.dropout(inputs, self.rate)
