"""Each baseline network against a dense transcription of its equations, which also closes its known traps."""

from itertools import combinations

import pytest
import torch
from torch.nn import functional

from tests.builders import AWKWARD, assert_matches, network_of
from tests.models import dense
from tests.models.dense import additive, affine, unit, unroll


def fpmc(net, table, clicks):
    previous, following = table.chunk(2, 1)
    return following @ previous[clicks[-1]]


def gru4rec(net, table, clicks):
    vectors, biases = table[:, :-1], table[:, -1]
    return vectors @ unroll(lambda x, h: dense.gru(net.cell, x, h), vectors[clicks], 8)[-1] + biases


def narm(net, table, clicks):
    def hard(x):
        return (0.2 * x + 0.5).clamp(0, 1)

    h = unroll(lambda x, h: dense.reset_first_gru(net.gru, x, h, hard), table[clicks], 6)
    return table @ affine(
        net.output, torch.cat([additive(net.attention, h, h[-1], hard).softmax(0) @ h, h[-1]])
    )


def stamp(net, table, clicks):
    x = table[clicks] * (net.settings.radius / table[clicks].norm(dim=1, keepdim=True)).clamp_max(1)
    g = x.mean(0) + additive(net.attention, x, torch.cat([x[-1], x.mean(0)])) @ x
    return table @ (affine(net.general, g).tanh() * affine(net.current, x[-1]).tanh())


def csrm(net, table, clicks):
    g = unroll(lambda x, h: dense.reset_first_gru(net.global_gru, x, h), table[clicks], 6)[-1]
    h = unroll(lambda x, h: dense.reset_first_gru(net.local_gru, x, h), table[clicks], 6)
    local = outer = additive(net.attention, h, h[-1]).softmax(0) @ h
    if len(net.memory):
        cosines, nearest = (unit(net.memory) @ unit(local)).topk(
            min(net.settings.neighbours, len(net.memory))
        )
        outer = cosines.softmax(0) @ net.memory[nearest]
    local, g, outer = ((x - x.mean()) / (x.var(correction=0) + 1e-10).sqrt() for x in (local, g, outer))
    f = torch.sigmoid(net.gate @ torch.cat([local, g, outer]))
    return table @ affine(net.output, f * torch.cat([local, g]) + (1 - f) * torch.cat([outer, outer]))


def sr_iem(net, table, clicks):
    x = table[clicks]
    c = torch.sigmoid(affine(net.query, x) @ affine(net.key, x).T / 8**0.5)
    importance = (c.sum(1) - c.diagonal()) / max(len(x) - 1, 1)
    return table @ affine(net.output, torch.cat([importance.softmax(0) @ x, x[-1]]))


def graph_states(net, table, clicks):
    items, nodes, follows = dense.graph(clicks)
    h = table[items]
    for _ in range(net.settings.layers):
        h = dense.gated_graph(net.graph, h, follows)
    return h[nodes]


def sr_gnn(net, table, clicks):
    g = graph_states(net, table, clicks)
    return table @ affine(net.output, torch.cat([additive(net.attention, g, g[-1]) @ g, g[-1]]))


def niser_plus(net, table, clicks):
    positions = net.positions[: len(clicks)]
    g = graph_states(net, unit(table), clicks) + (
        positions.flip(0) if net.settings.positions == "newest" else positions
    )
    a = additive(net.attention, g, g[-1])
    z = affine(net.output, torch.cat([(a.softmax(0) if net.settings.softmax else a) @ g, g[-1]]))
    return 16 * unit(table) @ unit(z)


def pen4rec(net, table, clicks):
    g = graph_states(net, table, clicks)
    recent = additive(net.recent_attention, g[-3:], g[-1]).softmax(0) @ g[-3:]
    u = affine(net.first_stage, torch.cat([additive(net.attention, g, recent) @ g, recent]))
    ahead = unroll(lambda x, h: dense.gru(net.forward_reader, x, h), g, 8)
    back = unroll(lambda x, h: dense.gru(net.backward_reader, x, h), g.flip(0), 8).flip(0)
    m = g + affine(net.merge, torch.cat([ahead, back], 1)).tanh()
    e = (m @ affine(net.probe, u).tanh() / 8**0.5).softmax(0)

    def fuse(cell, order):
        t = torch.zeros(8)
        for p in order:
            x_r, x_c = affine(cell.from_input, m[p]).chunk(2)
            t = (1 - e[p]) * t + e[p] * (
                x_c + affine(cell.new, (x_r + affine(cell.reset, t)).sigmoid() * t)
            ).tanh()
        return t

    order = range(len(clicks))
    return table @ affine(
        net.output, torch.cat([u, fuse(net.forward_fusion, order), fuse(net.backward_fusion, order[::-1])])
    )


