"""A batch of prefixes as a network sees it: index tensors, each made when first asked for."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Literal, NamedTuple, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from starhop.graphs.build import build_graphs
from starhop.graphs.steps import Steps
from starhop.graphs.transfer import moved
from starhop.sessions import Prefixes

Value = TypeVar("Value")
_HOST = torch.device("cpu")


class TensorGraphs(NamedTuple):
    """`Graphs`, as tensors."""

    click_offsets: Tensor
    click_nodes: Tensor
    node_items: Tensor
    node_owners: Tensor
    edge_sources: Tensor
    edge_targets: Tensor
    node_events: Tensor


class Edges(NamedTuple):
    """Edge `e` carries row `sources[e]` of one matrix to row `targets[e]` of another, of `size` rows."""

    sources: Tensor
    targets: Tensor
    size: int


def on_host(make: Callable[["Batch"], Value]) -> Callable[["Batch"], Value]:
    """Decorates a function that makes indices from a batch, so that it runs on the CPU.

    Where a result's shape depends on values, as with a mask or `unique`, a GPU would make the host wait.
    """
    return wraps(make)(
        lambda batch: make(batch) if batch.host is batch else moved(make(batch.host), batch.device)
    )


class Batch:
    """Clicks are listed prefix by prefix, oldest first. Nodes are each prefix's distinct items."""

    candidate_items: Tensor
    """The item of each column of the scores."""
    targets: Tensor | None = None
    """In training, each prefix's next item. The three below exist only then."""
    target_columns: Tensor
    node_columns: Tensor
    """Of the targets and of the nodes' items, among the candidates."""
    corrections: Tensor
    """Added to the columns' scores, they make a softmax over them estimate that over all items."""

    def __init__(self, prefixes: Prefixes, max_clicks: int, device: torch.device) -> None:
        self.device, self._prefixes = device, prefixes
        self._host: Batch | None = None
        if device == _HOST:
            graphs = TensorGraphs(*map(torch.from_numpy, build_graphs(prefixes, max_clicks)))
        else:
            self._host = Batch(prefixes, max_clicks, _HOST)
            graphs = moved(self._host.graphs, device)
        self.graphs: TensorGraphs = graphs
        self.size, self.node_count = len(graphs.click_offsets) - 1, len(graphs.node_items)
        self.node_items = graphs.node_items
        """The item of each node."""
        self.click_nodes = graphs.click_nodes
        """The node of each click."""
        self.node_events = None if prefixes.events is None else graphs.node_events
        """The strongest type among each node's clicks, if clicks have types."""

    @property
    def host(self) -> "Batch":
        """The same batch on the CPU."""
        return self._host or self

    @cached_property
    def lengths(self) -> Tensor:
        """The clicks of each prefix."""
        return self.graphs.click_offsets.diff()

    @cached_property
    @on_host
    def node_offsets(self) -> Tensor:
        """Where each prefix's nodes start, followed by their number."""
        return _offsets_of(self.graphs.node_owners.bincount())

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

    @cached_property
    @on_host
    def click_times(self) -> Tensor | None:
        """In microseconds since 1970, as int64. None for data without times, and for a request."""
        times, ends = self._prefixes.times, self._prefixes.ends
        if times is None:
            return None
        return torch.from_numpy(times[ends[self.clicks.targets.numpy()] - 1 - self.from_newest.numpy()])

    def positions(self, origin: Literal["newest", "oldest"]) -> Tensor:
        return self.from_newest if origin == "newest" else self.from_oldest

    @cached_property
    @on_host
    def steps(self) -> Steps:
        """For reading each prefix's clicks from the oldest."""
        return Steps.of(self.lengths)

    @cached_property
    @on_host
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
    @on_host
    def node_pairs(self) -> Edges:
        """From each node to each node of its prefix, itself included."""
        return pairs_within(self.node_offsets.diff())

    @cached_property
    @on_host
    def click_pairs(self) -> Edges:
        """From each click to each click of its prefix, itself included."""
        return pairs_within(self.lengths)

    @cached_property
    @on_host
    def forward_click_pairs(self) -> Edges:
        """From each click to itself and to the later clicks of its prefix."""
        sources, targets, size = self.click_pairs
        return Edges(sources[sources <= targets], targets[sources <= targets], size)

    def _to_prefixes(self, owners: Tensor) -> Edges:
        return Edges(torch.arange(len(owners), device=self.device), owners, self.size)


def pairs_within(sizes: Tensor) -> Edges:
    """From each row to each row of its run, for consecutive runs of these sizes."""
    reach = sizes.repeat_interleave(sizes)
    shifts = (_offsets_of(sizes)[:-1].repeat_interleave(sizes) - _offsets_of(reach)[:-1]).repeat_interleave(
        reach
    )
    return Edges(shifts + torch.arange(len(shifts)), torch.repeat_interleave(reach), len(reach))


def _offsets_of(lengths: Tensor) -> Tensor:
    return functional.pad(lengths.cumsum(0), (1, 0))
