import json

import pytest

import starhop
from starhop.catalogue.merge import merged
from starhop.catalogue.read import read_like
from starhop.catalogue.summary import item_lines
from starhop.errors import LogError
from tests.builders import ids
from tests.logs.helpers import notes_of, run_command, write

OLD = (
    "Handle,Title,Body (HTML),Type,Published,Option1 Value,Variant SKU,Variant Inventory Tracker,"
    "Variant Inventory Qty,Variant Inventory Policy,Variant Price,Image Src,Status"
)
NEW = (
    "URL handle,Title,Description,Type,Published on online store,Option1 value,SKU,Inventory tracker,"
    "Inventory quantity,Continue selling when out of stock,Price,Product image URL,Status"
)
SHOPIFY = [
    'tee,Tee,,"Shirts, short",TRUE,S,,shopify,0,deny,12.00,a.jpg,active',
    "tee,,,,,M,tee-m,shopify,3,deny,10.00,,",
    "tee,,,,,L,tee-l,shopify,0,DENY,14.00,,",
    *["tee,,,,,,,,,,,b.jpg,"] * 9,
    "cap,Cap,,Hats,true,One,'007,,0,deny,5.00,,active",
    "pin,Pin,,Hats,true,One,pin-1,shopify,-4,continue,1.00,,active",
    "bag,Bag,,Hats,false,S,,shopify,5,deny,7.00,,active",
    "bag,,,,,M,bag-m,shopify,5,deny,7.00,,",
]


def items(feed, *keys):
    found = map(json.loads, item_lines(feed))
    return {item["id"]: tuple(map(item.get, keys)) if len(keys) > 1 else item[keys[0]] for item in found}


def read(folder, rows, **options):
    return read_like(write(folder, rows), **options)


@pytest.mark.parametrize("header", [OLD, NEW])
def test_shopify(tmp_path, header):
    feed = read(tmp_path, [header, *SHOPIFY])
    assert items(feed, "title", "price", "available", "group") == {
        "tee-m": ("Tee", 10, True, "tee"),
        "tee-l": ("Tee", 14, False, "tee"),
        "007": ("Cap", 5, True, "cap"),
        "pin-1": ("Pin", 1, True, "pin"),
        "bag-m": ("Bag", 7, False, "bag"),
    }
    assert items(feed, "categories")["tee-m"] == ["Shirts, short"]
    assert "SKU: 2." in notes_of(feed)


def test_the_log_s_ids_choose_products_over_variants_and_a_later_file_follows(tmp_path):
    feed = read(tmp_path, [OLD, *SHOPIFY], ids=["tee", "cap", "gone"])
    expected = {"tee": (10, True), "cap": (5, True), "pin": (1, True), "bag": (7, False)}
    assert items(feed, "price", "available") == expected
    assert "from Handle" in notes_of(feed)
    assert "disagree" not in notes_of(feed)
    assert read(tmp_path, [OLD, *SHOPIFY], like=feed).ids == feed.ids


def test_a_mostly_empty_id_does_not_win(tmp_path):
    rows = [f"p{number},P,,,true,One,{'' if number else 'only'},,0,deny,1.00,,active" for number in range(4)]
    feed = read(tmp_path, [OLD, *rows])
    assert (feed.ids, "only 1 of 4" in notes_of(feed)) == (["p0", "p1", "p2", "p3"], True)
    rows = ["sku,title", "a,Hat", ",Pin", ",Cap", ",Bag"]
    with pytest.raises(LogError, match=r"Only 1 of the 4 rows.*--items-column id="):
        read(tmp_path, rows)
    assert read(tmp_path, rows, columns={"id": "sku"}).ids == ["a"]


def test_the_log_s_ids_settle_a_tie_and_find_a_group(tmp_path):
    rows = ["id,sku,item_group_id,stock", "1,a,g,0", "2,b,g,4", "3,c,,0"]
    assert read(tmp_path, rows, ids=["a", "b", "1"]).ids == ["a", "b", "c"]
    assert items(read(tmp_path, rows, ids=["g"]), "available") == {"g": True, "3": False}


def test_a_description_of_thousands_of_lines(tmp_path):
    body = '<p class=""a"">One, two and a fairly long line of words, as descriptions have.</p>\n\n' * 4000
    feed = read(tmp_path, [OLD, SHOPIFY[-4].replace("Cap,,", f'Cap,"{body}",'), SHOPIFY[-3]])
    assert (feed.ids, feed.others["Body (HTML)"][0].count("\n")) == (["007", "pin-1"], 7998)