def lessr(net, table, clicks):
    items, nodes, _ = dense.graph(clicks)
    x = table[items]
    for depth, layer in enumerate(net.layers):
        f, outputs = layer.norm(x), []
        for v in range(len(items)):
            if depth % 2:
                sources = sorted({u for p, u in enumerate(nodes) if v in nodes[p:]})
                e = (
                    affine(layer.query, f[sources]) + affine(layer.key, f[v])
                ).sigmoid() @ layer.vector.weight[0]
                outputs.append(e.softmax(0) @ affine(layer.value, f[sources]))
            else:
                state = torch.zeros(f.shape[1])
                for p in range(1, len(nodes)):
                    state = dense.gru(layer.gru, f[nodes[p - 1]], state) if nodes[p] == v else state
                outputs.append(affine(layer.own, f[v]) + affine(layer.received, state))
        x = torch.cat([layer.activation(torch.stack(outputs)), x], 1)
    f = net.node_norm(x)
    g = net.activation(affine(net.overall, additive(net.attention, f, f[nodes[-1]]).softmax(0) @ f)[None])
    return table @ affine(net.output, net.session_norm(torch.cat([x[nodes[-1]][None], g], 1)))[0]


def hcrnn(net, table, clicks):
    cell, hidden = net.cell, functional.elu(affine(net.encoder.hidden, table[list(set(clicks))].sum(0)))
    theta = affine(net.encoder.moments, hidden).chunk(2)[0].softmax(0)
    h, c, hs, cs = torch.zeros(6), torch.zeros(8), [], []
    for x in table[clicks]:
        x_g, x_r, x_z, x_h = affine(cell.from_input, x).split([8, 6, 6, 6])
        h_g, h_r, h_z, h_a = affine(cell.from_interest, h).split([8, 6, 6, 6])
        w = (affine(cell.topic_key, theta[:, None] * cell.topics) + h_a).sigmoid() @ cell.topic_vector.weight[
            0
        ]
        gate = (x_g + h_g + affine(cell.context_gate, c)).sigmoid()
        c = (1 - gate) * c + gate * (w.softmax(0) @ cell.topics)
        drift, z = affine(cell.drift, x * c).sigmoid(), (x_z + h_z + affine(cell.context_update, c)).sigmoid()
        h = (1 - z) * h + z * (x_h + affine(cell.new, (x_r + h_r).sigmoid() * drift * h)).tanh()
        hs, cs = [*hs, h], [*cs, c]
    hs, cs = torch.stack(hs), torch.stack(cs)
    a = (affine(net.context_key, cs) @ affine(net.context_query, c) / 8**0.5).softmax(0)
    return table @ affine(net.output, torch.cat([a @ hs, additive(net.attention, hs, h).softmax(0) @ hs, h]))


def causal_attention(attention, x):
    allowed = torch.ones(len(x), len(x), dtype=torch.bool).tril()
    parts = (
        affine(part, x).chunk(attention.heads, 1)
        for part in (attention.query, attention.key, attention.value)
    )
    return torch.cat([dense.self_attention(*head, allowed) for head in zip(*parts, strict=True)], 1)


def sasrec(net, table, clicks):
    x = table[clicks] * 8**0.5 + net.positions[: len(clicks)].flip(0)
    for block in net.blocks:
        x = x + causal_attention(block.attention, block.attention_norm(x))
        x = x + block.feed_forward(block.forward_norm(x))
    return table @ net.norm(x[-1])


def core(net, table, clicks):
    weights = torch.ones(len(clicks))
    if net.weigh is not None:
        x = net.weigh.enter(table[clicks] + net.weigh.positions[: len(clicks)])
        for block in net.weigh.blocks:
            x = block.attention_norm(x + block.project(causal_attention(block.attention, x)))
            x = block.forward_norm(x + block.feed_forward(x))
        weights = (x @ net.weigh.vector).softmax(0)
    return unit(table) @ unit(weights @ table[clicks]) / 0.07


