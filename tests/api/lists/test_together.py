"""Bought together, and baskets."""

import itertools
import json

import pandas as pd
import pytest

import starhop
from starhop.errors import LogError
from starhop.testing.logs import log_of
from tests.builders import SMALL, ids

FILLERS = [f"filler {number}" for number in range(30)]


def orders_of(baskets, customers=None, first=0):
    rows = [
        (f"order {first + at}", item, customers[at] if customers else f"customer {first + at}")
        for at, basket in enumerate(baskets)
        for item in basket
    ]
    return pd.DataFrame(rows, columns=["order_id", "item_id", "customer_id"]).assign(time="2023-01-05")


@pytest.fixture(scope="module")
def clicked():
    items = ["torch", "batteries", "tent", "pegs", "bag", "odd", *FILLERS]
    return starhop.train(log_of(list(itertools.pairwise(items)) * 3), "item-knn", baselines=False)


@pytest.fixture(scope="module")
def orders():
    """A bag is in almost every order, and so says nothing."""
    baskets = [["torch", "batteries", "bag"]] * 3 + [["torch", "batteries"]] * 5 + [["tent", "pegs"]] * 4
    return orders_of(baskets + [[filler, "bag"] for filler in FILLERS] * 2)


@pytest.fixture(scope="module")
def model(clicked, orders):
    return starhop.update(clicked, orders=orders)


def test_partners_go_by_lift_and_every_line_of_a_cart_counts(model):
    assert ids(model.together(["torch"])) == ["batteries"]
    carts = itertools.permutations(["torch", "tent", "gone"])
    assert {tuple(ids(model.together(cart))) for cart in carts} == {("pegs", "batteries")}
    assert ids(model.together(["torch", "tent"], exclude=["pegs"])) == ["batteries"]
    assert "by 8 customers" in model.together(["torch"], explain=True).items[0].reasons[0].text


@pytest.mark.parametrize("cart", [[], ["gone"], ["odd"], ["filler 1"]])
def test_without_enough_support_the_list_is_empty(model, cart):
    assert model.together(cart, explain=True).items == []


def test_no_list_is_one_customers_basket(model):
    baskets = [["odd", "pegs"]] * 20
    alone = starhop.update(model, orders=orders_of(baskets, ["one"] * 20, first=500))
    several = starhop.update(model, orders=orders_of(baskets, first=500))
    assert (ids(alone.together(["odd"])), ids(several.together(["odd"]))) == ([], ["pegs"])
    assert ids(several.together(["torch"])) == ["batteries"]


def test_orders_given_twice_count_once(model, orders):
    again = starhop.update(model, orders=orders)
    assert again.together(["torch"]) == model.together(["torch"])


def test_among_clicks_only_purchases_count():
    visit = [("torch", "purchase"), ("lamp", "view"), ("batteries", "purchase")]
    other = [("tent", "purchase"), ("pegs", "purchase")]
    rows = [(f"s{at}", *click) for at, clicks in enumerate([visit, other] * 6) for click in clicks]
    log = pd.DataFrame(rows, columns=["session", "item", "event"])
    assert ids(starhop.train(log, "item-knn", baselines=False).together(["torch"])) == ["batteries"]


def test_orders_are_saved_carried_over_and_forgotten(cli, clicked, orders, tmp_path):
    folder, file, log = tmp_path / "model", tmp_path / "orders.csv", tmp_path / "clicks.csv"
    clicked.save(folder)
    orders.rename(columns={"order_id": "number"}).to_csv(file, index=False)
    orders.to_csv(log, index=False)

    def partners():
        return [item["id"] for item in json.loads(cli("together", folder, "tent", "--json")[1])["items"]]

    assert cli("update", folder, "--orders", file, "--orders-column", "order=number")[0] == 0
    assert partners() == ["pegs"]
    assert "carried over" in cli("train", log, "-o", folder, "--model", "item-knn")[1]
    assert starhop.load(folder).facts.orders == 72
    for customer in "customer 8", "customer 9":
        assert starhop.forget(folder, user=customer).orders == 1
    assert partners() == []
    starhop.rollback(folder)
    assert partners() == []


def test_orders_of_another_shop_are_refused(clicked):
    with pytest.raises(LogError, match="none of the clicked items"):
        starhop.update(clicked, orders=orders_of([["SKU-1", "SKU-2"]] * 5))


@pytest.mark.parametrize(("name", "settings"), [("sgnn-hn", SMALL), ("sequential-rules", {})])
def test_a_model_of_baskets_ignores_order_and_heeds_old_lines(name, settings):
    baskets = [["torch", "batteries"]] * 60 + [FILLERS[at % 15 : at % 15 + 4] for at in range(300)]
    log = orders_of(baskets)[["order_id", "item_id"]]
    log["time"] = 1_700_000_000 + 600 * log["order_id"].str.split().str[1].astype(int)
    model = starhop.train(log, name, settings=settings, baselines=False, threads=1)
    cart = ["torch", *FILLERS[:14]]
    assert model.recommend(cart) == model.recommend(cart[::-1]) == model.recommend_many([cart[::-1]])[0]
    assert "batteries" in ids(model.recommend(cart, 5))
