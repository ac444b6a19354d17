"""Scaling rows to length 1."""

from torch import Tensor
from torch.nn import functional

from starhop.models.kernels import norm as compiled
from starhop.models.kernels.bridge import is_compiled
from starhop.models.kernels.norm import SHORTEST


def unit(rows: Tensor, centred: bool = False) -> Tensor:
    """Each row divided by its length. With `centred`, the row's mean is subtracted first."""
    if is_compiled(rows):
        return compiled.unit(rows, centred)
    return functional.normalize(rows - rows.mean(1, keepdim=True) if centred else rows, eps=SHORTEST)
