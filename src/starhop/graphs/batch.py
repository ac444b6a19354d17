"""A batch of prefixes as a network sees it: index tensors, each made when first asked for."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from starhop.arrays import Array, Ints, offsets_of, spans
from starhop.graphs.build import build_graphs
from starhop.graphs.steps import Steps
from starhop.sessions import Prefixes


class Edges(NamedTuple):
    """Edge `e` carries row `sources[e]` of one matrix to row `targets[e]` of another, of `size` rows."""

    sources: Tensor
    targets: Tensor
    size: int


class Batch:
    """Clicks are listed prefix by prefix, oldest first. Nodes are each prefix's distinct items."""

    def __init__(self, prefixes: Prefixes, max_clicks: int, device: torch.device) -> None:
        self.graphs = build_graphs(prefixes, max_clicks)
        self.device = device
        self.size = len(prefixes)
        self.node_count = len(self.graphs.node_items)
        self.lengths = np.diff(self.graphs.click_offsets)

    def tensor(self, values: Array) -> Tensor:
        return torch.from_numpy(values).to(self.device)

    def edges(self, sources: Ints, targets: Ints, size: int) -> Edges:
        return Edges(self.tensor(sources), self.tensor(targets), size)

    @cached_property
    def node_items(self) -> Tensor:
        """The item of each node."""
        return self.tensor(self.graphs.node_items)

    @cached_property
    def click_nodes(self) -> Tensor:
        """The node of each click."""
        return self.tensor(self.graphs.click_nodes)

    @cached_property
    def first_clicks(self) -> Tensor:
        """The oldest click of each prefix."""
        return self.tensor(self.graphs.click_offsets[:-1])

    @cached_property
    def last_clicks(self) -> Tensor:
        """The newest click of each prefix."""
        return self.tensor(self.graphs.click_offsets[1:] - 1)

    @cached_property
    def last_nodes(self) -> Tensor:
        """The node of each prefix's newest click."""
        return self.click_nodes[self.last_clicks]

    @cached_property
    def clicks(self) -> Edges:
        """From each click to its prefix."""
        owners = self.graphs.node_owners[self.graphs.click_nodes]
        return self.edges(np.arange(len(owners)), owners, self.size)

    @cached_property
    def nodes(self) -> Edges:
        """From each node to its prefix."""
        return self.edges(np.arange(self.node_count), self.graphs.node_owners, self.size)

    @cached_property
    def from_oldest(self) -> Tensor:
        """The position of each click, where the oldest one kept is 0."""
        return self.tensor(spans(np.zeros_like(self.lengths), self.lengths))

    @cached_property
    def from_newest(self) -> Tensor:
        """The position of each click, where the newest is 0."""
        return self.last_clicks[self.clicks.targets] - self.clicks.sources

    def positions(self, origin: Literal["newest", "oldest"]) -> Tensor:
        return self.from_newest if origin == "newest" else self.from_oldest

    @cached_property
    def steps(self) -> Steps:
        """For reading each prefix's clicks from the oldest."""
        return Steps.of(self.lengths, self.device)

    @cached_property
    def backward_steps(self) -> Steps:
        """For reading each prefix's clicks from the newest."""
        return Steps.of(self.lengths, self.device, backward=True)

    @cached_property
    def neighbours(self) -> Edges:
        """Both directions of the session graph, between matrices with two rows a node.

        Row 2v receives from the predecessors of v, and row 2v + 1 from its successors.
        """
        before, after = self.graphs.edge_sources, self.graphs.edge_targets
        sources = np.concatenate([2 * before, 2 * after + 1])
        return self.edges(sources, np.concatenate([2 * after, 2 * before + 1]), 2 * self.node_count)

    @cached_property
    def node_pairs(self) -> Edges:
        """From each node to each node of its prefix, itself included."""
        return self._pairs(np.bincount(self.graphs.node_owners))

    @cached_property
    def click_pairs(self) -> Edges:
        """From each click to each click of its prefix, itself included."""
        return self._pairs(self.lengths)

    @cached_property
    def forward_click_pairs(self) -> Edges:
        """From each click to itself and to the later clicks of its prefix."""
        sources, targets, size = self.click_pairs
        return Edges(sources[sources <= targets], targets[sources <= targets], size)

    def _pairs(self, sizes: Ints) -> Edges:
        reach = np.repeat(sizes, sizes)
        sources = spans(np.repeat(offsets_of(sizes)[:-1], sizes), reach)
        return self.edges(sources, np.repeat(np.arange(len(reach)), reach), len(reach))
