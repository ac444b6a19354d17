"""The parts of one training step."""

import numpy as np
import pytest
import torch

from starhop.training import loss, rows
from starhop.training.candidates import Sampler
from tests.support import AWKWARD, batch_of

BATCH = batch_of(AWKWARD)
TARGETS = np.array([3, 40, 4, 300, 40, 0], np.int32)
COUNTS = 1 + 3000 // np.arange(1, 601)


def sampled(draws, rng):
    return Sampler(COUNTS, draws, 0.5, rng).candidates(TARGETS, BATCH.graphs.node_items)


@pytest.fixture(params=["compiled", "tensor"])
def path(request, monkeypatch):
    for module in loss, rows:
        monkeypatch.setattr(module, "is_compiled", lambda tensor: request.param == "compiled")


def test_candidates_are_distinct_and_hold_every_target_and_click():
    chosen = sampled(100, np.random.default_rng(0))
    assert len(set(chosen.items[: chosen.used])) == chosen.used
    assert chosen.items[chosen.targets].tolist() == TARGETS.tolist()
    assert chosen.items[chosen.nodes].tolist() == BATCH.graphs.node_items.tolist()
    assert len(chosen.items) == 256
    assert np.isneginf(chosen.corrections[chosen.used :]).all()


def test_corrections_make_the_sampled_total_an_unbiased_estimate():
    rng = np.random.default_rng(0)
    sampler, values, estimates = Sampler(COUNTS, 100, 0.5, rng), rng.random(600), []
    for _ in range(400):
        chosen = sampler.candidates(*np.split(rng.choice(600, 60, p=COUNTS / COUNTS.sum()), [20]))
        estimates.append(values[chosen.items] @ np.exp(chosen.corrections))
    assert np.mean(estimates) == pytest.approx(values.sum(), rel=0.02)


@pytest.mark.parametrize("draws", [0, 100])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 1e-2)])
def test_cross_entropy_agrees_with_autograd(path, draws, dtype, tolerance):
    chosen = sampled(draws, np.random.default_rng(0))
    torch.manual_seed(0)
    scores = (4 * torch.randn(6, len(chosen.items)) - 20).to(dtype)
    exact = scores.float().clone().requires_grad_()
    corrections = torch.tensor(chosen.corrections).repeat(6, 1)
    for example, clicks in enumerate(AWKWARD):
        certain = np.isin(chosen.items[: chosen.used], [TARGETS[example], *clicks[-10:]])
        corrections[example, np.flatnonzero(certain)] = 0
    expected = torch.nn.functional.cross_entropy(exact + corrections, torch.tensor(chosen.targets))
    expected.backward()
    value, gradient = loss.cross_entropy(scores, BATCH, chosen)
    assert value == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(gradient.float(), exact.grad, rtol=tolerance, atol=1e-7)


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_a_score_that_is_not_finite_shows_in_the_loss(path, bad):
    scores = torch.zeros(6, 600)
    scores[2, 77] = bad
    assert not np.isfinite(loss.cross_entropy(scores, BATCH, sampled(0, None))[0])


@pytest.mark.parametrize("decoupled", [False, True])
def test_the_row_step_is_adam_on_the_rows_in_use(path, decoupled):
    torch.manual_seed(0)
    start, used = torch.randn(5, 19), torch.tensor([3, 0])
    table, reference = rows.ItemTable(start.clone()), start[used].requires_grad_()
    adam = torch.optim.Adam([reference], lr=0.1, weight_decay=0.2, decoupled_weight_decay=decoupled)
    for _ in range(4):
        reference.grad = torch.randn(2, 19)
        table.step(used, reference.grad, 0.1, 0.2, decoupled)
        adam.step()
    torch.testing.assert_close(table.rows[used], reference.detach())
    assert torch.equal(table.rows[[1, 2, 4]], start[[1, 2, 4]])
