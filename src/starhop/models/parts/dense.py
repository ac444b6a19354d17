"""Matrix products, taken in the way that suits the processor while training asks for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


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
            return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")  # type: ignore[no-any-return]
        return left @ right

    def operand(self, like: Tensor, width: int) -> Tensor:
        """An unfilled row for each of `like`. Zeros pad it, because oneDNN compiles a kernel a shape."""
        rows = len(like)
        step = 1 if self is Precision.PLAIN else 32 if rows < 1024 else 128
        padded = like.new_empty((-(-rows // step) * step, width), dtype=self.dtype)
        if len(padded) > rows:
            padded[rows:].zero_()
        return padded

    def copy(self, matrix: Tensor) -> Tensor:
        """The matrix as an operand."""
        if self is Precision.PLAIN or not len(matrix) % 128:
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
    """How this thread takes every product below."""
    token = PRECISION.set(kind)
    try:
        yield
    finally:
        PRECISION.reset(token)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if PRECISION.get() is Precision.PLAIN:
        return functional.linear(inputs, weight, bias)
    return _Linear.apply(inputs, weight, bias)  # type: ignore[no-any-return,no-untyped-call]


def logits(sessions: Tensor, candidates: Tensor) -> Tensor:
    """Every session against every candidate. The result is large, so it stays in the product's precision."""
    if PRECISION.get() is Precision.BFLOAT16:
        return functional.linear(sessions.bfloat16(), candidates.bfloat16())
    return linear(sessions, candidates)


class Linear(nn.Linear):
    """`nn.Linear` for matrices, through `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def add_identities(self, *multiples: float) -> None:
        """Add a multiple of the identity to each square block, so that the layer starts near a plain sum."""
        for block, multiple in zip(self.weight.detach().chunk(len(multiples), 1), multiples, strict=True):
            block.diagonal().add_(multiple)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        precision = ctx.precision = PRECISION.get()
        ctx.inputs, ctx.weight = precision.copy(inputs), weight.to(precision.dtype)
        outputs = precision.times(ctx.inputs, ctx.weight.T)[: len(inputs)].float()
        # Detached, because autograd refuses in-place changes to a view that a function returns.
        return (outputs if bias is None else outputs.add_(bias)).detach()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        (grad,), precision = grads, ctx.precision
        operand = precision.copy(grad)
        return (
            precision.times(operand, ctx.weight)[: len(grad)].float(),
            precision.times(operand.T, ctx.inputs).float(),
            grad.sum(0) if ctx.needs_input_grad[2] else None,
        )
