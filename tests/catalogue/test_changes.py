"""New catalogues: broken feeds, partial files and the account of what changed."""

import json

import pandas as pd
import pytest

import starhop
from starhop.testing.logs import RING
from tests.builders import ids, write_csv

ITEMS = pd.DataFrame(
    {
        "id": RING,
        "name": [f"No. {n}" for n in range(60)],
        "description": "Words",
        "price": "5.00",
        "availability": ["no", *["yes"] * 59],
        "status": "active",
    }
)
BROKEN = {
    "renamed": (ITEMS.rename(columns={"availability": "can_buy"}), "lost its availability"),
    "blank": (ITEMS.drop(columns="status").assign(availability=""), "lost its availability"),
    "mostly blank": (ITEMS.assign(price=["5.00"] * 5 + [""] * 55), "lost its price"),
    "sold out": (ITEMS.assign(availability=["yes"] * 3 + ["no"] * 57), "available items falls"),
    "stock alone": (ITEMS[["id", "availability"]], "lost its title"),
    "cut short": (ITEMS[:20], "--merge"),
}


@pytest.fixture
def run(cli, ring_log, tmp_path):
    """Gives a catalogue to a saved model that has `ITEMS`."""
    starhop.train(ring_log, "item-knn", items=ITEMS).save(tmp_path / "model")

    def run(table, *options, command=("update", tmp_path / "model")):
        table.to_csv(tmp_path / "items.csv", index=False)
        status, out, _ = cli(*command, "--items", tmp_path / "items.csv", "--json", *options)
        return status, json.loads(out), starhop.load(tmp_path / "model")

    return run


@pytest.mark.parametrize("command", ["update", "train"])
@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_feed_is_refused_until_forced(run, ring_log, tmp_path, fault, command):
    table, words = BROKEN[fault]
    log, folder = write_csv(tmp_path / "log.csv", ring_log), tmp_path / "model"
    before = starhop.load(folder).version
    given = ("update", folder) if command == "update" else ("train", log, "-o", folder, "--model=s-pop")
    status, result, model = run(table, command=given)
    assert (status, words in " ".join(result["problems"]), model.version) == (2, True, before)
    assert run(table, "--force", command=given)[2].version != before


def test_a_role_can_be_given_up(run):
    assert run(ITEMS.drop(columns="price"), "--items-column=price=none")[0] == 0


def test_a_first_catalogue_with_next_to_nothing_in_stock_is_refused(ring_log):
    with pytest.raises(starhop.StarhopError, match="Is the stock right"):
        starhop.update(starhop.train(ring_log, "s-pop"), items=BROKEN["sold out"][0])


def test_the_changes_are_counted(run):
    table = pd.concat([ITEMS[:-2], ITEMS[:1].assign(id="new")], ignore_index=True)
    table.loc[:3, "availability"], table.loc[5, "price"] = ["yes", "no", "no", "no"], "6.00"
    changes = {"added": 1, "removed": 2, "sold out": 3, "back in stock": 1, "another price": 1}
    assert run(table)[1]["catalogue_changes"] == changes


def test_a_partial_file_changes_only_what_it_gives(run):
    rows = [[RING[0], "", "7.00", "Other words"], [RING[1], "no", "", ""], ["new", "yes", "1.00", ""]]
    status, result, model = run(
        pd.DataFrame(rows, columns=["id", "availability", "price", "description"]), "--merge"
    )
    assert (status, result["catalogue_changes"]) == (0, {"added": 1, "sold out": 1, "another price": 1})
    assert sorted(ids(model.recommend([], 100))) == sorted([*RING[2:], "new"])
    assert [model.title(item) for item in RING[:2]] == ["No. 0", "No. 1"]
    model = run(pd.DataFrame({"id": [RING[0]], "stock": [4]}), "--merge")[2]
    assert ids(model.recommend([], min_price=6)) == [RING[0]]


def test_stock_alone_does_not_publish_a_draft(run):
    def is_for_sale(table, *options):
        return run(table, *options)[2].fields("7", ["available"])["available"]

    stock = pd.DataFrame({"id": ["7"], "availability": ["in stock"]})
    assert not is_for_sale(ITEMS.assign(status=["active", "draft", *["active"] * 58]))
    assert not is_for_sale(stock, "--merge")
    assert is_for_sale(stock.assign(status="active"), "--merge")
    assert not is_for_sale(pd.DataFrame({"id": ["7"], "status": ["archived"]}), "--merge")
    assert not is_for_sale(stock, "--merge")


@pytest.mark.parametrize("whole", ["Tea", "Tea;Pots", "Tea|Pots"])
def test_a_partial_file_may_separate_categories_in_its_own_way(run, whole):
    run(ITEMS.assign(category=whole))
    model = run(pd.DataFrame({"id": ["7"], "category": ["Cups|Gifts"]}), "--merge")[2]
    assert ids(model.recommend([], categories=["Gifts"])) == ["7"]
    assert len(model.recommend([], 60, categories=["Tea"]).items) == 58
