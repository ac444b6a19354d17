from dataclasses import replace

import numpy as np
import pytest
from fastapi.testclient import TestClient

import starhop
from starhop.api.evaluate import live_replay
from starhop.api.model import runtime_of
from starhop.inference.lists import Rules
from starhop.items import ItemIndex
from starhop.logs.contexts import context_code, context_codes
from starhop.logs.log import Log
from starhop.logs.rows import Labels
from starhop.serving.app import create_app
from starhop.sessions import SECOND, Sessions
from tests.live.helpers import events_of

MINUTE = 60 * SECOND


def news_log(count=5000, resolution=1):
    """Simulated: a new story every half hour for four days, and one of two regions prefers the odd ones."""
    rng = np.random.default_rng(0)
    starts, regions = np.sort(rng.integers(4 * 24 * 60 * MINUTE, size=count)), rng.integers(2, size=count)
    stories = [
        start // (30 * MINUTE) // 2 * 2
        + 40
        - 2 * rng.choice(15, 3, replace=False)
        + (region ^ (rng.random(3) < 0.05))
        for start, region in zip(starts, regions, strict=True)
    ]
    plain = Sessions.from_lists(stories)
    times = 1_700_000_000 * SECOND + starts[plain.owners] + np.tile([0, 1, 3], count) * MINUTE
    sessions = replace(
        plain,
        times=times // resolution * resolution,
        contexts=context_codes([Labels(regions[plain.owners], ["north", "south"])]),
    )
    ids = np.array([f"s{at}" for at in range(count)], object)
    return Log(
        sessions,
        ItemIndex(map(str, range(plain.clicks.max() + 1))),
        ids,
        len(times),
        reading={"context": ["region"]},
    )


@pytest.fixture(scope="module")
def news():
    return news_log()


@pytest.fixture(scope="module")
def model(news):
    return starhop.train(news, "v-sknn", holdout="1d", threads=1)


def replayed_lists(model, log, rules):
    """By the position of each target."""
    runtime = runtime_of(model)
    replay, stage = live_replay(runtime, log)
    names = [*runtime.items.ids_of(range(len(runtime.items))), *runtime.rows_of(log.items.ids)[1]]
    ((lists,),) = replay.lister(lambda _: stage)([slice(0, None)], [rules])
    return {
        end: [names[row] for row in rows]
        for end, rows in zip(replay.examples.ends.tolist(), lists.items, strict=True)
    }


def test_training_prints_what_the_next_day_gives_frozen_and_live(news, model):
    validation = model.facts.validation
    frozen, live = (
        starhop.evaluate(model, news, live=live)["new_items"]["recall@20"] for live in (False, True)
    )
    assert (frozen < 50, live > 85, validation.needs_live) == (True, True, True)
    assert validation.live["recall@20"] == pytest.approx(live, abs=6)
    assert validation.figures["recall@20"] == pytest.approx(frozen, abs=15)
    assert validation.live["recall@20"] > validation.live_baselines["live-popularity"]["recall@20"] > frozen
    assert validation.hours == pytest.approx(24, abs=1)


def test_a_context_orders_the_list_of_a_visitor_with_no_click(news, model):
    live = starhop.live(model)
    regions = {
        int(code): name
        for name in ("north", "south")
        for code in [context_code(["region"], {"region": name})]
    }
    codes = dict(zip(news.session_ids, news.sessions.contexts[::3].tolist(), strict=True))
    live.record(
        event | {"context": {"Region": regions[codes[event["session"]]]}}
        for event in events_of(news, model.facts.cutoff)
    )
    for parity, name in enumerate(["north", "south"]):
        result = live.recommend([], 5, context={"region": name})
        assert (result.fallback, [int(item.id) % 2 for item in result.items]) == (True, [parity] * 5)


@pytest.mark.parametrize("resolution", [1, 2 * MINUTE], ids=["distinct times", "ties"])
def test_no_click_at_or_after_a_targets_time_reaches_its_list(model, resolution):
    log, rng = news_log(resolution=resolution), np.random.default_rng(1)
    sessions, before = log.sessions, replayed_lists(model, log, Rules(20))
    for target in rng.choice(list(before), 6):
        moment, clicks = sessions.times[target], sessions.clicks.copy()
        changed = sessions.times >= moment
        changed[target // 3 * 3 : target] = False  # The prefix is the question.
        clicks[changed] = rng.integers(len(log.items), size=changed.sum())
        after = replayed_lists(model, replace(log, sessions=replace(sessions, clicks=clicks)), Rules(20))
        assert after[target] == before[target]
        assert after != before or changed.sum() < 5


@pytest.mark.parametrize("repeats", [False, True])
def test_a_replay_over_http_gives_the_lists_of_evaluate(shop, shop_folder, tmp_path, repeats):
    ids = [*shop.items.ids, "launched"]
    model = starhop.load(shop_folder)
    best_sellers = np.argsort(-shop.sessions.counts(0))[:8]
    launched = (shop.sessions.times > model.facts.cutoff) & np.isin(shop.sessions.clicks, best_sellers)
    log = replace(
        shop,
        items=ItemIndex(ids),
        sessions=replace(
            shop.sessions, clicks=np.where(launched, np.int32(len(ids) - 1), shop.sessions.clicks)
        ),
    )
    expected = replayed_lists(model, log, Rules(20, repeats))
    places = {name: int(start) for name, start in zip(log.session_ids, log.sessions.offsets, strict=False)}
    client, compared = TestClient(create_app(shop_folder, journal=str(tmp_path / "journal.db"))), []
    for event in events_of(log, model.facts.cutoff)[:300]:
        assert client.post("/events", json={"events": [event]}).json() == {"accepted": 1, "duplicates": 0}
        places[event["session"]] += 1
        if (target := places[event["session"]]) in expected and log.sessions.times[
            target - 1
        ] >= model.facts.cutoff:
            answer = client.post(
                "/recommend", json={"session": event["session"], "k": 20, "repeats": repeats}
            ).json()
            assert [item["id"] for item in answer["items"]] == expected[target]
            compared += expected[target]
    assert (len(compared) > 200 * 20, "launched" in compared) == (True, True)


def test_a_daily_update_of_a_news_model_is_judged_live(news, model):
    updated = starhop.update(model, news, threads=1)
    assert updated.report.unknown_percent > 50
    assert updated.report.before_live["recall@20"] > 85
    with pytest.raises(starhop.StarhopError, match="id format"):
        starhop.update(model, replace(news, items=ItemIndex(f"#{item}" for item in news.items.ids)))


def test_data_without_times_cannot_be_replayed(ring_model, ring_log):
    untimed = replace(ring_log, sessions=replace(ring_log.sessions, times=None))
    with pytest.raises(starhop.StarhopError, match="no times"):
        starhop.evaluate(ring_model, untimed, live=True)
    assert starhop.train(untimed, "s-pop").facts.validation.live is None
