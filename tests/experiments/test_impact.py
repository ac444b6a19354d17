import json

import numpy as np
import pytest
from scipy import stats

import starhop
from starhop.experiments.impact.intervals import rate
from starhop.live.journal.base import Record
from starhop.live.journal.places import open_journal
from tests.experiments.browser import MARKUP


def shown(session, arm, time, name="a", placement="home", items=("mug",)):
    body = {"list": name, "session": session, "placement": placement, "arm": arm, "items": list(items)}
    return Record("list", {**body, "time": time})


def event(session, time, **fields):
    return Record("event", {"session": session, "item": "mug", "time": time, **fields})


def journal_of(path, records):
    with open_journal(path, create=True) as journal:
        journal.append(records)
    return path


def test_what_counts_for_an_arm(tmp_path):
    records = [
        event("early", 0, event="purchase", value=99),
        shown("early", "model", 1),
        shown("keen", "model", 1),
        shown("keen", "model", 2),  # A reload.
        shown("keen", "model", 3, "b"),
        *[event("keen", 4, list="a")] * 2,
        event("keen", 5, event="purchase", value=10),
        event("keen", 5, event="purchase", value=2.5),
        event("stranger", 5, event="purchase", value=99, list="b"),
        shown("held out", "control", 1, items=()),
        shown("held out", "model", 2, "c"),
        event("held out", 3, event="purchase"),
    ]
    arms = starhop.impact(journal_of(tmp_path / "journal.db", records))["placements"]["home"]["arms"]
    names = "sessions", "lists", "clicked_lists", "buyers", "revenue"
    assert [[arm[name] for name in names] for arm in arms.values()] == [[2, 3, 1, 1, 12.5], [1, 0, 0, 1, 0]]
    assert arms["model"]["click_rate"]["value"] == pytest.approx(100 / 3)
    assert (arms["model"]["revenue_per_session"]["value"], arms["control"]["click_rate"]) == (6.25, None)


def test_an_interval_counts_sessions_and_not_their_lists():
    hits = (np.arange(200) < 30).astype(float)
    wilson = stats.binomtest(30, 200).proportion_ci(method="wilson")
    for lists in 1, 10:
        assert rate(lists * hits, np.full(200, lists)).interval == pytest.approx(100 * np.array(wilson))


def test_a_planted_lift_is_found_and_reported(cli, tmp_path):
    rng, records = np.random.default_rng(0), []
    for session in map(str, range(6000)):
        arm, chance = ("control", 0.05) if rng.random() < 0.5 else ("model", 0.1)
        records += [shown(session, arm, 1, placement=MARKUP), shown(session, "model", 1, "b", "plain")]
        records += [event(session, 2, event="purchase", value=20)] * (rng.random() < chance)
    journal = journal_of(tmp_path / "journal.db", records)
    lift = json.loads(cli("impact", journal, "--json")[1])["placements"][MARKUP]["lift"]
    assert 0 < lift["conversion"]["interval"][0] < 5 < lift["conversion"]["interval"][1]
    assert 0 < lift["revenue_per_session"]["interval"][0] < 1 < lift["revenue_per_session"]["interval"][1]
    status, out, _ = cli("impact", journal, "--report", tmp_path / "impact.html")
    assert status == 0
    assert "raises conversion, raises revenue" in " ".join(out.split())
    assert "plain has no control group" in out
    report = (tmp_path / "impact.html").read_text()
    assert "<img src=x" not in report
    assert "&lt;img src=x" in report


def test_a_live_model_records_what_its_placements_show(shop_folder, tmp_path):
    (tmp_path / "placements.toml").write_text("[home]")
    placements, journal = starhop.read_placements(tmp_path / "placements.toml"), tmp_path / "journal.db"
    with starhop.live(shop_folder, journal) as live:
        lists = [placements.show(live, "home", ["Rustic Tent"], session=name) for name in ("a", "b", None)]
        live.record([{"session": "a", "item": "Slim Tent", "list": lists[0].list_id}])
    arm = starhop.impact(journal, since="1h")["placements"]["home"]["arms"]["model"]
    assert (arm["sessions"], arm["click_rate"]["value"]) == (2, 50)
    starhop.load(shop_folder).save(tmp_path / "model")
    starhop.forget(tmp_path / "model", session="b", journal=journal)
    assert starhop.impact(journal)["placements"]["home"]["arms"]["model"]["sessions"] == 1


def test_a_journal_without_lists_says_so(cli, tmp_path):
    status, _, err = cli("impact", journal_of(tmp_path / "journal.db", [event("a", 1)]))
    assert (status, "holds no list" in err) == (2, True)
