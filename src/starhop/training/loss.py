"""Cross-entropy over sampled candidates, as an estimate of cross-entropy over all items."""

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array, Floats, Ints, offsets_of, vector_kernel
from starhop.elementary import exp, from_bfloat16, to_bfloat16
from starhop.graphs.batch import Batch
from starhop.models.parts.compiled import array, is_compiled
from starhop.training.candidates import Candidates


@torch.no_grad()
def cross_entropy(scores: Tensor, batch: Batch, candidates: Candidates) -> tuple[float, Tensor]:
    """The mean loss over the examples, and its gradient by the scores.

    An example's own target and clicked items are always among the candidates, so they take no correction.
    """
    if is_compiled(scores):
        gradient = scores.new_empty(scores.shape)
        bits = torch.uint16 if scores.dtype == torch.bfloat16 else scores.dtype
        node_offsets = offsets_of(np.bincount(batch.graphs.node_owners))
        arguments = candidates.corrections, candidates.targets, candidates.nodes, node_offsets
        return _cross_entropy(array(scores.view(bits)), *arguments, array(gradient.view(bits))), gradient

    examples, targets = torch.arange(batch.size, device=batch.device), batch.tensor(candidates.targets)
    certain = torch.cat([examples, batch.nodes.targets]), torch.cat([targets, batch.tensor(candidates.nodes)])
    corrected = scores + batch.tensor(candidates.corrections)
    corrected[certain] = scores[certain].float()
    logs = corrected.log_softmax(1)
    gradient = logs.exp()
    gradient[examples, targets] -= 1
    return -float(logs[examples, targets].mean()), (gradient / batch.size).to(scores.dtype)


@vector_kernel
def _cross_entropy(
    scores: Array, corrections: Floats, targets: Ints, nodes: Ints, node_offsets: Ints, gradients: Array
) -> float:
    """Scores and gradients are both float32, or both the bits of bfloat16."""
    examples, width = scores.shape
    rounded, share = scores.itemsize == 2, np.float32(1 / examples)
    values, weights, loss = np.empty(width, np.float32), np.empty(width, np.float32), 0.0
    for example in range(examples):
        row, gradient, target = scores[example], gradients[example], targets[example]
        for i in range(width):
            values[i] = from_bfloat16(row[i]) if rounded else np.float32(row[i])
        for i in range(width):
            weights[i] = values[i] + corrections[i]
        for i in nodes[node_offsets[example] : node_offsets[example + 1]]:
            weights[i] = values[i]
        weights[target] = values[target]

        peak, total = _peak(weights), np.float32(0)
        for i in range(width):
            # The floor keeps gradients clear of subnormal numbers, which processors handle slowly.
            gap = weights[i] - peak
            weights[i] = exp(np.float32(-50) if gap < np.float32(-50) else gap)
            total += weights[i]
        loss += np.log(total) + peak - values[target]
        weights[target] -= total
        scale = share / total
        for i in range(width):
            if rounded:
                gradient[i] = to_bfloat16(weights[i] * scale)
            else:
                gradient[i] = weights[i] * scale
    return float(loss / examples)


@vector_kernel
def _peak(values: Floats) -> float:
    """The highest value, found among the bits as integers, because a float maximum is not vectorised."""
    bits, highest = values.view(np.int32), np.int32(-(2**31))
    for i in range(len(bits)):
        highest = max(highest, np.int32(bits[i] ^ ((bits[i] >> 31) & 0x7FFFFFFF)))
    return np.int32(highest ^ ((highest >> 31) & 0x7FFFFFFF)).view(np.float32)  # type: ignore[return-value]
