"""Prefixes that live on a device, and the tensor code that builds their graphs there."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from starhop.graphs.build import build_graphs
from starhop.sessions import Prefixes


class ResidentPrefixes(NamedTuple):
    """`Prefixes`, as tensors."""

    clicks: Tensor
    starts: Tensor
    ends: Tensor
    events: Tensor | None


class TensorGraphs(NamedTuple):
    """`Graphs`, as tensors."""

    click_offsets: Tensor
    click_nodes: Tensor
    node_items: Tensor
    node_owners: Tensor
    edge_sources: Tensor
    edge_targets: Tensor
    node_events: Tensor


def tensor_graphs(
    prefixes: Prefixes | ResidentPrefixes, max_clicks: int, device: torch.device
) -> TensorGraphs:
    if isinstance(prefixes, Prefixes):
        return TensorGraphs(
            *(torch.from_numpy(part).to(device) for part in build_graphs(prefixes, max_clicks))
        )
    lengths = (prefixes.ends - prefixes.starts).clamp_max(max_clicks)
    at, owners = spans(prefixes.ends - lengths, lengths), torch.repeat_interleave(lengths)
    items = prefixes.clicks[at].long()
    nodes, click_nodes = _first_seen(owners << 32 | items)
    within = owners[1:] == owners[:-1]
    sources, targets = click_nodes[:-1][within], click_nodes[1:][within]
    edges, events = _first_seen(sources << 32 | targets)[0], torch.zeros_like(nodes)
    if prefixes.events is not None:
        events.scatter_reduce_(0, click_nodes, prefixes.events[at].long(), "amax")
    steps = sources[edges], targets[edges]
    return TensorGraphs(offsets_of(lengths), click_nodes, items[nodes], owners[nodes], *steps, events)


def offsets_of(lengths: Tensor) -> Tensor:
    return functional.pad(lengths.cumsum(0), (1, 0))


def spans(starts: Tensor, lengths: Tensor) -> Tensor:
    """The ranges from each start, of the given lengths, joined end to end."""
    shifts = (starts - offsets_of(lengths)[:-1]).repeat_interleave(lengths)
    return shifts + torch.arange(len(shifts), device=shifts.device)


def _first_seen(keys: Tensor) -> tuple[Tensor, Tensor]:
    """Where each distinct key first occurs, in that order, and each key's place among those."""
    distinct, kinds = torch.unique(keys, return_inverse=True)
    places = torch.arange(len(keys), device=keys.device)
    firsts, order = torch.full_like(distinct, len(keys)).scatter_reduce(0, kinds, places, "amin").sort()
    return firsts, order.argsort()[kinds]
