"""The order in which a recurrent network reads many sequences of different lengths, without padding."""

from typing import NamedTuple

import torch
from torch import Tensor


class Steps(NamedTuple):
    """Sequences run longest first, so each step works on the first rows of the previous step's states."""

    order: Tensor
    """The elements that the first step reads, then those of the second, and so on."""
    sizes: list[int]
    """The number of sequences that are still running at each step."""
    places: Tensor
    """The place of each element in `order`."""

    @classmethod
    def of(cls, lengths: Tensor, backward: bool = False) -> "Steps":
        """For sequences that lie end to end. Backward, each is read from its own last element."""
        ends, longest_first = lengths.cumsum(0), lengths.argsort(descending=True, stable=True)
        origins, stride = (ends - 1, -1) if backward else (ends - lengths, 1)
        steps = torch.arange(int(lengths.max()), device=lengths.device)[:, None]
        running = steps < lengths[longest_first]
        order = (origins[longest_first] + stride * steps)[running]
        return cls(order, running.sum(1).tolist(), order.argsort())
