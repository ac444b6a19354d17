"""Copies to a GPU that the host need not wait for."""

from typing import Any, TypeVar, cast

import torch
from torch import Tensor

from starhop.arrays import Array

Value = TypeVar("Value")


def uploaded(values: Array, device: torch.device) -> Tensor:
    return moved(torch.from_numpy(values), device)


def moved(value: Value, device: torch.device) -> Value:
    """A tensor, or the tensors in a tuple, named or not. Anything else stays as it is."""
    result: Any = value
    if isinstance(value, Tensor):
        # Only a copy from pinned memory is sure to be asynchronous.
        result = (value.pin_memory() if device.type == "cuda" else value).to(device, non_blocking=True)
    elif isinstance(value, tuple):
        result = getattr(value, "_make", tuple)(moved(part, device) for part in value)
    return cast(Value, result)