def test_woocommerce(tmp_path):
    rows = [
        "ID,Type,SKU,Name,Published,Visibility in catalog,Date sale price starts,Date sale price ends,"
        "In stock?,Sale price,Regular price,Categories,Parent",
        '1,variable,,Cup,1,visible,,,0,,,"Home > Cups, Salt\\, pepper",',
        "2,variation,cup-s,Cup S,1,visible,,2099-01-01 23:59:59,backorder,4,5,,id:1",
        "3,variation,cup-l,,0,visible,,2020-01-01 23:59:59,1,6,7,,id:1",
        "4,variable,jug,Jug,'-1,visible,,,1,,,Home,",
        "5,variation,jug-s,Jug S,1,visible,2099-01-01,,1,1,9,,jug",
        "6,simple,tin,Tin,1,hidden,,,1,,2,Home,",
    ]
    feed = read(tmp_path, rows)
    assert items(feed, "title", "price", "available", "group") == {
        "cup-s": ("Cup S", 4, True, "id:1"),
        "cup-l": ("Cup", 7, False, "id:1"),
        "jug": ("Jug", 9, False, "jug"),
        "jug-s": ("Jug S", 9, False, "jug"),
        "tin": ("Tin", 2, False, None),
    }
    assert items(feed, "categories")["cup-l"] == ["Home > Cups", "Salt, pepper"]
    assert items(read(tmp_path, rows, ids=["1", "6"]), "price", "available", "group")["1"] == (
        4,
        True,
        "id:1",
    )


def test_magento(tmp_path):
    rows = [
        "sku,store_view_code,product_type,categories,name,product_online,visibility,price,special_price,"
        "special_price_to_date,is_in_stock,manage_stock,use_config_manage_stock,configurable_variations",
        "cup-s,,simple,,Cup S,1,Not Visible Individually,5.0000,4.0000,12/31/68,1,1,1,",
        'cup,,configurable,"Root/Home,Root/Gifts",Cup,1,"Catalog, Search",,,,1,1,1,"sku=cup-s,size=S"',
        "cup,fr,configurable,,Tasse,,,,,,,,,",
        "part,,simple,,Part,1,Not Visible Individually,3,1,4/26/16,1,1,1,",
        "off,,simple,,Off,2,Catalog,3,,,1,1,1,",
        "set,,bundle,,Set,1,Catalog,40,50,,0,0,0,",
    ]
    feed = read(tmp_path, rows)
    assert items(feed, "title", "price", "available", "group") == {
        "cup-s": ("Cup S", 4, True, "cup"),
        "cup": ("Cup", 4, True, "cup"),
        "part": ("Part", 3, False, None),
        "off": ("Off", 3, False, None),
        "set": ("Set", 20, True, None),
    }
    assert items(feed, "categories")["cup-s"] == ["Root/Home", "Root/Gifts"]


def test_prestashop(tmp_path):
    listed = [
        "Product ID;Name;Reference;Price (tax excl.);Price (tax incl.);Quantity;Status",
        "1;Mug;m;10.000000;12;3;1",
        "2;Jug;j;5;6;3;0",
    ]
    assert items(read(tmp_path, listed), "price", "available") == {"1": (12, True), "2": (6, False)}
    imported = [
        "Product ID;Active (0/1);Name *;Categories (x,y,z...);Price tax excluded;Unit price;Discount percent;"
        "Discount to (yyyy-mm-dd);Quantity;Visibility;Available for order (0 = No, 1 = Yes);"
        "Out of stock action",
        "1;1;Mug;Home,Gifts;10;1;25;2099-01-01;0;both;1;1",
        "2;1;Jug;Home;10;1;25;2018-12-31;5;none;1;0",
        "3;1;Tin;Home;10;1;;;5;;0;0",
    ]
    feed = read(tmp_path, imported)
    assert items(feed, "price", "available") == {"1": (7.5, True), "2": (10, False), "3": (10, False)}
    assert items(feed, "categories")["1"] == ["Home", "Gifts"]


def test_a_merchant_sale_holds_between_its_dates(tmp_path):
    dates = ["", "2020-01-01T13:00-0800/2099-01-01T15:30-0800", "2020-01-01T13:00Z/2020-02-01T13:00Z", "soon"]
    rows = [
        "g:id\tg:price\tg:sale_price\tg:sale_price_effective_date",
        *(f"{at}\t9 USD\t5 USD\t{one}" for at, one in enumerate(dates)),
    ]
    feed = read(tmp_path, rows)
    assert (feed.prices.tolist(), "'soon'" in notes_of(feed)) == ([5, 5, 9, 9], True)
    assert read(tmp_path, rows, columns={"price": "g:price"}).prices.tolist() == [9] * 4


