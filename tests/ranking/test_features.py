from dataclasses import replace

import numpy as np
import pytest
import torch

from starhop.inference.scored import DenseScores
from starhop.ranking.boosting import cautious_weight, softmax_loss
from starhop.ranking.columns import COLUMN
from starhop.ranking.evidence import ITEM_FEATURES, Evidence
from starhop.ranking.features import CandidateSettings, find_candidates
from starhop.ranking.ranker import RankingExamples
from starhop.sessions import DAY, Sessions
from tests.builders import prefixes_of

HISTORY = Sessions.from_lists([[0, 1, 2], [3, 0, 1], [0, 2, 0, 1, 1], [4, 5], [6]])
NETWORK = np.array([9, 1, 2, 3, 8, 7, 6], np.float32)


def candidates(sessions):
    prefixes = prefixes_of(sessions)
    scored = DenseScores(prefixes, np.tile(NETWORK, (len(sessions), 1)))
    return find_candidates(
        Evidence.of(HISTORY, 7), prefixes, scored, CandidateSettings(from_network=2, from_neighbours=2)
    )


def test_candidates_are_the_networks_best_outside_the_session_then_the_neighbours_then_its_own():
    found = candidates([[0, 4, 0]])
    assert found.items[found.present].tolist() == [5, 6, 1, 0, 4]
    assert found.items[found.own].tolist() == [0, 4]


def test_features_worked_out_by_hand():
    found = candidates([[0, 4, 0]])
    expected = {
        1: {
            "next_0": 3 / 6,
            "after_0": 3 / 6,
            "together_0": 3 / 6,
            "together_1": 0,
            "sessions_0": 3,
            "neighbours": 3,
        },
        5: {
            "next_1": 1 / 4,
            "sessions_1": 1,
            "sessions_2": 0,
            "network_rank": 0,
            "network_gap": 0,
            "clicks": 1,
        },
        6: {"votes": 0, "network_rank": 1, "network_gap": -1, "network_score": 6, "length": 3, "distinct": 2},
        0: {
            "own_clicks": 2,
            "own_age": 1,
            "own_first": 1,
            "after_0": 0.5 / 6,
            "network_gap": 2,
            "last_clicks": 2,
        },
        4: {"own_clicks": 1, "own_age": 2, "own_first": 0},
    }
    for item, values in expected.items():
        row = found.features[0, found.items[0].tolist().index(item)]
        assert {name: row[COLUMN[name]] for name in values} == pytest.approx(values)


def test_features_do_not_depend_on_the_batch():
    sessions = [[0, 4, 0], [6], [1, 2, 3], [0, 4, 0]]
    together = candidates(sessions)
    for row, clicks in enumerate(sessions):
        assert np.array_equal(candidates([clicks]).features[0], together.features[row])


def test_ages_follow_times_where_there_are_any_and_the_order_otherwise():
    timed = Evidence.of(replace(HISTORY, times=np.array([0, 0, 0, 70, 700])[HISTORY.owners] * DAY), 7)
    assert -np.log2(timed.session_freshness) == pytest.approx([100, 100, 100, 90, 0], abs=0.5)
    assert -np.log2(Evidence.of(HISTORY, 7).session_freshness) == pytest.approx([10, 7.5, 5, 2.5, 0])
    assert timed.item_features[:, ITEM_FEATURES.index("trend")].argmax() == 6


def test_the_rankers_loss_agrees_with_autograd():
    scores = torch.tensor([1.0, -2, 0.5, 30, 31], dtype=torch.float64, requires_grad=True)

    def loss(scores):
        return -scores[:3].log_softmax(0)[2] - scores[3:].log_softmax(0)[0]

    value, slopes, curves = softmax_loss(scores.detach().numpy(), np.array([0, 3, 5]), np.array([2, 0]))
    assert value == pytest.approx(loss(scores).item())
    assert slopes == pytest.approx(torch.autograd.grad(loss(scores), scores)[0].numpy(), rel=1e-5)
    assert curves == pytest.approx(
        torch.autograd.functional.hessian(loss, scores).diagonal().numpy(), rel=1e-5
    )


@pytest.mark.parametrize(("correction", "weight"), [(0.01, 0.7), (0.3, 0.9), (2, 0.95), (-2, 0.7)])
def test_a_correction_is_scaled_down_only_as_far_as_that_is_cheap(correction, weight):
    questions = RankingExamples(np.zeros((2, len(COLUMN)), np.float32), np.array([0, 2]), np.array([0]))
    assert cautious_weight(questions, np.zeros(2), np.array([correction, 0.0]), caution=0.0135) == weight
