"""Scaling rows to length 1."""

from torch import Tensor
from torch.nn import functional

from starhop.models.kernels.bridge import is_compiled
from starhop.models.kernels.norm import SHORTEST, _Unit


def unit(rows: Tensor, centred: bool = False) -> Tensor:
    """Each row divided by its length. With `centred`, the row's mean is subtracted first."""
    if not is_compiled(rows):
        return functional.normalize(rows - rows.mean(1, keepdim=True) if centred else rows, eps=SHORTEST)
    return _Unit.apply(rows, centred)  # type: ignore[no-any-return,no-untyped-call]
