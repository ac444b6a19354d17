"""The traps in how the authors train their models."""

import math

import numpy as np
import pytest
import torch

from starhop.models.fpmc import bpr_steps
from starhop.models.parts.session_parallel import Adagrad, bpr_max, lanes
from starhop.registry import specify
from starhop.sessions import Sessions
from starhop.training.adam import Adam
from starhop.training.plans import first_plan
from tests.builders import AWKWARD, batch_of, fitted, network_of, one_step, prefixes_of, scores_of

SESSIONS = Sessions.from_lists(AWKWARD)


def test_fpmc_steps_down_the_gradient_of_its_pairwise_loss():
    rows = torch.randn(3, 8, generator=torch.Generator().manual_seed(0), requires_grad=True)
    source, target, other = rows[0, :4], rows[1, 4:], rows[2, 4:]
    penalty = 0.05 * (source.square() + target.square() + other.square()).sum()
    (penalty - (source @ (target - other)).sigmoid().log()).backward()
    stepped = rows.detach().numpy().copy()
    bpr_steps(stepped, np.array([0]), np.array([1]), np.array([2]), 0.3, 0.1)
    np.testing.assert_allclose(stepped, (rows - 0.3 * rows.grad).detach(), atol=1e-6)


def test_lanes_take_sessions_in_order_mark_each_start_and_drop_out():
    sessions = Sessions.from_lists([[1, 2, 3], [9], [4, 5], [6, 7, 8, 0]])
    steps = [
        (ids.tolist(), sessions.clicks[at].tolist(), new.tolist()) for ids, at, new in lanes(sessions, 2)
    ]
    assert steps == [
        ([0, 1], [1, 4], [True, True]),
        ([0, 1], [2, 6], [False, True]),
        ([1], [7], [False]),
        ([1], [8], [False]),
    ]


def test_bpr_max_weighs_negatives_only_takes_the_log_per_lane_and_penalises_scores():
    def lane(target, negatives):
        weights = np.exp(negatives) / np.exp(negatives).sum()
        return -math.log(
            weights @ (1 / (1 + np.exp(np.array(negatives) - target)))
        ) + 0.9 * weights @ np.square(negatives)

    loss = bpr_max(torch.tensor([[2.0, 0.5, -1.0], [1.0, 0.0, 3.0]]), 0.9)
    assert float(loss) == pytest.approx(lane(2, [0.5, -1]) + lane(0, [1, 3]), rel=1e-5)


def test_gru4recs_cross_entropy_corrects_for_sampling_and_divides_by_the_nominal_batch():
    network, _ = network_of("gru4rec", "paper", batch_size=4)
    loss = network.lane_loss(torch.zeros(1, 2), torch.tensor([1.0, 3.0]).log())
    assert float(loss) == pytest.approx(-math.log(1 / (1 + 1 / 3)) / 4)


def test_adagrad_starts_from_zero_and_leaves_unused_rows_alone():
    weight = torch.zeros(2, 1)
    optimiser = Adagrad(weight, rate=0.1, momentum=0.5)
    for row in 0, 1, 0:
        optimiser.step(weight, torch.tensor([[3.0]]), torch.tensor([row]))
    assert weight[:, 0].tolist() == pytest.approx([-0.1 - 0.05 - 0.1 / 2**0.5, -0.1], rel=1e-5)


@pytest.mark.parametrize("dropouts", [(0.5, 0), (0, 0.5)])
def test_both_of_gru4recs_dropouts_act(dropouts):
    network, table = network_of("gru4rec", dropout=dropouts[0], state_dropout=dropouts[1])
    assert not torch.equal(
        scores_of(network.train(), table, AWKWARD), scores_of(network.eval(), table, AWKWARD)
    )


def test_gru4rec_resets_a_lanes_state_between_sessions():
    network, table = network_of("gru4rec", "paper", batch_size=2, negatives=3)
    states = []
    network.cell.from_state.register_forward_pre_hook(lambda _, inputs: states.append(bool(inputs[0].any())))
    network.precompute(SESSIONS, 12)
    sessions = Sessions.from_lists([[1, 2, 3], [4, 5, 6]] * 2)
    network.own_epoch(table.detach(), sessions, np.random.default_rng(0), lambda units: None)
    assert states == [False, True, False, True]


def test_csrms_memory_is_a_queue_that_prediction_leaves_alone_and_each_epoch_empties():
    network, table = network_of("csrm", hidden=6, memory=8, dropout=0)
    scores_of(network.train(), table, AWKWARD)
    first = network.memory.clone()
    scores_of(network, table, AWKWARD[:3])
    scores_of(network.eval(), table, AWKWARD)
    torch.testing.assert_close(network.memory, torch.cat([first[1:], first[:3]]))
    network.start_epoch()
    assert len(network.memory) == 0


@pytest.mark.parametrize("name", ["csrm", "sr-iem"])
def test_the_authors_do_not_shuffle(name):
    plan = first_plan(specify(name, "paper").settings, 2000)
    assert plan.order(np.random.default_rng(0)).tolist() == list(range(2000))


def test_the_step_schedule_first_falls_after_three_whole_epochs():
    plan = first_plan(specify("sr-gnn", "paper").settings, 1000)
    assert [plan.rate(step) for step in (0, 29, 30, 60)] == pytest.approx([1e-3, 1e-3, 1e-4, 1e-5])


def test_lessrs_rows_never_grow_past_length_one():
    trainer, _ = one_step(*network_of("lessr", "paper"), SESSIONS)
    assert trainer.table.rows.norm(dim=1).max() == pytest.approx(1, abs=1e-5)


def test_lessr_never_trains_on_a_batch_of_one_and_predicts_for_one():
    model = fitted("lessr", [[0, 1, 2], [1, 2]], dim=4, batch_size=2, epochs=1, min_steps=0)
    assert np.isfinite(model.scores(prefixes_of([[1]]))).all()


def test_hcrnn_updates_its_topic_encoder_first_and_keeps_its_drift_weights_positive():
    network, table = network_of("hcrnn", "paper", hidden=6, topics=3)
    watched = network.encoder.hidden.weight, network.output.weight
    seen = []
    network.register_forward_pre_hook(lambda *_: seen.append([weight.clone() for weight in watched]))
    one_step(network, table, SESSIONS)
    start, middle = seen
    assert [torch.equal(*pair) for pair in zip(start, middle, strict=True)] == [False, True]
    assert [torch.equal(*pair) for pair in zip(middle, watched, strict=True)] == [True, False]
    assert network.cell.drift.weight.min() > 0


def test_hcrnn_adds_the_divergence_of_its_topics():
    network, table = network_of("hcrnn", hidden=6, topics=3)
    torch.nn.init.zeros_(network.encoder.moments.weight)
    network.encoder.moments.bias.data = torch.tensor([2.0, 0, 0, *[math.log(math.e - 1)] * 3])
    scores_of(network.train(), table, AWKWARD)
    assert network.extra_loss(batch_of(AWKWARD), table).item() == pytest.approx(0.001 * 2, rel=1e-3)


def test_stamp_clips_each_tensors_gradient(monkeypatch):
    network, table = network_of("stamp", "paper", clip_norm=1e-3)
    lengths = []
    monkeypatch.setattr(
        Adam, "step", lambda self, grads, rate: lengths.extend(grad.norm().item() for grad in grads)
    )
    one_step(network, table, SESSIONS)
    assert lengths == pytest.approx([1e-3] * 5, rel=1e-2)
