"""The counting models against their definitions, written out with plain loops."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import starhop
from starhop.errors import TrainingError
from starhop.inference.lists import Rules
from starhop.models.kernels.neighbours import best_places
from starhop.sessions import DAY, Sessions
from starhop.support import memory
from tests.builders import AWKWARD, dense_scores, fitted, prefixes_of

ITEMS = 12
_rng = np.random.default_rng(0)
HISTORY = [_rng.integers(ITEMS, size=_rng.integers(1, 14)).tolist() for _ in range(60)]
SUPPORT = Counter(item for session in HISTORY for item in session)
_plain = Sessions.from_lists(HISTORY)
TIMED = replace(_plain, times=_plain.owners * DAY)
GAPS = {
    "div": lambda gap: 1 / gap,
    "quadratic": lambda gap: 1 / gap**2,
    "log": lambda gap: 1 / math.log10(gap + 1.7),
    "linear": lambda gap: max(1 - 0.1 * gap, 0),
    "same": lambda gap: 1,
}


def latest_positions(clicks):
    return {item: position for position, item in enumerate(clicks, 1)}


def nearest(clicks, similarity, sample, neighbours):
    sharing = [number for number, session in enumerate(HISTORY) if set(session) & set(clicks)][::-1][:sample]
    return sorted(sharing, key=lambda number: -round(similarity(number), 9))[:neighbours]


def test_s_pop_orders_by_session_clicks_then_by_support_however_large():
    model = fitted("s-pop", [[0] * 70_000 + [1] * 70_001 + [2, 3, 3, 4]])
    assert model.top(prefixes_of([[4, 2, 3, 4]]), Rules(5, repeats=True)).items.tolist() == [[4, 3, 2, 1, 0]]
    assert model.top(prefixes_of([[4, 2]]), Rules(4)).items.tolist() == [[1, 0, 3, -1]]


@pytest.mark.parametrize("clicks", AWKWARD)
@pytest.mark.parametrize(
    ("position", "gap"), [("quadratic", "linear"), ("log", "quadratic"), ("same", "log"), ("div", "div")]
)
def test_v_sknn(clicks, position, gap):
    n, positions = len(clicks), latest_positions(clicks)
    weigh = {"div": lambda p: p / n, "quadratic": lambda p: (p / n) ** 2, "log": lambda p: GAPS["log"](n - p)}

    def similarity(number):
        shared = set(HISTORY[number]) & set(clicks)
        return sum(weigh.get(position, lambda p: 1)(positions[item]) for item in shared) / len(positions)

    expected = np.zeros(ITEMS)
    for number in nearest(clicks, similarity, 25, 7):
        steps = n + 1 - max(positions.get(item, 0) for item in HISTORY[number])
        for item in set(HISTORY[number]):
            expected[item] += similarity(number) * GAPS[gap](steps) * (1 + 2 * math.log(60 / SUPPORT[item]))
    model = fitted("v-sknn", HISTORY, position=position, gap=gap, sample=25, neighbours=7, idf=2)
    np.testing.assert_allclose(dense_scores(model, clicks), expected, atol=1e-9)


@pytest.mark.parametrize("clicks", AWKWARD)
@pytest.mark.parametrize("anchor", ["prefix", "neighbour"])
def test_stan(clicks, anchor):
    positions = latest_positions(clicks)
    weights = {item: math.exp((position - len(clicks)) / 2) for item, position in positions.items()}

    def similarity(number):
        items = set(HISTORY[number])
        norms = math.hypot(*weights.values()) * math.sqrt(len(items))
        return sum(weights.get(item, 0) for item in items) / norms * math.exp((number - 59) / 30)

    expected = np.zeros(ITEMS)
    for number in nearest(clicks, similarity, 25, 7):
        theirs = latest_positions(HISTORY[number])
        middle = theirs[max(set(theirs) & set(clicks), key=(positions if anchor == "prefix" else theirs).get)]
        for item, position in theirs.items():
            expected[item] += similarity(number) * math.exp(-abs(position - middle) / 3)
    settings = {
        "sample": 25,
        "neighbours": 7,
        "position_decay": 2,
        "days": 30,
        "distance_decay": 3,
        "anchor": anchor,
    }
    np.testing.assert_allclose(dense_scores(fitted("stan", TIMED, **settings), clicks), expected)


@pytest.mark.parametrize("name", ["stan", "v-sknn"])
def test_neighbours_are_found_from_the_newest_clicks_alone(name):
    model, clicks = fitted(name, TIMED, max_clicks=4), AWKWARD[-1]
    assert np.array_equal(dense_scores(model, clicks), dense_scores(model, clicks[-4:]))
    assert not np.allclose(dense_scores(model, clicks), dense_scores(model, clicks[-3:]))


@pytest.mark.parametrize("name", ["stan", "slist"])
def test_a_model_that_wants_times_says_when_there_are_none(name):
    assert "no times" in fitted(name, HISTORY).notes[0]
    assert not fitted(name, TIMED).notes


def test_item_knn_counts_repeats_of_the_last_click_only_and_never_scores_it():
    together = [sum(session.count(3) * (item in session) for session in HISTORY) for item in range(ITEMS)]
    expected = [
        (item != 3) * together[item] / ((SUPPORT[3] + 20) ** 0.3 * (SUPPORT[item] + 20) ** 0.7)
        for item in range(ITEMS)
    ]
    np.testing.assert_allclose(
        dense_scores(fitted("item-knn", HISTORY, alpha=0.3, shrink=20), [5, 3]), expected
    )
    kept = dense_scores(fitted("item-knn", HISTORY, alpha=0.3, shrink=20, keep=4), [3])
    np.testing.assert_allclose(np.sort(kept[kept > 0]), np.sort(expected)[-4:])


@pytest.mark.parametrize("gap", GAPS)
def test_sequential_rules_count_each_pair_of_a_session_once(gap):
    expected = np.zeros(ITEMS)
    for session in HISTORY:
        for first in (place for place, item in enumerate(session) if item == 3):
            for second in range(first + 1, min(len(session), first + 12)):
                expected[session[second]] += GAPS[gap](second - first)
    np.testing.assert_allclose(
        dense_scores(fitted("sequential-rules", HISTORY, gap=gap, steps=11), [5, 3]), expected
    )


@pytest.mark.parametrize("alpha", [0, 0.4, 1])
def test_slist_solves_its_objective(alpha):
    one_hot, inputs, targets, weights = np.eye(ITEMS), [], [], []
    for number, session in enumerate(HISTORY):
        age, held = math.exp((number - 59) / 30), one_hot[list(set(session))].sum(0)
        inputs, targets, weights = [*inputs, held / held.sum()], [*targets, held], [*weights, alpha * age]
        for place, item in enumerate(session[:-1]):
            later = sum(
                math.exp(-gap / 1.5) * one_hot[other] for gap, other in enumerate(session[place + 1 :])
            )
            inputs, targets, weights = (
                [*inputs, one_hot[item]],
                [*targets, later],
                [*weights, (1 - alpha) * age],
            )
    weighted = np.array(inputs).T * weights
    inverse = np.linalg.inv(weighted @ inputs + 2 * one_hot)
    solution = inverse @ weighted @ targets
    if alpha == 1:
        assert solution.diagonal().max() > 0.6
        solution -= inverse * np.maximum(solution.diagonal() - 0.6, 0) / inverse.diagonal()
    settings = {"penalty": 2, "days": 30, "training_decay": 1.5, "position_decay": 2, "diagonal_cap": 0.6}
    scores = fitted("slist", TIMED, alpha=alpha, **settings).scores(prefixes_of([[4, 7, 4]]))
    np.testing.assert_allclose(
        scores[0], (1 + math.exp(-1)) * solution[4] + math.exp(-0.5) * solution[7], atol=1e-5
    )


def test_slist_refuses_before_it_starts_when_memory_is_short(ring_log, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 10_000)
    monkeypatch.setattr("starhop.models.slist.Slist.fit", None)
    with pytest.raises(TrainingError, match=r"memory for 60 items.*--min-count"):
        starhop.train(ring_log, "slist")


@pytest.mark.parametrize("k", [1, 7, 49, 50, 80])
def test_best_places_prefers_earlier_places_among_equals(k):
    values = np.random.default_rng(k).integers(6, size=50).astype(float)
    assert sorted(best_places(values, k)) == sorted(np.argsort(-values, kind="stable")[:k])
