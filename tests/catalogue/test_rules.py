"""Titles and the rules of a request, against a slow filter of the whole list."""

import json
from collections import Counter

import pandas as pd
import pytest
from fastapi.testclient import TestClient

import starhop
from starhop.api.model import runtime_of
from starhop.errors import LogError, SettingsError, UpdateError
from starhop.serving.app import create_app
from tests.builders import ids

VISIT = ["Rustic Tent", "Slim Kettle"]
RULES = [
    {},
    {"categories": ["tea", "Garden", "no such"]},
    {"brands": ["Urban"], "min_price": 10, "max_price": 60.5},
    {"max_per_category": 1},
    {"max_per_category": 2, "brands": ["Retro", "Slim"], "repeats": True},
    {"categories": []},
]


@pytest.fixture(scope="module")
def table(items_file):
    """Without one item, and with titles that are not the ids."""
    table = pd.read_csv(items_file).query("id != 'Rustic Sleeping Bag'")
    return table.assign(title="The <b>" + table["title"])


@pytest.fixture(scope="module")
def plain(shop_folder):
    return starhop.load(shop_folder)


@pytest.fixture(scope="module")
def stocked(plain, table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stocked")
    starhop.update(plain, items=table).save(folder)
    return folder


def slowly(
    ranked,
    table,
    clicks,
    categories=None,
    brands=None,
    min_price=0,
    max_price=1e9,
    max_per_category=99,
    repeats=False,
):
    rows, counts, kept = table.set_index("id").to_dict("index"), Counter(), []
    groups = set() if repeats else {rows[click].get("group") for click in clicks if click in rows}
    for item in filter(rows.__contains__, ranked):
        row = rows[item]
        if (
            row["availability"] == "in stock"
            and (categories is None or row["category"].lower() in map(str.lower, categories))
            and (brands is None or row["brand"] in brands)
            and min_price <= row["price"] <= max_price
            and counts[row["category"]] < max_per_category
            and ("group" not in row or row["group"] not in groups)
        ):
            kept.append(item)
            counts[row["category"]] += 1
            groups.add(row.get("group"))
    return kept


@pytest.mark.parametrize("grouped", [True, False])
@pytest.mark.parametrize("clicks", [VISIT, ["never seen"]])
@pytest.mark.parametrize("rules", RULES, ids=str)
def test_rules_filter_the_whole_list_before_it_is_cut(plain, table, clicks, rules, grouped):
    table = table if grouped else table.drop(columns="group")
    ranked = ids(plain.recommend(clicks, 10**6, repeats=rules.get("repeats", False)))
    model, expected = starhop.update(plain, items=table), slowly(ranked, table, clicks, **rules)
    for k in 3, 12:
        result = model.recommend(clicks, k, **rules)
        scores = [item.score for item in result.items]
        assert ids(result) == expected[:k]
        assert scores == sorted(scores, reverse=True)
    assert model.recommend_many([VISIT[:1], clicks], 12, **rules)[1] == result


def test_the_command_and_the_service_take_the_same_rules_and_show_titles(cli, stocked):
    rules = {
        "categories": ["Camping", "Tea"],
        "brands": ["Slim", "Urban"],
        "min_price": 5.0,
        "max_price": 90,
        "max_per_category": 2,
    }
    expected = (
        starhop.load(stocked).recommend(VISIT, explain=True, events=["view", "cart"], **rules).as_dict()
    )
    flags = "--category Camping --category Tea --brand Slim --brand Urban"
    flags += " --min-price 5 --max-price 90 --max-per-category 2"
    command = "recommend", stocked, *VISIT, *flags.split(), "--explain", "--events=view,cart"
    client = TestClient(create_app(stocked))
    served = client.post("/recommend", json={"clicks": VISIT, "explain": True, **rules}).json()
    assert served["items"] == json.loads(cli(*command, "--json")[1])["items"] == expected["items"]
    assert [item["title"] for item in served["items"]] == [f"The <b>{item['id']}" for item in served["items"]]
    assert (len(served["items"]), served["titles"]) == (4, {item: f"The <b>{item}" for item in VISIT})
    assert "The <b>Slim Kettle" in json.dumps([item["reasons"] for item in served["items"]])
    assert served["items"][0]["title"] in cli(*command)[1]
    assert client.get("/items", params={"q": "<B>slim kett"}).json()["titles"] == {
        "Slim Kettle": "The <b>Slim Kettle"
    }
    assert (
        client.post("/recommend", json={"clicks": VISIT, "min_price": 2, "max_price": 1}).status_code == 422
    )


def test_similar_items_obey_the_catalogue_too(stocked, table):
    listed = ids(starhop.load(stocked).similar("Rustic Tent", 10**6))
    groups = table.set_index("id")["group"]
    assert listed == slowly(listed, table, ["Rustic Tent"])
    assert set(groups[listed]) == set(groups[slowly(table["id"], table, ["Rustic Tent"])])


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"brands": "Slim"}, "list of names"),
        ({"min_price": "9"}, "number"),
        ({"max_per_category": 0}, "at least 1"),
    ],
)
def test_bad_rules_are_named(stocked, rules, words):
    with pytest.raises(SettingsError, match=words):
        starhop.load(stocked).recommend(VISIT, **rules)


