import gzip
from dataclasses import asdict

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from starhop.catalogue.availability import says_available
from starhop.catalogue.prices import read_prices
from starhop.catalogue.values import read_feed
from starhop.datasets.shop import write_shop, write_shop_items
from starhop.errors import LogError, SettingsError
from starhop.logs.read import read_log
from tests.logs.helpers import SHARED, needs_shared, write

COLUMNS = {
    "sku": ["007", "7", "NA"],
    "name": ["Mug, blue", "Café table", None],
    "category": ["Kitchen", None, "Garden"],
    "price": [1.299, 1299.0, None],
    "in_stock": [True, False, True],
    "colour": ["blue", None, "red"],
}
CSV = [
    "sku,name,category,price,in_stock,colour",
    '007,"Mug, blue",Kitchen,1.299,true,blue',
    "7,Café table,,1299.00,false,",
    "NA,,Garden,,true,red",
]
TEXT = "\n".join(CSV)
SEMICOLONS = (
    "List\r\n\r\nSKU;Name;Category;Price (EUR);In stock?;colour;\r\n 007 ;Mug, blue;Kitchen;1,299 €;yes;"
    "blue;\r\n;;;;;;\r\n7;Café table;NULL;1.299,00 €;no;;\r\nNA;;Garden;n/a;Yes;red;\r\n"
)


def parquet(folder):
    pl.DataFrame(COLUMNS).write_parquet(folder / "items.parquet")
    return folder / "items.parquet"


@pytest.mark.parametrize(
    "source",
    [
        lambda folder: write(folder, CSV),
        lambda folder: str(write(folder, gzip.compress(TEXT.encode("utf-8-sig")))),
        lambda folder: write(folder, SEMICOLONS),
        lambda folder: write(folder, pl.DataFrame(COLUMNS).to_dicts(), "items.jsonl"),
        parquet,
        lambda folder: pd.DataFrame(COLUMNS).set_index("sku"),
        lambda folder: pl.DataFrame(COLUMNS),
        lambda folder: pa.table(COLUMNS),
    ],
)
def test_every_kind_of_source_gives_the_same_products(tmp_path, source):
    feed = asdict(read_feed(source(tmp_path)))
    np.testing.assert_array_equal(feed.pop("prices"), [1.299, 1299, np.nan])
    assert feed.pop("available").tolist() == [True, False, True]
    assert feed.pop("stated").tolist() == [True, True, True]
    assert list(feed.pop("columns")) == ["id", "title", "category", "price", "availability"]
    assert feed == {
        "ids": ["007", "7", "NA"],
        "titles": ["Mug, blue", "Café table", ""],
        "categories": ["Kitchen", "", "Garden"],
        "brands": [""] * 3,
        "groups": [""] * 3,
        "others": {"colour": ["blue", "", "red"]},
        "notes": (),
        "reading": {},
        "category_separator": "",
        "time": 0,
        "later_times": {},
        "withdrawn": {},
    }


def test_ids_alone(tmp_path):
    feed = read_feed(write(tmp_path, ["id", "Slim Tent", "Urban Road Bike"]))
    assert (feed.ids, feed.available.all()) == (["Slim Tent", "Urban Road Bike"], True)


def test_floats_give_the_ids_that_a_log_has():
    feed = read_feed(pd.DataFrame({"item_id": [7, None, 8], "category_id": [3, 4, None]}))
    assert (feed.ids, feed.categories) == (["7", "8"], ["3", ""])
    assert "empty item_id: 1" in feed.notes[0]


def test_a_google_merchant_feed(tmp_path):
    rows = [
        "id|title|description|availability|price|sale_price|google_product_category|product_type|item_group_id",
        'a1|12" pan|Steel|in_stock|12.99 USD||536|Home > Pans|a',
        "a2|Lid|Glass|out_of_stock|1,299.00 USD|9 USD|536|Home > Lids|a",
    ]
    feed = read_feed(write(tmp_path, [row.replace("|", "\t") for row in rows]))
    assert (feed.titles, feed.categories) == (['12" pan', "Lid"], ["Home > Pans", "Home > Lids"])
    assert (feed.prices.tolist(), feed.available.tolist()) == ([12.99, 9], [True, False])
    assert feed.groups == ["a", "a"]
    assert list(feed.others) == ["description", "sale_price", "google_product_category"]


def test_a_shopify_export(tmp_path):
    rows = [
        "Handle,Title,Body (HTML),Vendor,Product Category,Type,Variant SKU,Variant Inventory Qty,Status",
        'tee,Tee,"<p>Soft\nand warm</p>",Acme,,Shirts,tee-s,0,active',
        "tee,,,,,,tee-m,4,",
        "tee,,,,,,,,",
        "cap,Cap,,Bolt,,Hats,cap-s,9,draft",
        "cap,,,,,,cap-m,9,",
    ]
    feed = read_feed(write(tmp_path, rows))
    assert feed.ids == ["tee-s", "tee-m", "cap-s", "cap-m"]
    assert (feed.titles[1], feed.brands[1], feed.categories[1]) == ("Tee", "Acme", "Shirts")
    assert feed.available.tolist() == [False, True, False, False]


def test_a_total_is_no_item(tmp_path):
    assert read_feed(write(tmp_path, ["id,title,price", "a,Hat,3", "Total,,3"])).ids == ["a"]
    assert read_feed(write(tmp_path, ["id,title", "a,Hat", "total,Toothpaste"])).ids == ["a", "total"]


