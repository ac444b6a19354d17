"""SGNN-HN against a dense transcription of section 3 of its paper."""

from contextlib import nullcontext

import pytest
import torch

from starhop.models.parts.graph_layers import GatLayer, GcnLayer
from starhop.models.parts.joins import OTHER_JOINS
from tests.builders import AWKWARD, assert_matches, network_of, scores_of, tensor_code
from tests.models import dense


def layer_norm(x):
    return dense.unit(x - x.mean(-1, keepdim=True))


def graph_layer(graph, h, follows):
    joined = ((follows + follows.T + torch.eye(len(h))) > 0).float()
    if isinstance(graph, GcnLayer):
        roots = joined.sum(1).sqrt()
        return dense.affine(graph.project, joined / roots / roots[:, None] @ h).relu()
    if isinstance(graph, GatLayer):
        h = dense.affine(graph.project, h)
        own, other = dense.affine(graph.vectors, h).T
        scores = torch.nn.functional.leaky_relu(own[:, None] + other, 0.2)
        return torch.nn.functional.elu(scores.masked_fill(joined == 0, -torch.inf).softmax(1) @ h)
    return dense.gated_graph(graph, h, follows)


def star_layer(layer, h, star, follows):
    root = h.shape[1] ** 0.5
    h = graph_layer(layer.graph, h, follows)  # Eq. 3 and 4
    alpha = torch.sigmoid((h @ layer.gate_query.weight.T) @ (layer.gate_key.weight @ star) / root)  # Eq. 6
    h = (1 - alpha[:, None]) * h + alpha[:, None] * star  # Eq. 5
    beta = torch.softmax((h @ layer.star_key.weight.T) @ (layer.star_query.weight @ star) / root, 0)  # Eq. 8
    return h, beta @ h  # Eq. 7


def starless_layer(layer, h, star, follows):
    h = graph_layer(layer.graph, h, follows)
    return h, h.mean(0)


def attention_layer(layer, h, star, follows):
    h = dense.self_attention(*(dense.affine(part, h) for part in (layer.query, layer.key, layer.value)))
    return h, h.mean(0)


def join(module, name, states):
    if name == "highway":
        gate = torch.sigmoid(torch.cat([states[0], states[-1]]) @ module.gate.weight.T)  # Eq. 11
        return gate * states[0] + (1 - gate) * states[-1]  # Eq. 10
    if name == "attention":
        return dense.self_attention(*dense.affine(module.project, states).chunk(2, 1), states).mean(0)
    if name == "gru":
        return dense.unroll(lambda x, h: dense.gru(module.cell, x, h), states, states.shape[1])[-1]
    if name == "concat":
        return module.project.weight @ states.flatten()
    if name == "gating":
        return torch.softmax(module.gate.weight @ states.flatten(), 0) @ states
    return {"none": states[-1], "average": states.mean(0)}[name]


def sgnn_hn(network, table, clicks):
    settings = network.settings
    items, nodes, follows = dense.graph(clicks)
    h = layer_norm(table[items]) * settings.input_length if settings.input_length else table[items]  # Eq. 1
    star, states = h.mean(0), [h]  # Eq. 2
    layer = {"star": star_layer, "gated": starless_layer, "attention": attention_layer}[settings.propagation]
    for _ in range(settings.layers):
        h, star = layer(network.layer, h, star, follows)  # Eq. 9
        states.append(h)
    if settings.layers:
        states = torch.stack(states if settings.join_over == "all" else [states[0], h], 1)
        h = torch.stack([join(network.join, settings.join, node) for node in states])
    positions = network.positions[: len(clicks)]
    u = h[nodes] + (positions.flip(0) if settings.positions == "newest" else positions)  # Eq. 12
    read_out = network.attention
    w1, (w2, w3), b = (
        read_out.from_row.weight,
        read_out.from_context.weight.chunk(2, 1),
        read_out.from_context.bias,
    )
    gamma = torch.sigmoid(u @ w1.T + w2 @ star + w3 @ u[-1] + b) @ read_out.vector  # Eq. 13 and 14
    z = network.fuse.weight @ torch.cat([gamma @ u, u[-1]])  # Eq. 15 and 16
    return settings.scale * layer_norm(table) @ layer_norm(z)  # Eq. 17 to 19


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("fast", {}),
        ("paper", {}),
        ("fast", {"layers": 0}),
        ("fast", {"layers": 2, "propagation": "gated"}),
        ("fast", {"layers": 2, "propagation": "attention"}),
        *(
            ("fast", {"layers": 2, "graph_layer": name, "propagation": way})
            for name in ("gcn", "gat")
            for way in ("star", "gated")
        ),
        *(
            ("fast", {"layers": 3, "join": name, "join_over": over})
            for name in ("highway", *OTHER_JOINS)
            for over in ("pair", "all")
        ),
    ],
    ids=str,
)
@pytest.mark.parametrize("form", [tensor_code, nullcontext], ids=["tensor code", "kernels"])
def test_scores_and_gradients_equal_the_papers_equations(form, recipe, settings):
    network, table = network_of("sgnn-hn", recipe, **settings)
    with form():
        assert_matches(network, table, lambda clicks: sgnn_hn(network, table, clicks))


def test_the_tensor_code_and_the_kernels_record_the_same_gates_and_attention():
    network, table = network_of("sgnn-hn", layers=2)
    from_kernels = network.layer.seen = []
    scores_of(network, table, AWKWARD)
    from_tensor_code = network.layer.seen = []
    with tensor_code():
        scores_of(network, table, AWKWARD)
    assert len(from_kernels) == 2
    torch.testing.assert_close(from_tensor_code, from_kernels, rtol=1e-4, atol=1e-4)


def test_only_the_last_ten_clicks_are_read():
    network, table = network_of("sgnn-hn")
    whole, ten, nine = scores_of(network, table, [AWKWARD[-1], AWKWARD[-1][-10:], AWKWARD[-1][-9:]])
    torch.testing.assert_close(whole, ten)
    assert not torch.allclose(whole, nine, atol=1e-3)
