"""Cross-entropy over sampled candidates, as an estimate of cross-entropy over all items."""

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array, Floats, Ints
from starhop.graphs.batch import Batch
from starhop.models.kernels.bridge import array, is_compiled
from starhop.support.fast_math import exp, load, store
from starhop.support.jit import vector_kernel
from starhop.support.selection import ordered


@torch.no_grad()
def cross_entropy(
    scores: Tensor, batch: Batch, columns: Tensor, corrections: Tensor, weight: float
) -> tuple[Tensor, Tensor]:
    """The batch's summed loss times `weight`, and its gradient by the scores.

    `columns` are those of the targets and then of the nodes. An example's own are always among the
    candidates, so they take no correction.
    """
    targets, nodes = columns[: batch.size], columns[batch.size :]
    if is_compiled(scores):
        gradient = scores.new_empty(scores.shape)
        given = array(scores), array(corrections), array(targets), array(nodes), array(batch.node_offsets)
        return torch.tensor(_cross_entropy(*given, array(gradient), weight)), gradient

    examples = torch.arange(batch.size, device=batch.device)
    certain = torch.cat([examples, batch.nodes.targets]), columns
    corrected = scores + corrections
    corrected[certain] = scores[certain].float()
    logs = corrected.log_softmax(1)
    chances = logs.exp()
    chances[examples, targets] -= 1
    return -logs[examples, targets].sum() * weight, (chances * weight).to(scores.dtype)


@vector_kernel
def _cross_entropy(
    scores: Array,
    corrections: Floats,
    targets: Ints,
    nodes: Ints,
    node_offsets: Ints,
    gradients: Array,
    weight: float,
) -> float:
    examples, width = scores.shape
    weights, loss = np.empty(width, np.float32), 0.0
    for example in range(examples):
        target = targets[example]
        for i in range(width):
            weights[i] = load(scores[example, i]) + corrections[i]
        for i in nodes[node_offsets[example] : node_offsets[example + 1]]:
            weights[i] = load(scores[example, i])
        weights[target] = load(scores[example, target])

        peak, total = _peak(weights), np.float32(0)
        for i in range(width):
            # The floor keeps gradients clear of subnormal numbers, which processors handle slowly.
            gap = weights[i] - peak
            weights[i] = exp(np.float32(-50) if gap < np.float32(-50) else gap)
            total += weights[i]
        loss += np.log(total) + peak - load(scores[example, target])
        weights[target] -= total
        scale = np.float32(weight) / total
        for i in range(width):
            store(gradients, (example, i), weights[i] * scale)
    return float(loss * weight)


@vector_kernel
def _peak(values: Floats) -> float:
    """The highest value, found among the bits as integers, because a float maximum is not vectorised."""
    bits, highest = values.view(np.int32), np.int32(-(2**31))
    for i in range(len(bits)):
        highest = max(highest, ordered(bits[i]))
    return np.int32(ordered(highest)).view(np.float32)  # type: ignore[return-value]
