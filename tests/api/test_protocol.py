"""The rules that keep a score honest, through the Python API."""

from dataclasses import replace

import numpy as np
import pytest

import starhop
from starhop.errors import LogError, SettingsError
from starhop.history.split import split_newest
from starhop.sessions import DAY, Sessions
from starhop.testing.logs import RING, log_of, ring_sessions


def train(log, **options):
    return starhop.train(log, "sequential-rules", **options)


def with_times(log, times):
    return replace(log, sessions=replace(log.sessions, times=times))


@pytest.mark.parametrize(("holdout", "held"), [("10%", 60), ("2.5 %", 15), ("1d", 24), ("12h", 12)])
def test_a_holdout_is_exactly_what_evaluate_scores(ring_log, holdout, held):
    model = train(ring_log, holdout=holdout)
    result = starhop.evaluate(model, ring_log)
    assert (model.facts.trained.sessions, result["sessions"]) == (600 - held, held)
    assert result["examples"] == sum(len(session) - 1 for session in ring_sessions()[-held:])
    assert model.facts.cutoff == ring_log.sessions.times[ring_log.sessions.offsets[600 - held]]


def test_training_clicks_past_the_cutoff_are_dropped_counted_and_unknown():
    log = log_of([["7", "0", "late"], *ring_sessions(99)])
    times = log.sessions.times.copy()
    times[2] += 99 * DAY
    model = train(with_times(log, times), holdout="10%")
    assert model.facts.trained.dropped == {"after the cut-off": 1}
    assert model.recommend(["late"]).unknown == ["late"]


@pytest.mark.parametrize("timed", [True, False])
def test_sessions_that_were_learned_are_never_scored(timed):
    sessions = ring_sessions(100)
    model = train(log_of(sessions[:80], timed))
    with pytest.raises(LogError, match="--holdout"):
        starhop.evaluate(model, log_of(sessions[:80], timed))
    assert starhop.evaluate(model, log_of(sessions, timed))["sessions"] == 20
    assert starhop.evaluate(model, log_of(sessions, not timed))["sessions"] == 20


