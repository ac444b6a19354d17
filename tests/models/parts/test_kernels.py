"""Each compiled kernel agrees with autograd on the tensor code that runs on a GPU."""

import numpy as np
import pytest
import torch

from starhop import elementary
from starhop.graphs.batch import Edges
from starhop.models.parts import dense, gru, norm, sparse
from starhop.models.parts.dropout import Dropout

EDGES = Edges(torch.tensor([0, 0, 3, 4, 2, 2]), torch.tensor([1, 2, 2, 2, 0, 0]), 4)
CASES = {
    "take": (sparse, lambda x: sparse.take(x, EDGES.sources), [(5, 19)]),
    "weighted_sum": (sparse, lambda x, w: sparse.weighted_sum(x, EDGES, w), [(5, 19), (6,)]),
    "mean": (sparse, lambda x: sparse.mean(x, EDGES), [(5, 19)]),
    "edge_dot": (sparse, lambda x, y: sparse.edge_dot(x, y, EDGES), [(5, 19), (4, 19)]),
    "attend": (sparse, lambda q, k, v: sparse.attend(q, k, v, EDGES), [(4, 19), (5, 19), (5, 3)]),
    "unit": (norm, norm.unit, [(5, 37)]),
    "centred": (norm, lambda x: norm.unit(x, centred=True), [(5, 37)]),
    "gru_gates": (gru, gru.gru_gates, [(5, 111), (5, 111), (5, 37)]),
}


def value_and_gradients(function, shapes):
    torch.manual_seed(0)
    inputs = [(3 * torch.randn(shape)).requires_grad_() for shape in shapes]
    value = function(*inputs)
    return value, torch.autograd.grad(value, inputs, torch.randn(value.shape))


@pytest.mark.parametrize("name", CASES)
def test_kernel_agrees_with_autograd(name, monkeypatch):
    module, function, shapes = CASES[name]
    compiled = value_and_gradients(function, shapes)
    monkeypatch.setattr(module, "is_compiled", lambda tensor: False)
    torch.testing.assert_close(compiled, value_and_gradients(function, shapes), rtol=1e-4, atol=1e-4)


def test_the_cell_is_pytorchs():
    ours, theirs = gru.GruCell(5, 7), torch.nn.GRUCell(5, 7)
    theirs.weight_ih, theirs.bias_ih = ours.from_input.parameters()
    theirs.weight_hh, theirs.bias_hh = ours.from_state.parameters()
    inputs, state = torch.randn(3, 5), torch.randn(3, 7)
    torch.testing.assert_close(ours(inputs, state), theirs(inputs, state))


@pytest.mark.parametrize("rows", [1, 33, 600])
def test_bfloat16_products_and_their_gradients_are_close_to_float32(rows):
    shapes = [(rows, 16), (8, 16), (8,)]
    with dense.bfloat16_products(True):
        value, gradients = value_and_gradients(dense.linear, shapes)
    exact_value, exact_gradients = value_and_gradients(dense.linear, shapes)
    assert not torch.equal(value, exact_value)
    for rounded, exact in zip([value, *gradients], [exact_value, *exact_gradients], strict=True):
        assert (rounded - exact).norm() < 0.01 * exact.norm()


def test_exp_is_as_accurate_as_float32_and_keeps_nan():
    xs = np.linspace(-87, 88, 2001, dtype=np.float32)
    np.testing.assert_allclose([elementary.exp(x) for x in xs], np.exp(xs.astype(float)), rtol=1e-6)
    assert np.isnan(elementary.exp(np.float32("nan")))
    assert elementary.sigmoid(np.float32("inf")) == 1


def test_a_row_of_zeros_is_normalised_to_zeros():
    assert not norm.unit(torch.zeros(1, 4)).any()


def test_dropout_drops_its_rate_keeps_the_mean_and_is_off_for_prediction():
    torch.manual_seed(0)
    dropout, ones = Dropout(0.3), torch.ones(301, 333)
    assert (dropout(ones) == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropout(ones).mean() == pytest.approx(1, abs=0.01)
    assert dropout.eval()(ones) is ones