@pytest.mark.parametrize("line", ["```", "~~~", "-----"])
def test_a_closing_line_is_no_item(tmp_path, line):
    assert read_feed(write(tmp_path, ["id,title,price", "a,Hat,3", line])).ids == ["a"]


def test_repeated_ids(tmp_path):
    header = "id,title,price,stock"
    same = read_feed(write(tmp_path, [header, "a,Hat,,1", "b,Pin,2,1", "a,Hat,,1"]))
    assert (same.ids, same.notes) == (["a", "b"], ())
    differing = read_feed(write(tmp_path, [header, "b,Pin,2,1", "a,Hat,5,0", "a,Cap,,3"]))
    assert (differing.titles, differing.prices.tolist()) == (["Pin", "Cap"], [2, 5])
    assert differing.available.tolist() == [True, False]
    assert "disagree: 1, such as a." in differing.notes[0]


def test_options_settle_columns_and_encoding(tmp_path):
    path = write(tmp_path, "id,sku,Libellé,status\n1,a,Thé,new\n".encode("cp1252"))
    with pytest.raises(LogError, match="--items-encoding"):
        read_feed(path)
    with pytest.raises(LogError, match=r"id, sku.*--items-column id=NAME"):
        read_feed(path, encoding="cp1252")
    columns = {"id": "SKU", "title": "libellé", "availability": "none"}
    feed = read_feed(path, encoding="cp1252", columns=columns)
    assert (feed.ids, feed.titles, list(feed.others)) == (["a"], ["Thé"], ["id", "status"])
    headless = read_feed(write(tmp_path, ["1,Hat", "2,Title"]), columns={"id": "1", "title": "2"})
    assert headless.titles == ["Hat", "Title"]
    with pytest.raises(SettingsError, match="no role colour"):
        read_feed(path, columns={"colour": "1"})


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        (["id,title"], "is empty"),
        (["thing,title", "a,Hat"], r"--items-column id=NAME.*thing, title"),
        (["1,Hat", "2,Pin"], "no header"),
        (["id,availability", "a,in stock", "b,perhaps"], "available: perhaps"),
        (["id,price", "a,3", "b,ask us"], "'ask us', of item b"),
        (["id,price", 'a,"1,299"', "b,5"], "1,299 may be 1.299 or 1299"),
        (["id,price", "a,1.299", "b,5.50", 'c,"5,50"'], "1.299 may be"),
        (["id,title", "a,Hat", "b,Mug, blue"], "line 3"),
        (["id,title", "4.00638E+12,Hat"], "lost digits"),
    ],
)
def test_refusals(tmp_path, rows, message):
    with pytest.raises(LogError, match=message):
        read_feed(write(tmp_path, rows))


def test_a_few_bad_rows_are_noted(tmp_path):
    rows = ["id,price,sold_out", "a,ask us,", "b,1,no,surplus", "c,2,yes", *(f"{n},3,no" for n in range(200))]
    feed = read_feed(write(tmp_path, rows))
    assert (feed.ids[:3], feed.available[:3].tolist()) == (["a", "c", "0"], [True, False, True])
    assert np.isnan(feed.prices[0])
    assert all(text in " ".join(feed.notes) for text in ("line 3", "ask us", "empty sold_out"))


@pytest.mark.parametrize(
    "prices",
    [
        {"£1,299.00": 1299, "£.50": 0.5, "Free": 0},
        {"£1,299": 1299, "£5": 5},
        {"1.299,00 €": 1299, "1.299 €": 1299, "1\u202f299,5 €": 1299.5, "12,- €": 12},
        {"12,5": 12.5, "1,299": 1.299},
        {"1.299E+01": 12.99, "0.125": 0.125, "1.299": 1.299},
        {"USD 12.99": 12.99, "12.99 USD": 12.99, "US$5": 5, "R$ 9,90": 9.9, "CHF 1\u2019299.50": 1299.5},
        {"Rs. 1,29,999": 129_999, "Rs.500": 500, "49 kr.": 49},
    ],
)
def test_prices(prices):
    assert read_prices(prices, "the test", []) == prices


def test_what_is_not_a_price():
    assert read_prices(["99p", "12k", "10-20", "-5", "1.2.3", "2026-01-01", "5 for 2"], "the test", []) == {}


@pytest.mark.parametrize(
    ("meaning", "texts"),
    [
        (True, ["In Stock", "TRUE", "y", "1", "1,200", "10+", "preorder", "https://schema.org/InStock"]),
        (False, ["out_of_stock", "Sold out", "No", "0", "0.0", "-3", "0 in stock", "not available"]),
        (None, ["maybe", "2026-01-01"]),
    ],
)
def test_availability(meaning, texts):
    assert [says_available(text) for text in texts] == [meaning] * len(texts)


def test_the_simulated_shop(tmp_path):
    write_shop(tmp_path / "log.csv", 200)
    write_shop_items(tmp_path / "items.csv")
    feed = read_feed(tmp_path / "items.csv")
    assert set(read_log(tmp_path / "log.csv").items.ids) <= set(feed.ids)
    assert (len(feed.columns), feed.notes) == (7, ())
    assert 0.9 < feed.available.mean() < 1


@needs_shared
def test_public_files():
    retail = read_feed(SHARED / "logs" / "online-retail-items.csv")
    assert (len(retail), retail.titles[0], retail.prices[0]) == (3558, "INFLATABLE POLITICAL GLOBE", 0.85)
    rees = read_feed(SHARED / "logs" / "rees46-sample.csv")
    assert (len(rees), rees.categories[0], rees.brands[0]) == (501, "computers.components.videocards", "asus")
