"""A linear layer and its gradients, in the precision that training has chosen."""

from typing import Any

import torch
from torch import Tensor

from starhop.models.kernels.precision import PRECISION


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return _CompiledLinear.apply(inputs, weight, bias)  # type: ignore[no-any-return,no-untyped-call]


class _CompiledLinear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        precision = ctx.precision = PRECISION.get()
        ctx.inputs, ctx.weight = precision.copy(inputs), weight.to(precision.dtype)
        outputs = precision.times(ctx.inputs, ctx.weight.T)[: len(inputs)].float()
        # Detached, because autograd refuses in-place changes to a view that a function returns.
        return (outputs if bias is None else outputs.add_(bias)).detach()

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, Tensor, Tensor | None]:
        (grad,), precision = grads, ctx.precision
        operand = precision.copy(grad)
        return (
            precision.times(operand, ctx.weight)[: len(grad)].float() if ctx.needs_input_grad[0] else None,
            precision.times(operand.T, ctx.inputs).float(),
            grad.sum(0) if ctx.needs_input_grad[2] else None,
        )
