"""Similar, trending and popular items."""

import json

import pandas as pd
import pytest

import starhop
from starhop.testing.logs import log_of, ring_sessions
from tests.builders import ids
from tests.live.helpers import visits


@pytest.fixture(scope="module")
def model(full_folder):
    new = {"id": "new", "title": "Arctic Sleeping Bag", "category": "Camping", "price": 40}
    return starhop.update(starhop.load(full_folder), items=pd.DataFrame([new]), merge=True)


def test_an_item_with_no_clicks_is_like_its_sisters_and_they_are_like_it(model):
    assert all(item.endswith("Sleeping Bag") for item in ids(model.similar("new", 5)))
    sisters = model.similar("Rustic Sleeping Bag", 20, explain=True).items
    assert [item.reasons[0].kind for item in sisters if item.id == "new"] == ["attributes"]


def test_similar_takes_the_rules(model):
    result = model.similar("Rustic Tent", 4, max_price=50, max_per_brand=1, fields=["price", "brand"])
    assert len({item.fields["brand"] for item in result.items}) == 4
    assert all(item.fields["price"] <= 50 for item in result.items)
    assert ids(model.similar("Rustic Tent", 3, pin=[{"id": "Slim Desk", "position": 2}]))[1] == "Slim Desk"
    assert (model.similar("gone").fallback, model.similar("gone").unknown) == (True, ["gone"])


def test_trending_prefers_a_riser_to_a_steady_best_seller(cli, tmp_path):
    sessions = [["best", *clicks] for clicks in ring_sessions(600)]
    sessions[-8:] = [[*clicks, "riser"] for clicks in sessions[-8:]]
    model = starhop.train(log_of(sessions), "item-knn", baselines=False)
    assert (ids(model.trending(1)), ids(model.popular(1))) == (["riser"], ["best"])
    assert "riser" not in ids(model.trending(clicks=["riser"]))
    model.save(tmp_path)
    first = json.loads(cli("trending", tmp_path, "--explain", "--json")[1])["items"][0]
    assert (first["id"], first["reasons"][0]["kind"]) == ("riser", "trending")


def test_live_clicks_make_a_trend_and_stock_ends_it(model):
    with starhop.live(model) as live:
        live.record(visits(["Slim Apron"], 30) + visits(["Classic Tent", "Classic Kettle"], 2, "other"))
        assert ids(live.trending(1)) == ["Slim Apron"] != ids(model.trending(1))
        live.update_items([{"id": "Slim Apron", "available": False}])
        assert "Slim Apron" not in ids(live.trending(50)) + ids(live.similar("Urban Apron", 50))