@pytest.mark.parametrize(
    "rows",
    [
        ["ITEM_ID,PRICE,CATEGORY_L1,CATEGORY_L2", "1,2.5,Drama|War,Epic"],
        ["item_id:token\tmovie_title:token_seq\tclass:token_seq", "1\tThe Raid\tDrama War Epic"],
        ["item_id:token\tcategories:token_seq", "1\t'Drama', 'War', 'Epic'"],
        ["1::The Raid, Part 2::Drama|War|Epic", "2::Up::Drama"],
        ["id,category", '1,"Drama, War, Epic"', "2,War"],
        ["id,category", "1,\"['Drama', 'War', 'Epic']\""],
        [{"id": 1, "categories": ["Drama", "War", "Epic"]}],
    ],
)
def test_several_categories_in_a_cell(tmp_path, rows):
    columns = {"id": "1", "category": "3"} if "::" in rows[0] else {}
    assert items(read(tmp_path, rows, columns=columns), "categories")["1"] == ["Drama", "War", "Epic"]


def test_a_comma_may_be_a_part_of_a_category(tmp_path):
    feed = read(tmp_path, ["id,category", '1,"Food, Drink &amp; Tobacco"', "2,Toys"])
    assert items(feed, "categories")["1"] == ["Food, Drink &amp; Tobacco"]


def test_any_catalogue_s_parents_and_statuses(tmp_path):
    rows = [
        "id,parent_id,title,stock,is_hidden",
        "1,0,Cup,0,no",
        "2,1,,5,no",
        "3,0,Jug,5,yes",
        "4,3,,5,no",
        "5,0,Tin,1,no",
    ]
    expected = [
        ("Cup", True, "1"),
        ("Cup", True, "1"),
        ("Jug", False, "3"),
        ("Jug", False, "3"),
        ("Tin", True, None),
    ]
    assert list(items(read(tmp_path, rows), "title", "available", "group").values()) == expected


def test_a_status_and_a_sale_price_hold_through_a_merge(tmp_path):
    whole = read(tmp_path, ["id,price,sale_price,hidden", "a,5,,yes", "b,6,4,no"])
    part = read(tmp_path, ["id,sale_price", "a,3"], like=whole, partial=True)
    assert items(merged(whole, part), "price", "available") == {"a": (3, False), "b": (4, True)}
    assert part.notes == ()
    assert "FALSCH is not known" in notes_of(read(tmp_path, ["id,stock,published", "a,1,FALSCH"]))


def test_what_was_not_used_is_said(tmp_path):
    feed = read(tmp_path, ["shop_article_id,price_net,price_gross,cost_price,units_in_stock", "a,1,2,1,0"])
    assert feed.columns == {"id": "shop_article_id", "availability": "units_in_stock"}
    assert all(
        text in notes_of(feed)
        for text in ("no title", "no price", "price_net, price_gross. ", "price=price_net")
    )


def test_a_model_finds_its_ids_and_matches_each_category(tmp_path, capsys, shop_file):
    model = starhop.train(shop_file, "item-knn", baselines=False, progress=False)
    first, second, third, *_ = known = starhop.read_log(shop_file).items.ids
    cells = {first: "Tea, Gifts", second: "Gifts", third: "Tea"}
    rows = [f'{at},{item},"{cells.get(item, "Rest")}"' for at, item in enumerate(known)]
    path = write(tmp_path, ["id,sku,categories", *rows])
    stocked = starhop.update(model, items=path)
    for name, expected in ("gifts", {first, second}), ("Tea, Gifts", {first}):
        assert set(ids(stocked.recommend(["unseen"], categories=[name]))) == expected
    status, out, _ = run_command(
        capsys, "train", shop_file, "-o", tmp_path / "m", "--model", "item-knn", "--items", path
    )
    assert (status, "id: sku" in out, "no price column" in out) == (0, True, True)


def test_ids_keep_their_marks_for_a_model_that_has_them(tmp_path):
    rows = ["sku,title", "'071,Hat", "b,Pin"]
    assert read(tmp_path, rows).ids == ["071", "b"]
    assert read(tmp_path, rows, ids=["'071"]).ids == ["'071", "b"]
