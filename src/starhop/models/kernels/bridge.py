"""The bridge between tensors and compiled loops."""

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array

COMPILED_DEVICES = {"cpu"}
"""Elsewhere each operation runs as tensor code. The tests empty this, to run that code without a GPU."""


def is_compiled(where: Tensor | torch.device) -> bool:
    return (where.device if isinstance(where, Tensor) else where).type in COMPILED_DEVICES


def array(tensor: Tensor) -> Array:
    """A bfloat16 tensor comes as its bits, which `fast_math.load` and `store` understand."""
    if tensor.dtype == torch.bfloat16:
        tensor = tensor.view(torch.uint16)
    return np.ascontiguousarray(tensor.numpy(force=True))


def blocks(tensor: Tensor, width: int) -> Array:
    """The array, its last axis cut into blocks: `[row, block, i]` vectorises, and `[row, j + i]` not."""
    return array(tensor).reshape(*tensor.shape[:-1], -1, width)
