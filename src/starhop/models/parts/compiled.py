"""The bridge between tensors and compiled loops."""

from torch import Tensor

from starhop.arrays import Array


def is_compiled(tensor: Tensor) -> bool:
    """Whether compiled loops handle this tensor. On other devices each operation runs as tensor code."""
    return tensor.device.type == "cpu"


def array(tensor: Tensor) -> Array:
    return tensor.detach().contiguous().numpy()
