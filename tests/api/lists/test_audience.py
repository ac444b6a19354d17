"""The batch for abandoned carts."""

import csv
import json
from datetime import UTC, datetime

import pandas as pd
import pyarrow.parquet
import pytest

import starhop
from tests.builders import ids

FORMULA = '=HYPERLINK("https://evil.example")'
CLICKS = [
    ("old", "ann", "Slim Desk", "cart", "2026-04-01T10:00"),
    ("left", "bob", "Rustic Tent", "cart", "2026-04-05T10:00"),
    ("left", "bob", "Slim Kettle", "cart", "2026-04-05T10:01"),
    ("left", "bob", "Slim Kettle", "remove_from_cart", "2026-04-05T10:02"),
    ("bought", "cy", "Rustic Tent", "cart", "2026-04-05T11:00"),
    ("bought", "cy", "Rustic Tent", "purchase", "2026-04-05T11:01"),
    ("looked", "di", "Rustic Tent", "view", "2026-04-05T12:00"),
    ("came back", "ed", "Slim Desk", "cart", "2026-04-05T13:00"),
    ("and bought", "ed", "Slim Desk", "purchase", "2026-04-05T18:00"),
    ("emptied", "flo", "Slim Desk", "cart", "2026-04-05T14:00"),
    ("emptied", "flo", "Slim Desk", "remove_from_cart", "2026-04-05T14:01"),
    ("+tea", FORMULA, "Retro Kettle", "cart", "2026-04-05T15:00"),
]


@pytest.fixture
def write(cli, full_folder, tmp_path):
    def write(name, *options, clicks=CLICKS):
        table = pd.DataFrame(clicks, columns=["session_id", "user_id", "item_id", "event", "timestamp"])
        table.assign(email=table["user_id"] + "@shop.example").to_csv(tmp_path / "day.csv", index=False)
        log = ["--sessions", tmp_path / "day.csv"]
        status, _, err = cli("recommend", full_folder, *log, "--abandoned", "-o", tmp_path / name, *options)
        assert status == 0, err
        return tmp_path / name

    return write


def carts(path):
    return {line["session"]: line["cart"] for line in map(json.loads, path.read_text().splitlines())}


def test_only_carts_that_were_left_get_a_list(write):
    recent = {"left": ["Rustic Tent"], "+tea": ["Retro Kettle"]}
    assert carts(write("all.jsonl")) == {"old": ["Slim Desk"], **recent}
    assert carts(write("recent.jsonl", "--since", "1d")) == recent


def test_a_visitor_who_is_still_shopping_gets_none(write):
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M")
    assert carts(write("none.jsonl", clicks=[("now", "ann", "Slim Desk", "cart", now)])) == {}


def test_csv_has_a_row_a_customer_and_text_stays_text(write, full_folder):
    path = write("mail.csv", "--since", "1d", "--carry", "email", "--field", "price", "-k", 2)
    with path.open(newline="") as file:
        left, formula = csv.DictReader(file)
    expected = starhop.load(full_folder).recommend(
        ["Rustic Tent", "Slim Kettle"], 2, events=["cart", "cart"], fields=["price"]
    )
    assert [left["email"], left["cart"]] == ["bob@shop.example", "Rustic Tent"]
    assert [left["item_1"], left["item_2"]] == ids(expected)
    assert float(left["item_2_price"]) == expected.items[1].fields["price"]
    assert (formula["session"], formula["email"]) == ("'+tea", f"'{FORMULA}@shop.example")


def test_parquet_has_the_same_columns_with_their_types(write):
    path = write("mail.parquet", "--since", "1d", "--carry", "email", "--field", "price", "-k", 1)
    left, formula = pyarrow.parquet.read_table(path).to_pylist()
    assert (left["cart"], formula["email"]) == (["Rustic Tent"], f"{FORMULA}@shop.example")
    assert isinstance(left["items"][0]["fields"]["price"], float)