def test_a_rule_without_its_column_is_refused(plain, table):
    for model in plain, starhop.update(plain, items=table[["id", "title"]]):
        with pytest.raises(SettingsError, match="catalogue with a price column"):
            model.recommend(VISIT, max_price=10)


def test_a_new_catalogue_replaces_the_old_without_training_and_inherits_its_options(
    cli, stocked, table, tmp_path
):
    best = ids(starhop.load(stocked).recommend(VISIT, 1))[0]
    sold = table.assign(availability=table["availability"].mask(table["id"] == best, "sold out"))
    for name, one in ("first", table), ("second", sold):
        one.rename(columns={"id": "ref"}).to_csv(tmp_path / f"{name}.csv", index=False)
    folder = tmp_path / "model"
    assert (
        cli("update", stocked, "--items", tmp_path / "first.csv", "--items-column=id=ref", "-o", folder)[0]
        == 0
    )
    assert cli("update", folder, "--items", tmp_path / "second.csv")[0] == 0
    old, new = starhop.load(stocked), starhop.load(folder)
    assert best not in ids(new.recommend(VISIT, 1000))
    assert (
        runtime_of(new).predictor.scorer.item_vectors.rows.tobytes()
        == runtime_of(old).predictor.scorer.item_vectors.rows.tobytes()
    )


def test_a_catalogue_that_would_empty_the_lists_is_refused(stocked, table):
    with pytest.raises(LogError, match="almost none"):
        starhop.update(stocked, items=table.assign(id="SKU " + table["id"]))
    with pytest.raises(LogError, match="no available item"):
        starhop.update(stocked, items=table.assign(availability="no"))
    with pytest.raises(UpdateError, match="Is it whole"):
        starhop.update(stocked, items=table[:40])
    assert len(runtime_of(starhop.update(stocked, items=table[:40], force=True)).feed) == 40


def test_similar_takes_the_rules_over_http_and_refuses_unknown_ones(stocked, table):
    client, rules = (
        TestClient(create_app(stocked)),
        {"brands": ["Slim", "Urban"], "max_price": 50, "max_per_category": 1},
    )
    served = client.get("/similar", params={"item": "Rustic Tent", "k": 5, **rules}).json()["items"]
    listed = [item["id"] for item in served]
    assert listed == ids(starhop.load(stocked).similar("Rustic Tent", 5, **rules))
    assert (len(listed), listed) == (5, slowly(listed, table, ["Rustic Tent"], **rules))
    assert client.get("/similar", params={"item": "Rustic Tent", "colour": "red"}).status_code == 422


def test_a_batch_names_its_bad_request(stocked):
    requests = [{"clicks": VISIT}, {"clicks": VISIT, "min_price": 2, "max_price": 1}]
    answer = TestClient(create_app(stocked)).post("/recommend/batch", json={"requests": requests})
    assert (answer.status_code, answer.json()["detail"].split(":")[0]) == (422, "body.requests.1")
