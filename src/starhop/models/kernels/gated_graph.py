"""The compiled twin of `parts.gated_graph`.

A mean is linear, so the messages' matrix is multiplied into the GRU's once a step, and not into each node.
A side of a node that has no neighbour, as a quarter of them do not, then takes no work.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from starhop.arrays import Array, Floats, Ints
from starhop.graphs.batch import Batch
from starhop.graphs.build import sides_of
from starhop.models.kernels.bridge import array, blocks
from starhop.models.kernels.dense import linear
from starhop.models.kernels.precision import PRECISION
from starhop.support.fast_math import load, sigmoid, store, tanh
from starhop.support.jit import vector_kernel

_RESET, _UPDATE, _NEW = range(3)
_HAS_SIDE = torch.tensor([[0.0, 0], [1, 0], [0, 1], [1, 1]])
"""A node has predecessors or not, and successors or not. Each of these four kinds has a bias."""


def gated_graph(
    batch: Batch, nodes: Tensor, messages: nn.Linear, from_state: nn.Linear, from_input: nn.Linear
) -> Tensor:
    inputs = from_input.weight.chunk(2, 1)
    matrices = (
        linear(left, right.T, None) for left, right in zip(inputs, messages.weight.chunk(2), strict=True)
    )
    biases = torch.addmm(
        from_input.bias, _HAS_SIDE.repeat_interleave(nodes.shape[1], 1) * messages.bias, from_input.weight.T
    )
    return _Layer.apply(batch, nodes, biases, from_state.bias, *matrices, from_state.weight)  # type: ignore[no-any-return,no-untyped-call]


class _Layer(torch.autograd.Function):
    """Three matrix multiplications: of the predecessors' means, of the successors', and of the nodes."""

    @staticmethod
    def forward(
        ctx: Any, batch: Batch, nodes: Tensor, biases: Tensor, state_bias: Tensor, *matrices: Tensor
    ) -> Tensor:
        precision, (count, dim), graphs = PRECISION.get(), nodes.shape, batch.graphs
        sides = slots, _, _ = sides_of(array(graphs.edge_sources), array(graphs.edge_targets), count)
        operands = [
            *(precision.operand(nodes[: last + 1], dim) for last in slots.max(0)),
            precision.copy(nodes),
        ]
        _means(*sides, array(nodes), (array(operands[0]), array(operands[1])))
        weights = [matrix.to(precision.dtype) for matrix in matrices]
        terms = tuple(
            blocks(precision.times(one, weight.T), dim) for one, weight in zip(operands, weights, strict=True)
        )
        gates, out = array(nodes.new_empty((count, 3, dim))), nodes.new_empty((count, dim))
        own = slots, terms, blocks(state_bias, dim), array(nodes), gates
        _update(blocks(biases, dim), *own, array(out))
        ctx.kept = precision, sides, operands, weights, own
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        precision, sides, operands, weights, own = ctx.kept
        (grad,), dim = grads, grads[0].shape[1]
        to_terms = [precision.operand(grad[:count], 3 * dim) for count in (*(sides[0].max(0) + 1), len(grad))]
        to_nodes, to_biases = grad.new_empty(grad.shape), grad.new_zeros((4, 4, dim))
        _update_backward(
            array(grad), tuple(blocks(one, dim) for one in to_terms), array(to_nodes), array(to_biases), *own
        )
        to_operands = tuple(array(precision.times(*pair)) for pair in zip(to_terms, weights, strict=True))
        _means_backward(to_operands, array(to_nodes), *sides)
        to_weights = (
            precision.times(one.T, operand).float() for one, operand in zip(to_terms, operands, strict=True)
        )
        return None, to_nodes, to_biases[:, :3].flatten(1), to_biases.sum(0)[[0, 1, 3]].flatten(), *to_weights


@vector_kernel
def _means(slots: Ints, offsets: Ints, others: Ints, nodes: Floats, means: tuple[Array, ...]) -> None:
    dim = nodes.shape[1]
    total = np.empty(dim, np.float32)
    for side, out in enumerate(means):
        for node in range(len(nodes)):
            slot, first, end = slots[node, side], offsets[2 * node + side], offsets[2 * node + side + 1]
            if slot >= 0:
                share, total[:] = np.float32(1 / (end - first)), 0
                for at in range(first, end):
                    for i in range(dim):
                        total[i] += nodes[others[at], i]
                for i in range(dim):
                    store(out, (slot, i), total[i] * share)


@vector_kernel
def _means_backward(
    to_operands: tuple[Array, ...], to_nodes: Floats, slots: Ints, offsets: Ints, others: Ints
) -> None:
    """A node is in the means of the nodes on its other side."""
    before, after, own = to_operands
    for node in range(len(to_nodes)):
        for i in range(to_nodes.shape[1]):
            to_nodes[node, i] += load(own[node, i])
        for side, to_means in enumerate((before, after)):
            for at in range(offsets[2 * node + 1 - side], offsets[2 * node + 2 - side]):
                other = others[at]
                slot, share = (
                    slots[other, side],
                    np.float32(1 / (offsets[2 * other + side + 1] - offsets[2 * other + side])),
                )
                for i in range(to_nodes.shape[1]):
                    to_nodes[node, i] += share * load(to_means[slot, i])


@vector_kernel
def _update(
    biases: Floats,
    slots: Ints,
    terms: tuple[Array, ...],
    bias: Floats,
    nodes: Floats,
    gates: Floats,
    out: Floats,
) -> None:
    (count, dim), (before, after, own) = nodes.shape, terms
    heard = np.empty((3, dim), np.float32)
    for node in range(count):
        first, second = slots[node, 0], slots[node, 1]
        kind = (first >= 0) + 2 * (second >= 0)
        for gate in range(3):
            for i in range(dim):
                heard[gate, i] = biases[kind, gate, i]
            for i in range(dim if first >= 0 else 0):
                heard[gate, i] += load(before[first, gate, i])
            for i in range(dim if second >= 0 else 0):
                heard[gate, i] += load(after[second, gate, i])
        for gate in range(_NEW):
            for i in range(dim):
                gates[node, gate, i] = sigmoid(heard[gate, i] + load(own[node, gate, i]) + bias[gate, i])
        for i in range(dim):
            out[node, i] = tanh(
                heard[_NEW, i] + gates[node, _RESET, i] * (load(own[node, _NEW, i]) + bias[_NEW, i])
            )
        for i in range(dim):
            gates[node, _NEW, i] = out[node, i]
        for i in range(dim):
            out[node, i] += gates[node, _UPDATE, i] * (nodes[node, i] - out[node, i])


@vector_kernel
def _update_backward(
    grads: Floats,
    to_terms: tuple[Array, ...],
    to_nodes: Floats,
    to_biases: Floats,
    slots: Ints,
    terms: tuple[Array, ...],
    bias: Floats,
    nodes: Floats,
    gates: Floats,
) -> None:
    """By kind of node, `to_biases` sums the reset and update terms, and the input's and state's new."""
    (count, dim), one, own, (to_before, to_after, to_own) = nodes.shape, np.float32(1), terms[2], to_terms
    found = np.empty((4, dim), np.float32)
    for node in range(count):
        # One array is written in each loop, or the compiler gives up on vector instructions.
        for i in range(dim):
            new = gates[node, _NEW, i]
            found[_NEW, i] = grads[node, i] * (one - gates[node, _UPDATE, i]) * (one - new * new)
        for i in range(dim):
            found[3, i] = found[_NEW, i] * gates[node, _RESET, i]
        for i in range(dim):
            found[_RESET, i] = (
                found[3, i] * (load(own[node, _NEW, i]) + bias[_NEW, i]) * (one - gates[node, _RESET, i])
            )
        for i in range(dim):
            to_nodes[node, i] = grads[node, i] * gates[node, _UPDATE, i]
        for i in range(dim):
            change = nodes[node, i] - gates[node, _NEW, i]
            found[_UPDATE, i] = to_nodes[node, i] * change * (one - gates[node, _UPDATE, i])
        first, second = slots[node, 0], slots[node, 1]
        kind = (first >= 0) + 2 * (second >= 0)
        for term in range(4):
            for i in range(dim):
                to_biases[kind, term, i] += found[term, i]
        for gate in range(3):
            for i in range(dim):
                store(to_own, (node, gate, i), found[gate + gate // _NEW, i])
            for i in range(dim if first >= 0 else 0):
                store(to_before, (first, gate, i), found[gate, i])
            for i in range(dim if second >= 0 else 0):
                store(to_after, (second, gate, i), found[gate, i])
