import json
import shutil
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import starhop
from starhop.errors import SettingsError
from starhop.serving.app import create_app
from tests.builders import all_ids, ids
from tests.live.helpers import events_of, visits

TENT, MAT, NEW = "Rustic Tent", "Rustic Camping Mat", "Solar Lantern"


@pytest.fixture
def folder(full_folder, tmp_path):
    return shutil.copytree(full_folder, tmp_path / "model")


@pytest.fixture
def journal(tmp_path):
    return tmp_path / "journal.db"


def steps(live, item=NEW):
    """How many sessions the live counts hold with this item straight after the tent."""
    (listed,) = live.recommend([TENT], only=[item], explain=True).items
    return next(reason.text for reason in listed.reasons if reason.kind == "live")


@pytest.mark.parametrize("source", ["default", "tests/store/format-1/model", "s-pop"])
def test_a_new_item_is_listed_from_its_first_clicks_and_says_something_as_a_click(shop, shop_folder, source):
    model = (
        starhop.train(shop, source)
        if source == "s-pop"
        else starhop.load(shop_folder if source == "default" else source)
    )
    live = starhop.live(model)
    assert live.recommend([TENT]) == model.recommend([TENT])
    live.record(visits([TENT, NEW, "Slim Desk"], 12, time=datetime.now(UTC)))
    assert NEW in ids(live.recommend([TENT], 5))
    result = live.recommend(["never seen", NEW], 3)
    assert ("Slim Desk" in ids(result), result.unknown, result.fallback) == (True, ["never seen"], False)
    assert NEW not in ids(live.recommend([TENT], exclude=[NEW])) + ids(live.recommend([TENT, NEW]))
    assert NEW not in ids(model.recommend([TENT], 1000))


def test_one_session_cannot_buy_a_place(shop_folder):
    live = starhop.live(shop_folder)
    live.record(visits([TENT, NEW] * 300, 1))
    assert NEW not in ids(live.recommend([TENT])) + ids(live.recommend([]))


@pytest.mark.parametrize("repeats", [False, True])
def test_a_long_list_holds_each_allowed_item_once_and_starts_with_the_short_one(shop_folder, repeats):
    live = starhop.live(shop_folder)
    live.record(visits([TENT, NEW], 3))
    result = live.recommend([MAT, TENT], 10**6, repeats=repeats)
    everything = {*all_ids(live.model), NEW} - (set() if repeats else {MAT, TENT})
    assert sorted(ids(result)) == sorted(everything)
    assert [item.score for item in result.items] == sorted(
        (item.score for item in result.items), reverse=True
    )
    assert ids(live.recommend([MAT, TENT], 30, repeats=repeats)) == ids(result)[:30]


def test_a_session_stands_for_its_clicks_and_their_types(full_folder):
    live = starhop.live(full_folder)
    sent = [
        {"session": 7, "item": f" {MAT}", "id": "a", "user": "", "context": {"mobile": True}},
        {"session": "7", "item": TENT, "event": "add_to_cart"},
    ]
    assert [vars(live.record(one)) for one in (sent, sent[:1])] == [
        {"accepted": 2, "duplicates": 0},
        {"accepted": 0, "duplicates": 1},
    ]
    assert live.recommend(session=7) == live.recommend([MAT, TENT], events=["view", "cart"])
    assert live.recommend(session=7) != live.recommend([MAT, TENT])
    assert live.recommend(session="unheard of").fallback


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ({"item": " "}, "events.1.item"),
        ({"session": "x" * 3000}, "events.1.session"),
        ({"item": True}, "events.1.item"),
        ({"item": "\ud800"}, "events.1"),
        ({"time": "yesterday"}, "events.1.time"),
        ({"time": 1_700_000_000}, "events.1.time"),
        ({"time": "1901-01-01"}, "events.1.time"),
        ({"event": "remove_from_cart"}, "events.1.event"),
        ({"sku": "x"}, "events.1.sku"),
        ({"context": {"region": ["north"]}}, "events.1.context.region"),
    ],
)
def test_a_bad_event_is_named_and_nothing_of_its_batch_is_stored(shop_folder, journal, bad, words):
    events = [{"session": "s", "item": TENT}, {"session": "s", "item": MAT} | bad]
    client = TestClient(create_app(shop_folder, journal=str(journal)))
    answer = client.post(
        "/events", content=json.dumps({"events": events}), headers={"Content-Type": "application/json"}
    )
    assert (answer.status_code, words in answer.json()["detail"]) == (422, True)
    with starhop.live(shop_folder, journal) as live, pytest.raises(SettingsError, match=words):
        live.record(events)
    assert starhop.status(shop_folder, journal).event_age is None


