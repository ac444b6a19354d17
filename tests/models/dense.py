"""Slow, dense building blocks for transcribing the papers, one session at a time."""

import torch


def graph(clicks):
    """The distinct items, each click's node, and the 0/1 matrix whose entry (u, v) says that v follows u."""
    items = list(dict.fromkeys(clicks))
    nodes = [items.index(item) for item in clicks]
    follows = torch.zeros(len(items), len(items))
    follows[nodes[:-1], nodes[1:]] = 1
    return items, nodes, follows


def affine(layer, x):
    return x @ layer.weight.T + (0 if layer.bias is None else layer.bias)


def gru(cell, x, h):
    (x_r, x_z, x_c), (h_r, h_z, h_c) = (
        affine(cell.from_input, x).chunk(3, -1),
        affine(cell.from_state, h).chunk(3, -1),
    )
    r, z = torch.sigmoid(x_r + h_r), torch.sigmoid(x_z + h_z)
    return (1 - z) * torch.tanh(x_c + r * h_c) + z * h


def reset_first_gru(cell, x, h, gate=torch.sigmoid):
    x_r, x_z, x_c = affine(cell.from_input, x).chunk(3)
    u_r, u_z = cell.gates_from_state.weight.chunk(2)
    r, z = gate(x_r + u_r @ h), gate(x_z + u_z @ h)
    return (1 - z) * h + z * torch.tanh(x_c + cell.new_from_state.weight @ (r * h))


def unroll(step, inputs, width):
    states = [torch.zeros(width)]
    for x in inputs:
        states.append(step(x, states[-1]))
    return torch.stack(states[1:])


def gated_graph(layer, h, follows):
    incoming, outgoing = (a / a.sum(1, keepdim=True).clamp_min(1) for a in (follows.T, follows))
    to_successors, to_predecessors = affine(layer.messages, h).chunk(2, 1)
    return gru(layer.cell, torch.cat([incoming @ to_successors, outgoing @ to_predecessors], 1), h)


def additive(attention, rows, context, gate=torch.sigmoid):
    return gate(affine(attention.from_row, rows) + affine(attention.from_context, context)) @ attention.vector


def unit(x):
    return x / x.norm(dim=-1, keepdim=True)


def self_attention(queries, keys, values, allowed=None):
    scores = queries @ keys.T / keys.shape[1] ** 0.5
    return (scores if allowed is None else scores.masked_fill(~allowed, -torch.inf)).softmax(1) @ values
