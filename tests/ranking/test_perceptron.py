import numpy as np
import pytest
import torch

from starhop.models.base import Run
from starhop.ranking.perceptron import corrections, gradients, inputs_of
from starhop.ranking.perceptron_fitting import CONTINUING, Contests, Recipe, fitted

CANDIDATES = 100
ALL = np.arange(5)


def contests(count, seed, signal=2):
    """The target of each example has a higher second feature."""
    features = np.random.default_rng(seed).normal(size=(count, CANDIDATES, 5)).astype(np.float32)
    features[:, 7, 1] += signal
    offsets = np.arange(count + 1) * CANDIDATES
    return Contests.of(features.reshape(-1, 5), np.zeros(offsets[-1]), offsets, np.full(count, 7))


def loss(perceptron, held_out):
    added = corrections(perceptron, held_out.features.reshape(-1, 5), ALL).reshape(held_out.scores.shape)
    logits = held_out.scores + added
    return (np.logaddexp.reduce(logits, 1) - logits[:, 0]).mean()


def test_the_sampled_candidates_stand_for_all():
    assert np.exp(contests(3, 0).scores).sum(1) == pytest.approx(CANDIDATES)


@pytest.mark.parametrize("smooth", [False, True])
def test_the_compiled_loop_and_its_gradients_are_the_plain_networks_whatever_the_batch(smooth):
    net, rows = (
        fitted([contests(400, 0)], Run(), Recipe(smooth=smooth)),
        contests(5, 1).features.reshape(-1, 5) * 3,
    )
    first, first_bias, second, second_bias, last = map(torch.from_numpy, net.layers)
    inputs, unit = (
        torch.tensor(inputs_of(rows, net.scaling), requires_grad=True),
        torch.nn.SiLU() if smooth else torch.relu,
    )
    plain = unit(unit(inputs @ first.T + first_bias) @ second.T + second_bias) @ last
    plain.sum().backward()
    np.testing.assert_allclose(corrections(net, rows, ALL), plain.detach(), atol=1e-4)
    np.testing.assert_allclose(gradients(net, inputs.detach().numpy()), inputs.grad, atol=1e-4)
    assert corrections(net, rows[70:73], ALL).tolist() == corrections(net, rows, ALL)[70:73].tolist()


@pytest.mark.parametrize("signal", [0, 2])
def test_many_small_days_add_up_and_noise_does_no_harm(signal):
    net, held_out, losses = None, contests(1000, 0, signal), []
    for day in range(1, 41):
        net = fitted([contests(150, day, signal)], Run(seed=day), CONTINUING, net)
        losses.append(loss(net, held_out))
    if signal:
        assert losses[-1] < losses[9] < losses[0]
        chance, at_once = np.log(CANDIDATES), loss(fitted([contests(6000, 99)], Run(), Recipe()), held_out)
        assert chance - losses[-1] > 0.75 * (chance - at_once)
    else:
        assert max(losses) < np.log(CANDIDATES) + 0.02


def test_a_fitted_perceptron_takes_up_a_feature_that_arrives_later():
    first, held_out = contests(400, 0), contests(1000, 1)
    narrow = fitted([Contests(first.features[:, :, :1], first.scores)], Run(), Recipe())
    assert loss(fitted([contests(2000, 2)], Run(), Recipe(), narrow), held_out) < np.log(CANDIDATES) - 1