@pytest.mark.parametrize("time", ["20260501T10", "2026-05-01 12:00+02:00", datetime(2026, 5, 1, 10)])
def test_a_time_is_iso_8601_and_in_utc_unless_it_says(ring_model, journal, time):
    with starhop.live(ring_model, journal) as live:
        live.record(visits(["7"], 1, time=time))
    assert starhop.read_log(journal).sessions.now == datetime(2026, 5, 1, 10, tzinfo=UTC).timestamp() * 10**6
    assert list(journal.parent.iterdir()) == [journal]


def test_without_a_journal_the_server_stores_nothing(shop_folder):
    client = TestClient(create_app(shop_folder))
    answers = (
        client.post("/events", json={"events": visits([TENT], 1)}),
        client.post("/recommend", json={"session": "s"}),
    )
    assert [(one.status_code, "--journal" in one.text) for one in answers] == [(404, True), (422, True)]


def test_items_change_at_once_and_one_outside_the_catalogue_waits_for_its_entry(full_folder):
    model = starhop.load(full_folder)
    live, best = starhop.live(model), ids(model.recommend([TENT], 1))[0]
    live.update_items([{"id": best, "available": False}, {"id": MAT, "price": 0.5}])
    live.record(visits([TENT, NEW], 20))
    assert {best, NEW}.isdisjoint(ids(live.recommend([TENT], 1000)) + ids(live.model.similar(TENT, 1000)))
    assert ids(live.recommend([TENT], max_price=1)) == [MAT]
    live.update_items([{"id": NEW, "title": "Lantern", "category": "Lights", "price": 0.75}])
    assert {item.id: item.title for item in live.recommend([TENT], max_price=1).items} == {
        NEW: "Lantern",
        MAT: MAT,
    }
    assert ids(live.recommend([TENT], categories=["lights"])) == [NEW]
    assert best not in ids(live.recommend([TENT], 1000))
    live.update_items([{"id": best, "availability": "in stock"}])
    assert (best in ids(live.recommend([TENT])), ids(model.recommend([TENT], max_price=1))) == (True, [])
    with pytest.raises(SettingsError, match="Did you mean price"):
        live.update_items([{"id": MAT, "prize": 3}])


def test_the_later_of_a_change_and_a_catalogue_file_holds(folder, journal, items_file):
    def sold_out():
        with starhop.live(folder, journal) as live:
            return {MAT, "Slim Desk"} - set(ids(live.recommend([TENT], 1000)))

    with starhop.live(folder, journal) as live:
        live.update_items([{"id": MAT, "available": False}, {"id": "Slim Desk", "available": False}])
    partial = pd.DataFrame({"id": [MAT, "Slim Desk"], "price": [None, 3], "availability": ["in stock", None]})
    starhop.update(folder, items=partial, merge=True).save(folder)
    assert sold_out() == {"Slim Desk"}
    starhop.update(folder, journal).save(folder)
    assert "Slim Desk" not in ids(starhop.load(folder).recommend([TENT], 1000))
    starhop.update(folder, items=items_file).save(folder)
    assert sold_out() == set()


