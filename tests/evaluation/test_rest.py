import numpy as np
import pytest

import starhop
from starhop.evaluation.rest import LaterItems, RestHits
from starhop.inference.lists import Lists
from starhop.sessions import Sessions
from tests.experiments.helpers import LOG, SESSIONS


@pytest.mark.parametrize("repeats", [True, False])
def test_the_scores_equal_those_worked_out_from_the_served_lists(repeats):
    model = starhop.train(LOG, "s-pop", holdout="10%", progress=False)
    result, expected = starhop.evaluate(model, LOG, 7, rest=True, progress=False), []
    for session in SESSIONS[180:]:
        for end in range(1, len(session)):
            if repeats or session[end] not in session[:end]:
                later = set(session[end:]) - set(() if repeats else session[:end])
                listed = model.recommend(session[:end], 8, repeats=repeats).items
                ranks = [
                    sum(other.score >= one.score for other in listed) for one in listed if one.id in later
                ]
                ranks = [rank for rank in ranks if rank <= 7]
                precisions = sum(sum(other <= rank for other in ranks) / rank for rank in ranks)
                expected.append([len(ranks) / len(later), len(ranks) / 7, precisions / min(len(later), 7)])
    scores = result if repeats else result["new_items"]
    found = [scores[f"rest_{name}@7"] for name in ("recall", "precision", "map")]
    assert found == pytest.approx(100 * np.mean(expected, 0))
    assert min(found) > 0


def test_a_tie_counts_at_its_worst_rank_and_an_item_counts_once():
    examples = Sessions.from_lists([[0, 1, 2, 1]]).examples()
    later = LaterItems(examples)
    lists = Lists(np.array([[1, 5, 2, 6]] * 3, np.int32), np.array([[3.0, 2, 1, 1]] * 3))
    hits = RestHits(later.hits(examples, lists, 3), later.sizes)
    assert (hits.hits.tolist(), hits.sizes.tolist()) == ([[1, 0, 0]] * 3, [2, 2, 1])
    assert hits.gains(3)["rest_map"].tolist() == [50, 50, 100]
