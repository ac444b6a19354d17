"""Metrics on cases that are worked out by hand."""

import math

import numpy as np
import pytest

from starhop.evaluation.metrics import figures
from starhop.evaluation.ranks import rank_examples
from starhop.inference.list_builder import ListBuilder
from starhop.inference.lists import top_of_scores
from starhop.inference.predictor import Predictor
from starhop.inference.sparse import Popularity
from starhop.sessions import Sessions


class Fixed(Predictor):
    def __init__(self, scores):
        self.scores = np.array(scores, np.float32)

    def top(self, prefixes, rules):
        return top_of_scores(np.tile(self.scores, (len(prefixes), 1)), prefixes, rules)


def ranking(scores, sessions, k, repeats=True):
    builder = ListBuilder(Fixed(scores), Popularity(np.arange(len(scores))))
    return rank_examples(builder, Sessions.from_lists(sessions).examples(), k, repeats)


def test_every_metric():
    # The list is 0, 1, 2. The targets rank 1, 3, 4 and nowhere, because item 9 is unknown.
    result = figures(ranking([5, 4, 3, 2, 1], [[4, 0], [4, 2], [4, 3], [4, 9]], 3), [1, 3])
    assert result == pytest.approx(
        {
            "examples": 4,
            **{"recall@1": 25, "mrr@1": 25, "ndcg@1": 25, "precision@1": 25, "coverage@1": 20},
            "recall@3": 50,
            "mrr@3": 100 * (1 + 1 / 3) / 4,
            "ndcg@3": 100 * (1 + 1 / math.log2(4)) / 4,
            "precision@3": 100 * 2 / 12,
            "coverage@3": 60,
        }
    )


def test_a_target_ranks_behind_all_that_tie_with_it():
    sessions = [[0, target] for target in range(6)]
    assert ranking([9, 5, 5, 2, 2, 2], sessions, 4).ranks.tolist() == [1, 3, 3, 0, 0, 0]


@pytest.mark.parametrize("repeats", [True, False])
def test_a_constant_scorer_gets_no_hits(repeats):
    result = figures(ranking([1] * 30, [[29, target] for target in range(29)], 20, repeats), [20])
    assert (result["examples"], result["recall@20"]) == (29, 0)


def test_new_items_drops_repeated_targets_and_takes_the_prefix_off_the_list():
    sessions = [[0, 1, 0, 2], [9, 9]]
    assert ranking([5, 4, 3, 2], sessions, 3).ranks.tolist() == [2, 1, 3, 0]
    assert ranking([5, 4, 3, 2], sessions, 3, repeats=False).ranks.tolist() == [1, 1]


def test_a_prefix_of_unknown_items_is_scored_on_the_popular_list():
    assert ranking([5, 4, 3, 2], [[9, 3], [9, 0]], 2).ranks.tolist() == [1, 0]


def test_no_examples_give_no_figures_rather_than_zeros():
    result = figures(ranking([1, 2], [[0, 0]], 1, repeats=False), [1])
    assert (result["examples"], result["recall@1"]) == (0, None)
