"""The compiled twin of `parts.gated_graph`."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from starhop.arrays import Array, Floats, Ints
from starhop.graphs.batch import Batch
from starhop.models.kernels.bridge import array, blocks
from starhop.models.kernels.precision import PRECISION
from starhop.support.fast_math import load, sigmoid, store, tanh
from starhop.support.jit import kernel, vector_kernel

_RESET, _UPDATE, _NEW = range(3)
_OWN = 2
"""A node's projection is five blocks: its two messages, and then the GRU's three terms from its state."""


def gated_graph(batch: Batch, nodes: Tensor, *layers: nn.Linear) -> Tensor:
    """The layers make the messages, the GRU's terms from its state, and those from its input."""
    weights = (weight for layer in layers for weight in (layer.weight, layer.bias))
    return _Layer.apply(batch, nodes, *weights)  # type: ignore[no-any-return,no-untyped-call]


class _Layer(torch.autograd.Function):
    """Two matrix multiplications, with loops between them that read and write their number format."""

    @staticmethod
    def forward(ctx: Any, batch: Batch, nodes: Tensor, *weights: Tensor) -> Tensor:
        messages, message_bias, from_state, state_bias, from_input, input_bias = weights
        precision, (count, dim), graphs = PRECISION.get(), nodes.shape, batch.graphs
        sides = _sides(array(graphs.edge_sources), array(graphs.edge_targets), count)
        states, received = precision.copy(nodes), precision.operand(nodes, 2 * dim)
        first, second = torch.cat([messages, from_state]).to(precision.dtype), from_input.to(precision.dtype)
        projected = blocks(precision.times(states, first.T), dim)
        _receive(*sides, projected, blocks(message_bias, dim), blocks(received, dim))
        heard = blocks(precision.times(received, second.T), dim)
        gates, out = array(nodes.new_empty((count, 3, dim))), nodes.new_empty((count, dim))
        own = projected, blocks(state_bias, dim), array(nodes), gates
        _update(heard, blocks(input_bias, dim), *own, array(out))
        ctx.kept = precision, sides, states, received, first, second, own
        return out

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        precision, sides, states, received, first, second, own = ctx.kept
        (grad,), dim = grads, states.shape[1]
        to_heard, to_projected = precision.operand(grad, 3 * dim), precision.operand(grad, 5 * dim)
        to_nodes, to_biases = grad.new_empty(grad.shape), grad.new_zeros((6, dim))
        by_projection, by_bias = blocks(to_projected, dim), array(to_biases)
        _update_backward(array(grad), blocks(to_heard, dim), by_projection, array(to_nodes), by_bias, *own)
        to_second = precision.times(to_heard.T, received).float()
        _receive_backward(blocks(precision.times(to_heard, second), dim), by_projection, by_bias, *sides)
        to_nodes.add_(precision.times(to_projected, first)[: len(grad)])
        to_first = precision.times(to_projected.T, states).float()
        return (
            None,
            to_nodes,
            to_first[: 2 * dim],
            to_biases[:2].flatten(),
            to_first[2 * dim :],
            to_biases[2:5].flatten(),
            to_second,
            torch.cat([to_biases[2], to_biases[3], to_biases[5]]),
        )


@kernel
def _sides(sources: Ints, targets: Ints, count: int) -> tuple[Ints, Ints]:
    """Offsets and nodes: run 2v holds the predecessors of v, and run 2v + 1 its successors."""
    offsets, nodes = np.zeros(2 * count + 2, np.int64), np.empty(2 * len(sources), np.int64)
    for edge in range(len(sources)):
        offsets[2 * targets[edge] + 2] += 1
        offsets[2 * sources[edge] + 3] += 1
    for run in range(2 * count):
        offsets[run + 2] += offsets[run + 1]
    for edge in range(len(sources)):
        for run, node in (2 * targets[edge], sources[edge]), (2 * sources[edge] + 1, targets[edge]):
            nodes[offsets[run + 1]] = node
            offsets[run + 1] += 1
    return offsets[:-1], nodes


