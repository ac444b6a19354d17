"""A batch of prefixes as a network sees it: index tensors, each made when first asked for."""

from functools import cached_property
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from starhop.graphs.resident import ResidentPrefixes, offsets_of, spans, tensor_graphs
from starhop.graphs.steps import Steps
from starhop.sessions import Prefixes


class Edges(NamedTuple):
    """Edge `e` carries row `sources[e]` of one matrix to row `targets[e]` of another, of `size` rows."""

    sources: Tensor
    targets: Tensor
    size: int


class Batch:
    """Clicks are listed prefix by prefix, oldest first. Nodes are each prefix's distinct items."""

    def __init__(self, prefixes: Prefixes | ResidentPrefixes, max_clicks: int, device: torch.device) -> None:
        graphs = self.graphs = tensor_graphs(prefixes, max_clicks, device)
        self.device = device
        self.size, self.node_count = len(graphs.click_offsets) - 1, len(graphs.node_items)
        self.node_items = graphs.node_items
        """The item of each node."""
        self.click_nodes = graphs.click_nodes
        """The node of each click."""
        self.node_events = None if prefixes.events is None else graphs.node_events
        """The strongest type among each node's clicks, if clicks have types."""

    @cached_property
    def lengths(self) -> Tensor:
        """The clicks of each prefix."""
        return self.graphs.click_offsets.diff()

    @cached_property
    def node_offsets(self) -> Tensor:
        """Where each prefix's nodes start, followed by their number."""
        return offsets_of(self.graphs.node_owners.bincount())

    @cached_property
    def first_clicks(self) -> Tensor:
        """The oldest click of each prefix."""
        return self.graphs.click_offsets[:-1]

    @cached_property
    def last_clicks(self) -> Tensor:
        """The newest click of each prefix."""
        return self.graphs.click_offsets[1:] - 1

    @cached_property
    def last_nodes(self) -> Tensor:
        """The node of each prefix's newest click."""
        return self.click_nodes[self.last_clicks]

    @cached_property
    def clicks(self) -> Edges:
        """From each click to its prefix."""
        return self._to_prefixes(self.graphs.node_owners[self.click_nodes])

    @cached_property
    def nodes(self) -> Edges:
        """From each node to its prefix."""
        return self._to_prefixes(self.graphs.node_owners)

    @cached_property
    def from_oldest(self) -> Tensor:
        """The position of each click, where the oldest one kept is 0."""
        return self.clicks.sources - self.first_clicks[self.clicks.targets]

    @cached_property
    def from_newest(self) -> Tensor:
        """The position of each click, where the newest is 0."""
        return self.last_clicks[self.clicks.targets] - self.clicks.sources

    def positions(self, origin: Literal["newest", "oldest"]) -> Tensor:
        return self.from_newest if origin == "newest" else self.from_oldest

    @cached_property
    def steps(self) -> Steps:
        """For reading each prefix's clicks from the oldest."""
        return Steps.of(self.lengths)

    @cached_property
    def backward_steps(self) -> Steps:
        """For reading each prefix's clicks from the newest."""
        return Steps.of(self.lengths, backward=True)

    @cached_property
    def neighbours(self) -> Edges:
        """Both directions of the session graph, between matrices with two rows a node.

        Row 2v receives from the predecessors of v, and row 2v + 1 from its successors.
        """
        before, after = self.graphs.edge_sources, self.graphs.edge_targets
        sources = torch.cat([2 * before, 2 * after + 1])
        return Edges(sources, torch.cat([2 * after, 2 * before + 1]), 2 * self.node_count)

    @cached_property
    def node_pairs(self) -> Edges:
        """From each node to each node of its prefix, itself included."""
        return self._pairs(self.node_offsets.diff())

    @cached_property
    def click_pairs(self) -> Edges:
        """From each click to each click of its prefix, itself included."""
        return self._pairs(self.lengths)

    @cached_property
    def forward_click_pairs(self) -> Edges:
        """From each click to itself and to the later clicks of its prefix."""
        sources, targets, size = self.click_pairs
        return Edges(sources[sources <= targets], targets[sources <= targets], size)

    def _to_prefixes(self, owners: Tensor) -> Edges:
        return Edges(torch.arange(len(owners), device=self.device), owners, self.size)

    def _pairs(self, sizes: Tensor) -> Edges:
        reach = sizes.repeat_interleave(sizes)
        sources = spans(offsets_of(sizes)[:-1].repeat_interleave(sizes), reach)
        return Edges(sources, torch.repeat_interleave(reach), len(reach))
