"""HOGAN against a dense transcription of the reconstruction in docs/models.md."""

import pytest
import torch
from torch.nn.functional import leaky_relu

from tests.builders import assert_matches, network_of
from tests.models import dense
from tests.models.dense import affine, unit


def neighbour_weights(net, projected, follows):
    """One row-normalised matrix for each direction, over the neighbours and the node itself."""
    for side, edges in enumerate((follows.T, follows)):
        scores = torch.zeros_like(edges)
        if net.settings.graph_attention:
            vectors = net.graph.vectors.weight
            scores = leaky_relu((projected @ vectors[side])[:, None] + projected @ vectors[2 + side], 0.2)
        yield scores.masked_fill(edges + torch.eye(len(edges)) == 0, -torch.inf).softmax(1)


def hogan(net, table, clicks):
    settings = net.settings
    items, nodes, follows = dense.graph(clicks)
    e = unit(table[items]) * settings.input_length if settings.input_length else table[items]
    projected = affine(net.graph.project, e)
    weights = sum(neighbour_weights(net, projected, follows))
    m = weights @ projected
    f = e + leaky_relu(affine(net.graph.update, torch.cat([e + m, e * m], 1)), 0.2)
    x = f + net.positions[[clicks[::-1].index(item) for item in items]]
    if settings.self_attention:
        x = x + dense.self_attention(affine(net.query, x), affine(net.key, x), affine(net.value, x))
    if settings.layers:
        orders = [torch.matrix_power(weights / 2, k) @ x for k in range(settings.layers + 1)]
        x = x + net.high_order.merge(torch.cat(orders, 1))
    q = x[nodes]
    overall = dense.additive(net.attention, q, q[-1]) @ q if settings.attention else q.mean(0)
    g = affine(net.mix, torch.cat([overall, f[nodes[-1]]]))
    g, candidates = (settings.scale * unit(g), unit(table)) if settings.scale else (g, table)
    scores = candidates @ g
    if settings.target_attention:
        t = (candidates @ affine(net.target_key, q).T).softmax(1)
        scores = scores + (t * (candidates @ affine(net.target_value, q).T)).sum(1)
    return scores


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("fast", {}),
        ("paper", {}),
        ("fast", {"graph_attention": False}),
        ("fast", {"self_attention": False}),
        ("fast", {"attention": False}),
        ("fast", {"layers": 0}),
        ("fast", {"layers": 10}),
        ("fast", {"target_attention": True}),
    ],
    ids=str,
)
def test_scores_and_gradients_equal_the_equations(recipe, settings):
    network, table = network_of("hogan", recipe, **settings)
    assert_matches(network, table, lambda clicks: hogan(network, table, clicks))
