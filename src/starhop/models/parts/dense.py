"""Matrix products, in bfloat16 while training asks for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

_BFLOAT16 = ContextVar("bfloat16", default=False)


@contextmanager
def bfloat16_products(enabled: bool) -> Iterator[None]:
    """Round the inputs of every product below to bfloat16. Weights and activations stay float32."""
    token = _BFLOAT16.set(enabled)
    try:
        yield
    finally:
        _BFLOAT16.reset(token)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _BFLOAT16.get():
        return _RoundedLinear.apply(inputs, weight, bias)  # type: ignore[no-any-return,no-untyped-call]
    return functional.linear(inputs, weight, bias)


def logits(sessions: Tensor, candidates: Tensor) -> Tensor:
    """Every session against every candidate. The result is large, so it stays in the product's precision."""
    if _BFLOAT16.get():
        sessions, candidates = sessions.bfloat16(), candidates.bfloat16()
    return functional.linear(sessions, candidates)


class Linear(nn.Linear):
    """`nn.Linear` for matrices, through `linear`."""

    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)

    def add_identities(self, *multiples: float) -> None:
        """Add a multiple of the identity to each square block, so that the layer starts near a plain sum."""
        for block, multiple in zip(self.weight.detach().chunk(len(multiples), 1), multiples, strict=True):
            block.diagonal().add_(multiple)


def _rounded(matrix: Tensor) -> Tensor:
    """A bfloat16 copy, padded to one of a few heights, because oneDNN compiles a kernel for each shape."""
    rows, width = matrix.shape
    step = 128 if rows > 512 else 32
    padded = matrix.new_empty((-(-rows // step) * step, width), dtype=torch.bfloat16)
    padded[:rows] = matrix
    padded[rows:] = 0
    return padded


class _RoundedLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.inputs, ctx.weight = _rounded(inputs), weight.bfloat16()
        outputs: Tensor = (ctx.inputs @ ctx.weight.T)[: len(inputs)].float()
        return outputs if bias is None else outputs.add_(bias)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        (grad,) = grads
        rounded = _rounded(grad)
        return (
            (rounded @ ctx.weight)[: len(grad)].float(),
            (rounded.T @ ctx.inputs).float(),
            grad.sum(0) if ctx.needs_input_grad[2] else None,
        )
