"""The compiled twin of `parts.star`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Floats, Ints
from starhop.graphs.batch import Batch
from starhop.models.kernels.bridge import array
from starhop.support.fast_math import exp, sigmoid
from starhop.support.jit import vector_kernel


def exchange(
    batch: Batch, nodes: Tensor, star: Tensor, gate_probe: Tensor, star_probe: Tensor
) -> tuple[Tensor, ...]:
    """The new nodes and star, then each node's gate and attention weight."""
    return _CompiledExchange.apply(batch, nodes, star, gate_probe, star_probe)  # type: ignore[no-any-return,no-untyped-call]


class _CompiledExchange(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, batch: Batch, *inputs: Tensor) -> tuple[Tensor, ...]:
        nodes, star = inputs[:2]
        weights = nodes.new_empty(len(nodes)), nodes.new_empty(len(nodes))
        outputs = nodes.new_empty(nodes.shape), star.new_zeros(star.shape), *weights
        ctx.arrays = [array(one) for one in (batch.node_offsets, *inputs, *outputs)]
        _forward(*ctx.arrays)
        ctx.mark_non_differentiable(*weights)
        return outputs

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        nodes, star = grads[:2]
        results = nodes.new_empty(nodes.shape), *(star.new_zeros(star.shape) for _ in range(3))
        _backward(*ctx.arrays, *map(array, (nodes, star, *results)))
        return None, *results


@vector_kernel
def _forward(
    offsets: Ints,
    nodes: Floats,
    stars: Floats,
    gate_probes: Floats,
    star_probes: Floats,
    mixed: Floats,
    new_stars: Floats,
    gates: Floats,
    shares: Floats,
) -> None:
    dim = nodes.shape[1]
    factor = np.float32(dim**-0.5)
    for owner in range(len(stars)):
        own, peak, total = range(offsets[owner], offsets[owner + 1]), np.float32(-np.inf), np.float32(0)
        for node in own:
            opening = fit = np.float32(0)
            for i in range(dim):
                opening += nodes[node, i] * gate_probes[owner, i]
            gate = gates[node] = sigmoid(opening * factor)
            for i in range(dim):
                mixed[node, i] = nodes[node, i] + gate * (stars[owner, i] - nodes[node, i])
                fit += mixed[node, i] * star_probes[owner, i]
            shares[node] = fit * factor
            peak = max(peak, shares[node])
        for node in own:
            shares[node] = exp(shares[node] - peak)
            total += shares[node]
        for node in own:
            share = shares[node] = shares[node] / total
            for i in range(dim):
                new_stars[owner, i] += share * mixed[node, i]


@vector_kernel
def _backward(
    offsets: Ints,
    nodes: Floats,
    stars: Floats,
    gate_probes: Floats,
    star_probes: Floats,
    mixed: Floats,
    new_stars: Floats,
    gates: Floats,
    shares: Floats,
    to_mixed: Floats,
    to_new_stars: Floats,
    to_nodes: Floats,
    to_stars: Floats,
    to_gate_probes: Floats,
    to_star_probes: Floats,
) -> None:
    dim, one = nodes.shape[1], np.float32(1)
    factor, grad = np.float32(dim**-0.5), np.empty(dim, np.float32)
    for owner in range(len(stars)):
        for node in range(offsets[owner], offsets[owner + 1]):
            gate, share = gates[node], shares[node]
            to_fit = to_opening = np.float32(0)
            for i in range(dim):
                to_fit += to_new_stars[owner, i] * (mixed[node, i] - new_stars[owner, i])
            to_fit *= share * factor
            for i in range(dim):
                grad[i] = to_mixed[node, i] + share * to_new_stars[owner, i] + to_fit * star_probes[owner, i]
            for i in range(dim):
                to_opening += grad[i] * (stars[owner, i] - nodes[node, i])
            to_opening *= gate * (one - gate) * factor
            for i in range(dim):
                to_nodes[node, i] = (one - gate) * grad[i] + to_opening * gate_probes[owner, i]
            for i in range(dim):
                to_stars[owner, i] += gate * grad[i]
            for i in range(dim):
                to_gate_probes[owner, i] += to_opening * nodes[node, i]
            for i in range(dim):
                to_star_probes[owner, i] += to_fit * mixed[node, i]