def test_sessions_that_tie_with_the_cutoff_are_told_apart_by_id(ring_log):
    log = with_times(ring_log, ring_log.sessions.owners // 100 * DAY)
    model = train(log, holdout="10%")
    assert (model.facts.trained.sessions, starhop.evaluate(model, log)["sessions"]) == (540, 60)


def test_a_later_log_may_use_the_same_session_ids_again(ring_log):
    later = with_times(ring_log, ring_log.sessions.times + 99 * DAY)
    assert starhop.evaluate(train(ring_log), later)["sessions"] == 600


def test_an_unseen_target_is_a_miss_and_stays_in_the_count():
    log = log_of([*ring_sessions(98), [RING[0], RING[1]], [RING[0], "brand new"]])
    result = starhop.evaluate(train(log, holdout="2%"), log)
    assert (result["examples"], result["unseen_targets"], result["recall@20"]) == (2, 1, 50)


def test_the_minimum_count_looks_at_training_clicks_alone():
    log = log_of([["rare", "7"], *ring_sessions(539), *[["rare", "rare"]] * 60])
    assert train(log, holdout="10%").recommend(["rare"]).unknown == []
    model = train(log, holdout="10%", min_count=2)
    assert (model.recommend(["rare"]).unknown, model.facts.trained.dropped) == (
        ["rare"],
        {"item below --min-count": 1},
    )


def test_validation_is_in_the_view_trained_for_and_beside_two_baselines():
    log = log_of([[*session, session[0]] for session in ring_sessions()])
    served, papers = train(log).facts, train(log, repeats=True).facts
    assert (served.view, papers.view) == ("new_items", "papers")
    assert served.validation.figures["examples"] < 0.8 * papers.validation.figures["examples"]
    assert (
        served.validation.baselines["v-sknn"]["mrr@20"] > 5 * served.validation.baselines["s-pop"]["mrr@20"]
    )


def test_validation_takes_at_most_ten_thousand_examples():
    log = log_of([[str(n % 7), str(n % 11 + 7), "a", "b", "c", "d"] for n in range(21_000)], timed=False)
    assert train(log).facts.validation.figures["examples"] == 10_000


def test_the_validation_cut_is_in_time_unless_that_leaves_too_little():
    plain = Sessions.from_lists([[0, 1, 2]] * 4)
    split = split_newest(replace(plain, times=np.array([0, 1, 2, 3, 4, 5, 6, 7, 20, 8, 9, 10])), 2)
    assert (np.flatnonzero(split.fresh).tolist(), split.by_time) == ([8, 9, 10, 11], True)
    assert (split.newest.sessions.tolist(), split.newest.targets.tolist()) == ([3, 3], [1, 2])
    split = split_newest(replace(plain, times=np.array([0, 10, 20, 1, 11, 21, 2, 12, 22, 3, 13, 23])), 2)
    assert (len(split.older.clicks), split.by_time) == (9, False)


def test_items_of_validation_sessions_alone_are_misses_when_all_sessions_overlap():
    log = log_of([[f"{session}-{click}" for click in range(6)] for session in range(20)])
    owners = log.sessions.owners
    facts = starhop.train(with_times(log, np.arange(120) % 6 * DAY + owners), "sgnn-hn", threads=1).facts
    assert "order of sessions" in facts.notes[0]
    assert (facts.validation.figures["examples"], facts.validation.figures["recall@20"]) == (10, 0)


def test_the_smallest_log_that_is_accepted_trains_even_if_it_ends_in_single_clicks():
    model = starhop.train(log_of([["a", "b"]] * 10 + [["c"]] * 5), threads=1)
    assert model.recommend(["a"]).items[0].id == "b"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"holdout": "99%"}, r"too small to split[\s\S]*--holdout 99%: 6"),
        ({"holdout": "999d"}, "too small to split"),
        ({"min_count": 999}, r"too small to split[\s\S]*--min-count 999: 0"),
        *(({"holdout": text}, "Cannot read --holdout") for text in ("7", "0%", "100%", "-1d", "soon", 0.1)),
    ],
)
def test_a_split_that_cannot_be_made_names_the_cause(ring_log, options, words):
    with pytest.raises(LogError, match=words):
        train(ring_log, **options)


def test_a_span_needs_times():
    with pytest.raises(LogError, match="needs times"):
        train(log_of(ring_sessions(), timed=False), holdout="7d")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"model": "sgnn_hn"}, "Did you mean sgnn-hn"),
        ({"recipe": "slow"}, "no recipe 'slow'"),
        ({"settings": {"layer": 2}}, "no setting 'layer'. Did you mean layers"),
        ({"settings": {"dim": "wide"}}, "dim='wide'"),
        ({"settings": {"dropout": 1}}, "dropout=1.*less than 1"),
        ({"settings": {"scale": "inf"}}, "finite"),
        ({"settings": {"join": "sum"}}, "'highway'"),
        ({"seed": -1}, "seed"),
        ({"threads": 0}, "threads"),
        ({"device": "tpu"}, "no device 'tpu'"),
    ],
)
def test_a_bad_choice_names_itself(ring_log, options, words):
    with pytest.raises(SettingsError, match=words):
        starhop.train(ring_log, **{"model": "sgnn-hn", **options})


@pytest.mark.parametrize(
    "arguments",
    [{"clicks": "007"}, {"clicks": [7.0]}, {"clicks": [], "k": 0}, {"clicks": [], "exclude": "7"}],
)
def test_recommend_refuses_what_it_could_only_misread(ring_model, arguments):
    with pytest.raises(SettingsError):
        ring_model.recommend(**arguments)


@pytest.mark.parametrize("progress", [False, True])
def test_read_log_takes_progress_as_the_other_calls_do(shop_file, shop, progress):
    assert starhop.read_log(shop_file, progress=progress).items.ids == shop.items.ids
