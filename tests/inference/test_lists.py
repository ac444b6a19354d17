import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from starhop.inference.list_builder import recent_clicks
from starhop.inference.lists import Rules, top_of_scores
from starhop.inference.sparse import Popularity, SparseScores
from starhop.sessions import DAY, Sessions
from tests.builders import prefixes_of

cases = given(st.integers(0, 10**6), st.integers(1, 200), st.integers(1, 210), st.booleans())
quick = settings(derandomize=True, deadline=None, max_examples=60, database=None)


def draw(seed, size, k, repeats):
    rng = np.random.default_rng(seed)
    own, blocked = rng.integers(size, size=3).tolist(), rng.random(size) < 0.3
    allowed = [item for item in range(size) if not blocked[item] and (repeats or item not in own)]
    return (
        rng.integers(-2, 5, size),
        rng.integers(4, size=size),
        prefixes_of([own]),
        Rules(k, repeats, blocked),
        allowed,
    )


def padded(items, k):
    return [(items + [-1] * k)[:k]]


@quick
@cases
def test_dense_lists_equal_a_stable_sort_of_the_allowed_items(seed, size, k, repeats):
    scores, _, prefixes, rules, allowed = draw(seed, size, k, repeats)
    lists = top_of_scores(scores[None].astype(np.float32), prefixes, rules)
    assert lists.items.tolist() == padded(sorted(allowed, key=lambda item: -scores[item]), k)


@quick
@cases
def test_sparse_lists_break_ties_and_fill_up_by_popularity(seed, size, k, repeats):
    scores, clicks, prefixes, rules, allowed = draw(seed, size, k, repeats)
    sparse = SparseScores(np.array([0, size]), np.arange(size, dtype=np.int32), scores.astype(float))
    lists = Popularity(clicks).complete(sparse, prefixes, rules)
    assert lists.items.tolist() == padded(
        sorted(allowed, key=lambda item: (-max(scores[item], 0), -clicks[item])), k
    )
    assert (np.diff(lists.scores[0, : len(allowed)]) < 0).all()


def test_what_is_popular_lately_beats_what_was_popular_once():
    assert recent_clicks(Sessions.from_lists([[0]] * 80 + [[1]] * 20)).argmax() == 1
    sessions = Sessions.from_lists([[0]] * 97 + [[1]] * 3)
    assert recent_clicks(sessions).argmax() == 0
    assert (
        recent_clicks(
            Sessions(sessions.clicks, sessions.offsets, sessions.clicks * np.int64(90 * DAY))
        ).argmax()
        == 1
    )