@vector_kernel
def _receive(offsets: Ints, others: Ints, projected: Array, bias: Floats, received: Array) -> None:
    dim = bias.shape[1]
    total = np.empty(dim, np.float32)
    for run in range(len(offsets) - 1):
        node, side, degree = run // 2, run % 2, offsets[run + 1] - offsets[run]
        for i in range(dim):
            total[i] = np.float32(degree) * bias[side, i]
        for at in range(offsets[run], offsets[run + 1]):
            other = others[at]
            for i in range(dim):
                total[i] += load(projected[other, side, i])
        share = np.float32(1 / max(degree, 1))
        for i in range(dim):
            store(received, (node, side, i), total[i] * share)


@vector_kernel
def _receive_backward(
    to_received: Array, to_projected: Array, to_biases: Floats, offsets: Ints, others: Ints
) -> None:
    """A node's message on one side reached the nodes on its other side."""
    dim = to_biases.shape[1]
    total = np.empty(dim, np.float32)
    for run in range(len(offsets) - 1):
        node, side = run // 2, 1 - run % 2
        for i in range(dim):
            total[i] = 0
        for at in range(offsets[run], offsets[run + 1]):
            other = others[at]
            share = np.float32(1 / (offsets[2 * other + side + 1] - offsets[2 * other + side]))
            for i in range(dim):
                total[i] += share * load(to_received[other, side, i])
        for i in range(dim):
            store(to_projected, (node, side, i), total[i])
            to_biases[side, i] += total[i]


@vector_kernel
def _update(
    heard: Array,
    input_bias: Floats,
    projected: Array,
    bias: Floats,
    nodes: Floats,
    gates: Floats,
    out: Floats,
) -> None:
    count, dim = nodes.shape
    for node in range(count):
        for gate in range(_NEW):
            for i in range(dim):
                both = load(heard[node, gate, i]) + load(projected[node, _OWN + gate, i])
                gates[node, gate, i] = sigmoid(both + input_bias[gate, i] + bias[gate, i])
        for i in range(dim):
            carried = gates[node, _RESET, i] * (load(projected[node, _OWN + _NEW, i]) + bias[_NEW, i])
            out[node, i] = tanh(load(heard[node, _NEW, i]) + input_bias[_NEW, i] + carried)
        for i in range(dim):
            gates[node, _NEW, i] = out[node, i]
        for i in range(dim):
            out[node, i] += gates[node, _UPDATE, i] * (nodes[node, i] - out[node, i])


@vector_kernel
def _update_backward(
    grads: Floats,
    to_heard: Array,
    to_projected: Array,
    to_nodes: Floats,
    to_biases: Floats,
    projected: Array,
    bias: Floats,
    nodes: Floats,
    gates: Floats,
) -> None:
    """Rows 2 to 5 of `to_biases` sum the reset term, the update term, and the state's and input's new."""
    (count, dim), one = nodes.shape, np.float32(1)
    terms = np.empty((4, dim), np.float32)
    for node in range(count):
        # One array is written in each loop, or the compiler gives up on vector instructions.
        for i in range(dim):
            new = gates[node, _NEW, i]
            terms[3, i] = grads[node, i] * (one - gates[node, _UPDATE, i]) * (one - new * new)
        for i in range(dim):
            terms[_NEW, i] = terms[3, i] * gates[node, _RESET, i]
        for i in range(dim):
            own = load(projected[node, _OWN + _NEW, i]) + bias[_NEW, i]
            terms[_RESET, i] = terms[_NEW, i] * own * (one - gates[node, _RESET, i])
        for i in range(dim):
            to_nodes[node, i] = grads[node, i] * gates[node, _UPDATE, i]
        for i in range(dim):
            change = nodes[node, i] - gates[node, _NEW, i]
            terms[_UPDATE, i] = to_nodes[node, i] * change * (one - gates[node, _UPDATE, i])
        for term in range(4):
            for i in range(dim):
                to_biases[_OWN + term, i] += terms[term, i]
        for gate in range(3):
            for i in range(dim):
                store(to_projected, (node, _OWN + gate, i), terms[gate, i])
            for i in range(dim):
                store(to_heard, (node, gate, i), terms[gate + gate // _NEW, i])
