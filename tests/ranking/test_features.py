from dataclasses import replace

import numpy as np
import pytest

from starhop.inference.scored import DenseScores
from starhop.ranking.columns import COLUMN
from starhop.ranking.evidence import ITEM_FEATURES, Evidence
from starhop.ranking.features import CandidateSettings, find_candidates
from starhop.sessions import DAY, Sessions
from tests.builders import dense_weights, prefixes_of

HISTORY = Sessions.from_lists([[0, 1, 2], [3, 0, 1], [0, 2, 0, 1, 1], [4, 5], [6]])
NETWORK = np.array([9, 1, 2, 3, 8, 7, 6], np.float32)


def candidates(sessions, from_graph=0):
    prefixes = prefixes_of(sessions)
    scored = DenseScores(prefixes, np.tile(NETWORK, (len(sessions), 1)))
    return find_candidates(
        Evidence.of(HISTORY, 7),
        prefixes,
        scored,
        CandidateSettings(from_network=2, from_neighbours=2, from_graph=from_graph),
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


def test_the_graph_proposes_what_is_two_hops_away_and_no_similar_session_holds():
    assert 3 not in candidates([[2]]).items
    assert 3 in candidates([[2]], from_graph=3).items


def test_hops_and_cosines_equal_dense_matrix_products():
    evidence, found = Evidence.of(HISTORY, 7), candidates([[3, 4, 2]], from_graph=7)
    items, features = found.items[found.present], found.features[found.present]
    affinity, transition = dense_weights(evidence.graph)
    session, proposed = np.zeros((2, 7))
    session[[2, 4, 3]] = np.array([1, 0.7, 0.49]) / 2.19
    proposed[[0, 5]] = np.exp([9, 7]) / np.exp([9, 7]).sum()
    cosines = (evidence.codes / 127) @ (evidence.codes / 127).T
    expected = {
        "affinity_1": session @ affinity,
        "affinity_2_last": (affinity @ affinity)[2],
        "transition_1_last": transition[2],
        "transition_2": session @ transition @ transition,
        "transition_proposed": proposed @ transition,
        "affinity_highest": affinity[[2, 3, 4]].max(0),
        "linked_share": (affinity[[2, 3, 4]] > 0).mean(0),
        "cosine_last": cosines[2],
        "cosine_recent": session @ (cosines * (1 - np.eye(7))),
        "cosine_proposed": proposed @ cosines,
    }
    assert sorted(items) == [0, 1, 2, 3, 4, 5]
    for name, values in expected.items():
        assert features[:, COLUMN[name]] == pytest.approx(values[items], abs=1e-5), name
