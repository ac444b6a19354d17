"""The library and the number format that training uses for matrix multiplication."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum

import torch
from torch import Tensor


class Precision(Enum):
    """Weights, their gradients and the results of `linear` are float32 with each of these."""

    PLAIN = "PyTorch's float32"
    ONEDNN = "oneDNN's float32"
    BFLOAT16 = "bfloat16"

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self is Precision.BFLOAT16 else torch.float32

    def times(self, left: Tensor, right: Tensor) -> Tensor:
        if self is Precision.ONEDNN:
            if not (right.is_contiguous() or right.T.is_contiguous()):
                right = right.contiguous()  # With gaps, oneDNN falls back on code that is 1,000 times slower.
            return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")  # type: ignore[no-any-return]
        return left @ right

    def operand(self, like: Tensor, width: int) -> Tensor:
        """An unfilled row for each of `like`. Zeros pad it, because oneDNN compiles a kernel a shape."""
        rows = len(like)
        step = 1 if self is Precision.PLAIN else 32 if rows < 1024 else 64
        padded = like.new_empty((-(-max(rows, 1) // step) * step, width), dtype=self.dtype)
        if len(padded) > rows:
            padded[rows:].zero_()
        return padded

    def copy(self, matrix: Tensor) -> Tensor:
        """The matrix in this number format, padded as `operand` pads."""
        if self is Precision.PLAIN or not len(matrix) % 64:
            return matrix.detach().to(self.dtype)
        padded = self.operand(matrix, matrix.shape[1])
        padded[: len(matrix)] = matrix
        return padded


def onednn_works() -> bool:
    """Its operator is private, so any release of PyTorch may drop it or change what it takes."""
    left, right = torch.arange(18, dtype=torch.float32).view(2, 3, 3)
    try:  # Gradients pass transposed operands.
        return all(
            torch.equal(Precision.ONEDNN.times(first, second), first @ second)
            for first, second in ((left, right), (left, right.T), (left.T, right))
        )
    except (AttributeError, RuntimeError, TypeError):
        return False


PRECISION = ContextVar("precision", default=Precision.PLAIN)


@contextmanager
def using_precision(kind: Precision) -> Iterator[None]:
    """Within this, the thread's matrix multiplications in `parts` and `kernels` use this precision."""
    token = PRECISION.set(kind)
    try:
        yield
    finally:
        PRECISION.reset(token)
