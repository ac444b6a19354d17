"""The parts of one training step."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
import torch

from starhop.models.network import Network
from starhop.registry import MODELS, model_class
from starhop.sessions import Sessions
from starhop.training import loss, rows
from starhop.training.adam import Adam
from starhop.training.candidates import Sampler, distinct
from starhop.training.examples import Source
from starhop.training.step import Shard, Trainer
from tests.builders import AWKWARD, batch_of, network_of, one_step, scores_of, tensor_code

NETWORKS = [name for name in MODELS if issubclass(model_class(name), Network)]
BATCH = batch_of(AWKWARD)
TARGETS = np.array([3, 40, 4, 300, 40, 0])
COUNTS = 1 + 3000 // np.arange(1, 601)


def sampled(draws):
    return Sampler(COUNTS, draws, 0.5).candidates(
        np.append(TARGETS, BATCH.node_items), np.random.default_rng(0)
    )


def cross_entropy(scores, chosen):
    value, gradient = loss.cross_entropy(
        scores, BATCH, *map(torch.tensor, (chosen.columns, chosen.corrections)), 1 / 6
    )
    return float(value), gradient


@pytest.fixture(params=[nullcontext, tensor_code])
def path(request):
    with request.param():
        yield


def test_candidates_are_distinct_and_hold_every_target_and_click():
    chosen = sampled(100)
    assert len(set(chosen.items[: chosen.used].tolist())) == chosen.used
    assert chosen.items[chosen.columns].tolist() == TARGETS.tolist() + BATCH.node_items.tolist()
    assert len(chosen.items) == 256
    assert np.isneginf(chosen.corrections[chosen.used :]).all()


def test_corrections_make_the_sampled_total_an_unbiased_estimate():
    rng = np.random.default_rng(0)
    sampler, values, estimates = Sampler(COUNTS, 100, 0.5), rng.random(600), []
    for _ in range(400):
        chosen = sampler.candidates(rng.choice(600, 60, p=COUNTS / COUNTS.sum()), rng)
        estimates.append(values[chosen.items] @ np.exp(chosen.corrections))
    assert np.mean(estimates) == pytest.approx(float(values.sum()), rel=0.02)


@pytest.mark.parametrize("size", [0, 1, 7, 5000])
def test_distinct_items_keep_their_first_order(size):
    items = np.random.default_rng(0).integers(size + 1, size=size) << 12
    found, places = distinct(items)
    assert found.tolist() == list(dict.fromkeys(items.tolist()))
    assert np.array_equal(found[places], items)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_step_on_a_device_never_makes_the_host_wait(name, monkeypatch):
    """A tensor on the meta device has no values, so reading one, or a shape that needs one, raises."""
    device, (network, table) = torch.device("meta"), network_of(name, bfloat16=False)
    plain = Sessions.from_lists(AWKWARD)
    sessions = replace(plain, events=(plain.clicks % 3).astype(np.int8))
    network.precompute(sessions, len(table))
    found = []
    monkeypatch.setattr(
        Adam, "step", lambda self, grads, rate: found.extend(grads)
    )  # It refuses that device.
    trainer = Trainer(
        network.train().to(device), rows.EmbeddingTable(table.detach().to(device), network.longest_row)
    )
    source, sampler = Source(sessions, 10, device), Sampler(sessions.counts(len(table)), 4, 0.5)
    assert trainer.step(source, np.arange(sessions.example_count), sampler, 0.1, 0, Shard()).is_meta
    assert any(grad is not None and grad.is_meta for grad in found) or not trainer.weights


@pytest.mark.parametrize("name", ["sgnn-hn", "hogan", "niser-plus", "sr-gnn", "stamp"])
def test_a_step_takes_the_gradient_of_the_mean_cross_entropy(path, name, monkeypatch):
    network, table = network_of(name, dropout=0, bfloat16=False)
    sessions, found = Sessions.from_lists(AWKWARD), []
    examples = sessions.examples()
    scores = scores_of(network, table, [examples[at].tolist() for at in range(len(examples))])
    expected = torch.nn.functional.cross_entropy(scores, torch.tensor(examples.targets).long())
    weights = list(network.parameters())
    gradients = torch.autograd.grad(expected, [table, *weights], allow_unused=True)

    monkeypatch.setattr(rows.EmbeddingTable, "step", lambda self, items, grads, *_: found.insert(0, grads))
    monkeypatch.setattr(Adam, "step", lambda self, grads, rate: found.extend(grads))
    _, value = one_step(network, table, sessions)
    assert value == pytest.approx(expected.item(), rel=1e-4)
    torch.testing.assert_close(found, list(gradients), rtol=2e-3, atol=1e-4)


@pytest.mark.parametrize("draws", [0, 100])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 1e-2)])
def test_cross_entropy_agrees_with_autograd(path, draws, dtype, tolerance):
    chosen = sampled(draws)
    torch.manual_seed(0)
    scores = (4 * torch.randn(6, len(chosen.items)) - 20).to(dtype)
    exact = scores.float().clone().requires_grad_()
    corrections = torch.tensor(chosen.corrections).repeat(6, 1)
    for example, clicks in enumerate(AWKWARD):
        certain = np.isin(chosen.items[: chosen.used], [TARGETS[example], *clicks[-10:]])
        corrections[example, np.flatnonzero(certain)] = 0
    expected = torch.nn.functional.cross_entropy(exact + corrections, torch.tensor(chosen.columns[:6]))
    expected.backward()
    value, gradient = cross_entropy(scores, chosen)
    assert value == pytest.approx(expected.item(), rel=1e-5)
    torch.testing.assert_close(gradient.float(), exact.grad, rtol=tolerance, atol=1e-7)


@pytest.mark.parametrize("bad", [float("nan"), float("inf")])
def test_a_score_that_is_not_finite_shows_in_the_loss(path, bad):
    scores = torch.zeros(6, 600)
    scores[2, 77] = bad
    assert not np.isfinite(cross_entropy(scores, sampled(0))[0])


@pytest.mark.parametrize("decoupled", [False, True])
def test_the_row_step_is_adam_on_the_rows_in_use(path, decoupled):
    torch.manual_seed(0)
    start, used = torch.randn(5, 19), torch.tensor([3, 0])
    table, reference = rows.EmbeddingTable(start.clone()), start[used].requires_grad_()
    adam = torch.optim.Adam([reference], lr=0.1, weight_decay=0.2, decoupled_weight_decay=decoupled)
    for _ in range(4):
        reference.grad = torch.randn(2, 19)
        table.step(used, reference.grad, 0.1, 0.2, decoupled)
        adam.step()
    torch.testing.assert_close(table.rows[used], reference.detach())
    assert torch.equal(table.rows[[1, 2, 4]], start[[1, 2, 4]])


@pytest.mark.parametrize("decoupled", [False, True])
def test_dense_adam_is_pytorchs(decoupled):
    torch.manual_seed(0)
    weights, decays = [torch.randn(3, 4), torch.randn(5), torch.randn(2)], [0.2, 0, 0.2]
    copies = [weight.clone().requires_grad_() for weight in weights]
    groups = [{"params": [one], "weight_decay": decay} for one, decay in zip(copies, decays, strict=True)]
    ours, theirs = (
        Adam(weights, decays, decoupled),
        torch.optim.Adam(groups, 0.1, decoupled_weight_decay=decoupled),
    )
    for step in range(4):
        for at, one in enumerate(copies):
            one.grad = None if at == step else torch.randn_like(one)
        ours.step([one.grad for one in copies], 0.1)
        theirs.step()
    torch.testing.assert_close(weights, copies)
