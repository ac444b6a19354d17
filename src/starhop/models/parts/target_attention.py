"""Attention that weighs a prefix's clicks anew for each candidate."""

import torch
from torch import Tensor

from starhop.graphs.batch import Batch
from starhop.models.parts.dense import logits
from starhop.models.parts.sparse import take, weighted_sum


def target_scores(batch: Batch, keys: Tensor, values: Tensor, candidates: Tensor) -> Tensor:
    """For each candidate, a softmax over the clicks' keys decides whose values speak for it."""
    owners, ones = batch.clicks, keys.new_ones(len(keys))
    fits = logits(keys, candidates).float()
    peaks = torch.segment_reduce(fits.detach(), "max", lengths=batch.lengths, unsafe=True)
    weights = (fits - take(peaks, owners.targets)).exp()
    votes = weights * logits(values, candidates)
    return weighted_sum(votes, owners, ones) / weighted_sum(weights, owners, ones)
