"""The order in which a recurrent network reads many sequences of different lengths, without padding."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Ints, offsets_of


class Steps(NamedTuple):
    """Sequences run longest first, so each step works on the first rows of the previous step's states."""

    order: Tensor
    """The elements that the first step reads, then those of the second, and so on."""
    sizes: list[int]
    """The number of sequences that are still running at each step."""
    places: Tensor
    """The place of each element in `order`."""

    @classmethod
    def of(cls, lengths: Ints, device: torch.device, backward: bool = False) -> "Steps":
        """For sequences that lie end to end. Backward, each is read from its own last element."""
        longest_first = np.argsort(-lengths, kind="stable")
        offsets = offsets_of(lengths)
        origins, stride = (offsets[1:] - 1, -1) if backward else (offsets[:-1], 1)
        sizes = [int((lengths > step).sum()) for step in range(lengths.max())]
        order = np.concatenate(
            [origins[longest_first[:size]] + stride * step for step, size in enumerate(sizes)]
        )
        return cls(torch.from_numpy(order).to(device), sizes, torch.from_numpy(np.argsort(order)).to(device))