def test_an_update_from_the_journal_counts_nothing_twice_and_misses_nothing(
    shop_folder, journal, tmp_path, cli
):
    folder, late = shutil.copytree(shop_folder, tmp_path / "model"), datetime.now(UTC) - timedelta(minutes=1)
    with starhop.live(folder, journal) as live:
        live.record([*visits([TENT, NEW], 20), *visits([MAT], 1, "open")])
        status, out, _ = cli("update", folder, journal, "--json")
        assert (status, json.loads(out)["clicks"]) == (0, 41)
        live.record([*visits([TENT, NEW], 3, "late", time=late), *visits(["Slim Desk"], 1, "open")])
    with starhop.live(folder, journal) as live:
        assert "about 23 sessions" in steps(live)
        assert live.recommend(session="open 0") == live.recommend([MAT, "Slim Desk"])
    assert [json.loads(cli("update", folder, journal, "--json")[1])["clicks"] for _ in "12"] == [7, 0]
    starhop.rollback(folder)
    with starhop.live(folder, journal) as live:
        assert "about 23 sessions" in steps(live)


def test_events_that_an_export_held_are_not_counted_again(shop, shop_file, journal):
    model = starhop.train(shop, "s-pop")
    before = datetime.fromtimestamp(model.facts.cutoff / 1e6 - 60, UTC)
    with starhop.live(model, journal) as live:
        live.record([*visits([TENT, NEW], 5, "exported", time=before), *visits([TENT, NEW], 4)])
        assert "about 9 sessions" in steps(live)  # They arrived after this model was made.
    with starhop.live(starhop.train(shop, "s-pop"), journal) as live:
        assert "about 4 sessions" in steps(live)
    joined = starhop.read_log(shop_file, journal, stray_times="keep")
    assert (len(joined.sessions), sum(joined.dropped.values())) == (len(shop.sessions) + 4, 10)


def test_a_journal_is_a_log(shop, ring_model, journal, tmp_path, cli):
    with starhop.live(ring_model, journal) as live:
        live.record(event | {"context": {"device": "phone"}} for event in events_of(shop, 0)[:3000])
    summary = json.loads(cli("inspect", journal, "--json")[1])
    assert (summary["clicks"], summary["dropped"]) == (3000, {})
    assert "Clicks" in cli("inspect", journal)[1]
    status, out, _ = cli(
        "train", journal, "-o", tmp_path / "model", "--model=v-sknn", "--context=device", "--json"
    )
    assert (status, json.loads(out)["validation_live"]["examples"]) == (
        0,
        json.loads(out)["validation"]["examples"],
    )
    assert not json.loads(cli("update", tmp_path / "model", journal, "--json")[1])["changed"]
    assert "no event in the journal" in cli("inspect", journal, "--context=colour")[2]
    before = journal.read_bytes()
    assert (cli("inspect", journal, "--export", journal)[0], journal.read_bytes()) == (2, before)


def test_status_and_the_gauges_tell_the_ages(folder, journal, cli):
    client = TestClient(create_app(folder, journal=str(journal)))
    client.post("/events", json={"events": visits([TENT], 1)})
    gauges = dict(
        line.split()
        for line in client.get("/metrics").text.splitlines()
        if "_age_" in line and line[0] != "#"
    )
    status, out, _ = cli("status", folder, "--journal", journal, "--max-age", "36h", "--json")
    age = datetime.now(UTC).timestamp() - starhop.load(folder).facts.cutoff / 1e6
    assert (status, json.loads(out)["model_age"]) == (1, pytest.approx(age, abs=600))
    assert float(gauges["starhop_model_age_seconds"]) == pytest.approx(age, abs=600)
    assert (
        float(gauges["starhop_newest_event_age_seconds"])
        < float(gauges["starhop_catalogue_age_seconds"])
        < age
    )
    assert [cli("status", folder, "--max-age", limit)[0] for limit in ("9999w", "soon")] == [0, 2]
