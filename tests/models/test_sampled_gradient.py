import pytest
import torch

from starhop.models.kernels.logits import sampling_gradients
from starhop.models.kernels.precision import Precision, using_precision
from starhop.models.parts.dense import logits


def gradients(inputs, grad, samples, precision=Precision.PLAIN):
    with sampling_gradients(samples), using_precision(precision):
        scores = logits(*inputs)
    return torch.autograd.grad(scores, inputs, grad.to(scores.dtype))


@pytest.fixture
def problem():
    torch.manual_seed(0)
    inputs = torch.randn(5, 9, requires_grad=True), torch.randn(700, 9, requires_grad=True)
    grad = (2 * torch.randn(5, 700)).softmax(1)
    grad[range(5), [0, 699, 255, 256, 3]] -= 1
    return inputs, grad


@pytest.mark.parametrize("precision", [Precision.PLAIN, Precision.BFLOAT16])
def test_the_mean_of_sampled_gradients_is_the_gradient(problem, precision):
    draws = [gradients(*problem, 32, precision) for _ in range(1500)]
    for side, exact in zip(zip(*draws, strict=True), gradients(*problem, 0), strict=True):
        torch.testing.assert_close(torch.stack(side).mean(0), exact, rtol=0.01, atol=0.02)
    assert 5 < draws[0][1].any(1).sum() <= 5 * 32


def test_few_candidates_get_the_exact_gradient(problem):
    torch.testing.assert_close(gradients(*problem, 64), gradients(*problem, 0))


@pytest.mark.parametrize("value", [0, torch.nan, torch.inf])
def test_a_row_of_zeros_gives_none_and_divergence_shows(problem, value):
    inputs, grad = problem
    grad[2] = value
    to_sessions, _ = gradients(inputs, grad, 32)
    assert to_sessions.isfinite().all(1).tolist() == [True, True, value == 0, True, True]
    assert to_sessions[2].any() == (value != 0)
