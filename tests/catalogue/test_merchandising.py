"""Filters on any column, fields, boosts, pins and the two dials."""

import json
from collections import Counter

import pandas as pd
import pytest

import starhop
from starhop.errors import SettingsError
from starhop.testing.logs import log_of
from tests.builders import ids

TABLE = pd.DataFrame(
    [
        ("a", "Computers > Components > Fans", "Acme", 10.0, "DE, FR", "5", "https://shop.example/a"),
        ("b", "computers.components", "Acme", 20.0, "FR", "0", ""),
        ("c", "Computers", "Bolt", 30.0, "de", "12", ""),
        ("d", "Computer Desks", "Bolt", 40.0, "", "", ""),
        ("e", "Toys | Computers > Games", "Cog", 50.0, "UK", "5.0", ""),
        ("start", "Toys", "Cog", 60.0, "", "", ""),
    ],
    columns=["id", "category", "brand", "price", "countries", "units_de", "Product URL"],
)


@pytest.fixture(scope="module")
def small():
    """After `start`, the list is a, b, c, d, e."""
    sessions = [["start", item] for at, item in enumerate("abcde") for _ in range(12 - 2 * at)]
    items = starhop.read_items(TABLE, columns={"availability": "none"})
    return starhop.train(log_of(sessions), "sequential-rules", items=items, baselines=False)


@pytest.fixture(scope="module")
def model(full_folder):
    return starhop.load(full_folder)


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ({}, "abcde"),
        ({"categories": ["computers"]}, "abce"),
        ({"categories": ["Computers/Components"]}, "ab"),
        ({"exclude_categories": ["computers.components", "toys"]}, "cd"),
        ({"exclude_brands": ["acme"]}, "cde"),
        ({"max_per_brand": 1}, "ace"),
        ({"where": {"countries": "DE"}}, "ac"),
        ({"where": {"countries": ["uk", "fr"], "price": {"min": 15}}}, "be"),
        ({"where": {"countries": {"not": "FR"}}}, "cde"),
        ({"where": {"units_de": True}}, "ace"),
        ({"where": {"units_de": 5}}, "ae"),
        ({"where": {"units_de": {"min": 1, "max": 5}}}, "ae"),
        ({"boost": [{"id": "d", "factor": 2}]}, "adbce"),
        ({"boost": [{"where": {"brand": "Acme"}, "factor": 0.3}]}, "cadeb"),
        ({"pin": [{"id": "e", "position": 1}, {"id": "a", "position": 3}]}, "ebacd"),
        ({"pin": [{"id": "e", "position": 2}], "k": 2}, "ae"),
        ({"pin": [{"id": "start", "position": 1}]}, "abcde"),
    ],
    ids=str,
)
def test_each_rule(small, rules, expected):
    result = small.recommend(["start"], **rules)
    assert ("".join(ids(result)), result.unmatched) == (expected, None)


def test_a_name_that_matches_nothing_is_reported(small):
    result = small.recommend(
        ["start"],
        brands=["Acne", "Bolt"],
        where={"countries": {"not": "Mars"}},
        boost=[{"id": "gone", "factor": 2}],
        pin=[{"id": "a", "position": 1}],
    )
    assert ids(result) == ["c", "d"]
    assert result.unmatched == ["brands: Acne", "where.countries: Mars", "boost: gone", "pin: a"]


def test_fields_come_by_role_by_column_and_by_their_usual_name(small):
    first, second = small.recommend(["start"], 2, fields=["price", "countries", "link", "available"]).items
    assert first.fields == {
        "price": 10.0,
        "countries": "DE, FR",
        "link": "https://shop.example/a",
        "available": True,
    }
    assert second.fields["link"] is None


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ({"fields": ["countrys"]}, "countries"),
        ({"fields": "price"}, "list of names"),
        ({"where": {"colour": "red"}}, "no column 'colour'"),
        ({"where": {"price": {"over": 3}}}, "where.price.over"),
        ({"boost": [{"id": "a", "factor": 0}]}, "boost.0.factor"),
        ({"boost": [{"factor": 2}]}, "either id or where"),
        ({"pin": [{"id": "a", "position": 0}]}, "pin.0.position"),
        ({"pin": [{"id": "a", "position": 1}, {"id": "b", "position": 1}]}, "same position twice"),
        ({"novelty": 2}, "from 0 to 1"),
        ({"diversty": 1}, "diversity"),
    ],
)
def test_mistakes_are_named(small, rules, words):
    with pytest.raises(SettingsError, match=words):
        small.recommend(["start"], **rules)


def test_a_change_to_one_countrys_stock_holds_at_once(small):
    with starhop.live(small) as live:
        assert ids(live.recommend(["start"], where={"units_de": True})) == ["a", "c", "e"]
        live.update_items([{"id": "a", "units_de": 0}, {"id": "b", "units_de": 3}])
        assert ids(live.recommend(["start"], where={"units_de": True})) == ["b", "c", "e"]


def test_the_command_line_takes_the_same_rules(cli, small, tmp_path):
    small.save(tmp_path)
    options = "--where countries=de --where countries=uk --where price>=5 --boost brand=Cog:4 --pin c:1"
    _, out, _ = cli("recommend", tmp_path, "start", *options.split(), "--field", "price", "--json")
    assert [(item["id"], item["fields"]["price"]) for item in json.loads(out)["items"]] == [
        ("c", 30),
        ("e", 50),
        ("a", 10),
    ]
    assert "No item matches brands: Acne" in cli("similar", tmp_path, "a", "--brand", "Acne")[2]
    assert cli("rank", tmp_path, "c", "a", "--click", "start", "--pin", "a")[0] == 2


def test_diversity_moves_alike_items_apart(model):
    def products(diversity):
        return len(
            {item.partition(" ")[2] for item in ids(model.recommend(["Rustic Tent"], diversity=diversity))}
        )

    assert products(0) < products(1)


def test_novelty_moves_best_sellers_down(model):
    best, pages = set(ids(model.popular(20))), model.search("", 320)[::8]

    def share(novelty):
        shown = Counter(item for page in pages for item in ids(model.recommend([page], novelty=novelty)))
        return sum(shown[item] for item in best)

    assert share(0) > share(0.3) > share(1)


def test_novelty_does_not_hand_a_best_sellers_places_to_its_new_twin(model):
    (best,) = ids(model.popular(1))
    twin = {"id": "twin", **model.fields(best, ["title", "category", "brand", "price"])}
    stocked, pages = starhop.update(model, items=pd.DataFrame([twin]), merge=True), model.search("", 320)

    def shown(novelty):
        lists = stocked.recommend_many([[page] for page in pages], novelty=novelty)
        return sum("twin" in ids(one) for one in lists)

    assert shown(1) < shown(0)


def test_a_batch_is_arranged_as_each_session_alone(model):
    rules = {
        "diversity": 0.5,
        "novelty": 0.2,
        "max_per_brand": 2,
        "pin": [{"id": "Slim Desk", "position": 3}],
    }
    sessions = [["Rustic Tent"], [], ["Slim Desk", "Slim Kettle"]]
    assert model.recommend_many(sessions, **rules) == [model.recommend(one, **rules) for one in sessions]
