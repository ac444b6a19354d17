"""Items that are known from the catalogue alone, and what attributes give the ranker."""

import numpy as np
import pandas as pd
import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.catalogue.line_up import attributes_for
from starhop.ranking.columns import COLUMN, GROUPS
from starhop.ranking.extras import add_attributes
from starhop.testing.logs import RING, log_of, ring_sessions
from tests.builders import SMALL, all_ids, ids, part, prefixes_of

TITLES = {item: f"kind{at} thing{at}" for at, item in enumerate(RING)}
NEW = {"like 20": "kind20 thing20 deluxe", "like 41": "KIND41 thing41", "unlike": "something else"}


def catalogue(titles):
    return pd.DataFrame({"id": list(titles), "title": list(titles.values())})


@pytest.fixture(scope="module", params=[("sgnn-hn", SMALL), ("sequential-rules", {})], ids=lambda one: one[0])
def model(request, ring_log):
    name, settings = request.param
    return starhop.train(ring_log, name, settings=settings, items=catalogue(NEW | TITLES), threads=1)


def test_a_new_item_is_listed_where_those_like_it_are(model):
    result = model.recommend(RING[18:20], 3, explain=True)
    assert ids(result)[:2] == [RING[20], "like 20"]
    assert result.items[0].score > result.items[1].score > result.items[2].score
    assert result.items[1].reasons[0].text.endswith("like kind20 thing20.")
    assert "like 41" not in ids(model.recommend(RING[18:20], 5))
    assert "like 20" not in ids(model.recommend(RING[18:20], 3, exclude=["like 20"]))


def test_a_new_item_is_a_click_and_the_one_like_it_can_still_be_listed(model):
    result = model.recommend(["like 41"], 100, explain=True)
    assert (result.unknown, result.fallback, ids(result)[0]) == ([], False, RING[42])
    assert sorted(ids(result)) == sorted([*RING, "like 20", "unlike"])
    assert ids(model.recommend(["like 41"], 5)) == ids(result)[:5]
    assert model.recommend_many([RING[:9], ["like 41"]], 5)[1] == model.recommend(["like 41"], 5)


def test_an_item_like_no_other_is_an_unknown_click_but_can_be_listed(model):
    result = model.recommend(["unlike"], 100)
    assert (result.unknown, result.fallback, "unlike" in ids(result)) == (["unlike"], True, False)
    assert ids(model.recommend(RING[:1], only=["unlike"])) == ["unlike"]


def test_a_thousand_twins_do_not_flood_the_list(model):
    flooded = starhop.update(
        model, items=catalogue(TITLES | {f"twin {n}": TITLES[RING[20]] for n in range(1000)})
    )
    assert ids(flooded.recommend(RING[18:20], 10)) == ids(
        starhop.update(model, items=catalogue(TITLES)).recommend(RING[18:20], 10)
    )


def test_a_new_item_counts_in_evaluation_and_is_trained_once_it_has_clicks(model):
    log = log_of(ring_sessions() + [[RING[18], RING[19], "like 20"]] * 20)
    assert starhop.evaluate(model, log, 3)["recall@3"] == 100
    updated = starhop.update(model, part(log, 600), threads=1)
    assert (updated.report.unknown_percent, all_ids(updated)[runtime_of(updated).catalogue.trained :]) == (
        0,
        ["like 41", "unlike"],
    )
    assert updated.title("like 20") == NEW["like 20"]


def test_the_ranker_is_fitted_on_attributes(full_folder):
    reranker = runtime_of(starhop.load(full_folder)).builder.predictor
    prefixes = prefixes_of([[item] for item in range(20)])
    candidates = reranker.candidates(prefixes, reranker.network.scored(prefixes))
    shares = reranker.ranker.contributions(candidates.features[candidates.present])
    assert shares[:, [COLUMN[name] for name in GROUPS["attributes"]]].sum(1).std() > 0.1


def test_attribute_features_compare_a_candidate_with_the_session():
    table = pd.DataFrame(
        [
            ["a", "red mug", "Cups", "X", 10],
            ["b", "blue mug", "cups", "Y", 40],
            ["c", "blue mug", "Cups", "", None],
        ],
        columns=["id", "title", "category", "brand", "price"],
    )
    feed = starhop.read_items(table)
    features = np.zeros((1, 3, len(COLUMN)), np.float32)
    session = np.array([0, 1], np.int32), np.array([0]), np.array([2])
    add_attributes(
        attributes_for(feed, ["a", "b", "c", "missing"]),
        *session,
        np.array([[0, 2, 3]], np.int32),
        features,
    )
    found = {name: features[0, :, COLUMN[name]].tolist() for name in GROUPS["attributes"]}
    assert (found["same_category"], found["same_brand"], found["price"]) == ([1, 1, 0], [0, 0, 0], [10, 0, 0])
    assert found["brand_share"] == pytest.approx([0.8 / 1.8, 0, 0])
    assert found["price_over_last"] == pytest.approx([np.log(1 / 4), 0, 0])
    assert found["price_over_session"] == pytest.approx([np.log(1 / 2), 0, 0])
    assert found["like_last"][2] == 0 < found["like_last"][0] < found["like_last"][1] == pytest.approx(1)