def tagnn(net, table, clicks):
    items, nodes, follows = dense.graph(clicks)
    h = dense.gated_graph(net.graph, table[items], follows)[nodes]
    session = affine(net.output, torch.cat([additive(net.attention, h, h[-1]).softmax(0) @ h, h[-1]]))
    return ((session + (table @ affine(net.target_key, h).T).softmax(1) @ h) * table).sum(1)


def gce_gnn(net, table, clicks):
    items, nodes, follows = dense.graph(clicks)
    x, kinds = table[items], (follows + 2 * follows.T).long().fill_diagonal_(0)
    fits = functional.leaky_relu((x[:, None] * x[None] * net.edge_kinds[kinds]).sum(2), 0.2)
    local = fits.masked_fill((kinds == 0).fill_diagonal_(False), -torch.inf).softmax(1) @ x
    met = torch.zeros(len(table), len(table))
    for session in AWKWARD:
        for first, second in combinations(range(len(session)), 2):
            met[session[first], session[second]] += second - first <= 3
    read = []
    for item in items:
        counts, others = (met + met.T)[item].sort(descending=True, stable=True)
        others, counts = (one[counts > 0][: net.settings.neighbours] for one in (others, counts))
        hidden = (
            affine(net.from_neighbour, table[clicks].mean(0) * table[others])
            + counts[:, None] * net.from_count
        )
        read.append((functional.leaky_relu(hidden, 0.2) @ net.relevance).softmax(0) @ table[others])
    h = (local + affine(net.merge, torch.cat([x, torch.stack(read)], 1)).relu())[nodes]
    placed = affine(net.with_position, torch.cat([net.positions[: len(clicks)].flip(0), h], 1)).tanh()
    return table @ (additive(net.attention, placed, h.mean(0)) @ h)


def bert4rec(net, table, clicks):
    x = net.norm(torch.cat([table[clicks, :-1], net.mask]) + net.positions[: len(clicks) + 1].flip(0))
    for block in net.blocks:
        attention = block.attention
        parts = (
            affine(part, x).chunk(attention.heads, 1)
            for part in (attention.query, attention.key, attention.value)
        )
        heads = torch.cat([dense.self_attention(*head) for head in zip(*parts, strict=True)], 1)
        x = block.attention_norm(x + block.project(heads))
        x = block.forward_norm(x + block.feed_forward(x))
    return table[:, :-1] @ functional.gelu(affine(net.output, x[-1])) + table[:, -1]


CASES = [
    (tagnn, "paper", {}),
    (gce_gnn, "paper", {"neighbours": 3}),
    (bert4rec, "paper", {}),
    (fpmc, "paper", {}),
    (gru4rec, "paper", {}),
    (narm, "paper", {"hidden": 6}),
    (stamp, "paper", {"radius": 2.8}),
    (csrm, "paper", {"hidden": 6}),
    (sr_iem, "paper", {}),
    (sr_gnn, "paper", {"layers": 2}),
    (niser_plus, "paper", {}),
    (niser_plus, "fast", {"softmax": True}),
    (pen4rec, "paper", {}),
    (lessr, "paper", {}),
    (hcrnn, "paper", {"hidden": 6, "topics": 3}),
    (sasrec, "paper", {"heads": 2}),
    (core, "paper", {}),
    (core, "paper", {"weights": "mean"}),
]


@pytest.mark.parametrize(
    ("reference", "recipe", "settings"), CASES, ids=lambda value: getattr(value, "__name__", None)
)
def test_scores_and_gradients_equal_the_equations(reference, recipe, settings):
    network, table = network_of(reference.__name__.replace("_", "-"), recipe, **settings)
    assert_matches(network, table, lambda clicks: reference(network, table, clicks))


@pytest.mark.parametrize("neighbours", [3, 512])
def test_csrm_reads_its_nearest_memories_or_all_that_it_holds(neighbours):
    network, table = network_of("csrm", hidden=6, neighbours=neighbours)
    network.memory = torch.randn(20, 6)
    assert_matches(network, table, lambda clicks: csrm(network, table, clicks))
