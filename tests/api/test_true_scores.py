"""Scores are those of the lists that are served, and no one session decides them."""

import unicodedata

import numpy as np
import pandas as pd
import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.datasets.shop import AISLES
from starhop.errors import SettingsError
from starhop.history.split import split_newest
from starhop.inference import index
from starhop.testing.logs import RING, log_of, ring_sessions
from tests.builders import SMALL, TWO_STAGE, ids, part


def test_with_groups_evaluate_scores_the_lists_that_recommend_gives(shop, shop_folder, items_file):
    model = starhop.update(shop_folder, items=pd.read_csv(items_file).drop(columns="availability"))
    log, ranks = part(shop, 3500, 3800), []
    for number in runtime_of(model).boundary.unseen(log):
        clicks = [log.items.ids[row] for row in log.sessions[number]]
        for end, target in enumerate(clicks):
            if end and target.partition(" ")[2] not in {click.partition(" ")[2] for click in clicks[:end]}:
                listed = ids(model.recommend(clicks[:end], 5))
                ranks.append(listed.index(target) + 1 if target in listed else 0)
    result = starhop.evaluate(model, log, 5)
    assert result.new_items.ranks.tolist() == ranks
    assert result["new_items"]["slices"]["repeat"]["repeat"]["examples"] == 0
    assert "Stock is left out" in result["notes"][1]
    singles = int((log.sessions.lengths[100:] == 1).sum())
    assert result["skipped_sessions"] == {
        "started before the model's cut-off": 100,
        "only one click": singles,
    }


def test_the_printed_score_follows_the_group_rule_too(shop, items_file):
    model = starhop.train(shop, "v-sknn", items=items_file, holdout="20%")
    printed, later = model.facts.validation.figures, starhop.evaluate(model, shop)["new_items"]
    assert printed["recall@20"] == pytest.approx(later["recall@20"], abs=5)
    assert (
        starhop.train(shop, "v-sknn", holdout="20%").facts.validation.figures["recall@20"]
        > printed["recall@20"] + 3
    )
    assert len(model.recommend(["Rustic Tent"], 100).items) == sum(map(len, AISLES)) - 1


def test_one_session_cannot_make_an_item_popular():
    model = starhop.train(log_of([*ring_sessions(), ["pushed"] * 600]), "item-knn")
    assert ids(model.recommend([], 61))[-1] == "pushed"


def test_one_session_cannot_make_up_the_validation():
    split = split_newest(log_of([*ring_sessions(3000), list(RING) * 15]).sessions, 1000)
    assert 990 < len(split.newest) <= 1000
    assert np.bincount(split.newest.sessions).max() == 20


@pytest.mark.parametrize("settings", [{}, {"patience": 1}])
def test_the_default_model_can_be_watched_although_its_network_starts_with_fewer_items(settings):
    sessions = [[*session, f"new {at // 20}"] for at, session in enumerate(ring_sessions(900))]
    seen = []
    model = starhop.train(
        log_of(sessions), settings=TWO_STAGE | {"epochs": 2} | settings, watch=seen.append, threads=1
    )
    assert [figures["examples"] for figures in seen] == [model.facts.validation.figures["examples"]] * 2


def test_a_subclass_is_validated_with_its_own_forward_pass_on_a_large_catalogue(
    ring_log, tmp_path, monkeypatch
):
    code = "from starhop.models.sgnn_hn import SgnnHn\nclass Mine(SgnnHn):\n"
    (tmp_path / "mine.py").write_text(
        code + "    def forward(self, *given):\n        return -super().forward(*given)\n"
    )
    monkeypatch.setattr(index, "FEWEST_ITEMS", 40)
    monkeypatch.setattr(index, "SCANNED", 30)
    model = starhop.train(ring_log, f"{tmp_path / 'mine.py'}:Mine", settings=SMALL, threads=1)
    assert model.facts.validation.figures["mrr@20"] > 50


def test_requests_read_ids_as_logs_do(ring_model):
    spelled = [f" {RING[7]}\xa0", unicodedata.normalize("NFD", RING[8])]
    assert ring_model.recommend(spelled, exclude=[RING[9] + "\n"]) == ring_model.recommend(
        RING[7:9], exclude=[RING[9]]
    )


def test_an_event_name_that_was_kept_is_a_view_in_requests():
    rows = [(at, item, "share") for at, session in enumerate(ring_sessions()) for item in session]
    log = starhop.read_log(pd.DataFrame(rows, columns=["session", "item", "event"]), events="share")
    model = starhop.train(log, "item-knn")
    assert model.recommend(["7"], events=["Share"]) == model.recommend(["7"])


def test_a_mistake_in_many_sessions_is_located(ring_model):
    with pytest.raises(SettingsError, match="Did you mean max_price"):
        ring_model.recommend_many([["7"]], maxprice=3)
    with pytest.raises(SettingsError, match=r"sessions\[1\]: There is no event type"):
        ring_model.recommend_many([["7"], ["7"]], events=[["view"], ["wink"]])


def test_reasons_do_not_say_that_a_stand_in_was_clicked(shop_folder, items_file):
    table = pd.read_csv(items_file).drop(columns="group")
    twin = table.query("id == 'Rustic Tent'").assign(id="twin", title="Rustic Tent XL")
    model = starhop.update(shop_folder, items=pd.concat([table, twin]))
    result = model.recommend(["twin"], 40, explain=True)
    texts = [reason.text for item in result.items for reason in item.reasons]
    naming = [text for text in texts if "Rustic Tent" in text]
    assert len(naming) > 5
    assert all("like Rustic Tent XL" in text or "that of Rustic Tent XL" in text for text in naming)
    assert not any("Already clicked" in text for text in texts)
