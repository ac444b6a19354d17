"""The manual's snippet in headless Chromium, on a shop's own origin."""

import functools
import re
import threading
import tomllib
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import starhop
from starhop.live.journal.places import open_journal
from starhop.testing.logs import log_of
from tests.experiments.browser import MARKUP
from tests.serving.conftest import STARHOP, running

DOCS = Path(__file__).parents[2] / "docs"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'
TITLES = {"85123A": "Heart", "mug": "Mug", "tea": "Tea", "22086": MARKUP, "pot": "Pot", "jam": "Jam"}


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("site")
    items = pd.DataFrame(
        {"id": TITLES.keys(), "title": TITLES.values(), "price": 2.5, "category": "Christmas"}
    )
    items = items.assign(brand=items["id"], link="/" + items["id"] + ".html", image_link="/picture.svg")
    items.loc[items["id"] == "22086", ["link", "image_link"]] = "javascript:document.title='run'"
    sessions = [["85123A", "mug", "tea"]] * 9 + [["85123A", "22086"]] * 6 + [["pot", "jam"]] * 4
    starhop.train(log_of(sessions), "sequential-rules", items=items, baselines=False).save(home / "model")
    (home / "placements.toml").write_text(block("storefront.md", "toml").replace("0.1", "0"))
    return home


@pytest.fixture(scope="module")
def server(home):
    arguments = ["serve", home / "model", "--placements", home / "placements.toml", "--public"]
    with running([*arguments, "--journal", home / "journal.db"], home / "log", 1, {}, STARHOP) as server:
        yield server


@pytest.fixture(scope="module")
def shop(home, server):
    """The address of a site with a page for each product."""
    snippet = block("storefront.md", "html").replace("https://recs.shop.example", server.url)
    consent = '<script>if (sessionStorage.getItem("consent")) setConsent(true)</script>'
    for item in TITLES:
        page = f'<!doctype html><html lang="en"><title>Shop</title>{snippet}{consent}<p>Footer'
        (home / f"{item}.html").write_text(page.replace("85123A", item))
    (home / "picture.svg").write_text(PICTURE)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=home)
    ) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def entries(home, kind, session):
    with open_journal(home / "journal.db") as journal:
        return [one.body for one in journal.entries() if one.kind == kind and one.body["session"] == session]


def test_the_snippet_shows_products_and_keeps_nothing_without_consent(page, shop, server):
    assert len(block("storefront.md", "html").splitlines()) <= 10
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{shop}/85123A.html")
    first = page.locator("starhop-list li").first
    expect(first).to_have_text("Mug£2.50")
    expect(first.locator("img")).to_have_js_property("naturalWidth", 9)
    first.click()
    expect(first).to_contain_text("Tea")
    assert page.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [0, 0, ""]
    sent = {url.removeprefix(server.url) for url in requests if url.startswith(server.url)}
    assert sent == {"/widget.js", *(f"/placements/product-page?items={item}" for item in ("85123A", "mug"))}


def test_a_click_by_keyboard_reaches_the_journal_and_changes_the_next_list(page, shop, server, home):
    titles = page.locator("starhop-list [part=title]")
    page.goto(f"{shop}/mug.html")
    expect(titles.filter(has_text="Heart")).to_have_count(1)
    page.evaluate("sessionStorage.setItem('consent', 'yes')")
    page.goto(f"{shop}/85123A.html")
    expect(titles.first).to_have_text("Mug")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(titles.first).to_have_text("Tea")
    expect(titles.filter(has_text="Heart")).to_have_count(0)
    page.evaluate("starhop.track({item: 'mug', event: 'purchase', value: 2.5, id: 'order-1'})")

    session = page.evaluate("starhop.session")
    server.wait_until(lambda: [len(entries(home, kind, session)) for kind in ("event", "list")] == [3, 2])
    view, click, purchase = entries(home, "event", session)
    assert (view["item"], click["item"], purchase["value"]) == ("85123A", "mug", 2.5)
    assert click["list"] == entries(home, "list", session)[0]["list"]
    arm = starhop.impact(home / "journal.db")["placements"]["product-page"]["arms"]["model"]
    assert (arm["clicked_lists"], arm["revenue"]) == (1, 2.5)

    page.evaluate("setConsent(false)")
    assert page.evaluate("[localStorage.length, starhop.session]") == [0, None]


def test_item_text_stays_text_and_the_page_styles_it(page, shop):
    page.goto(f"{shop}/85123A.html")
    card = page.locator("starhop-list li").filter(has_text=MARKUP)
    card.click()
    assert (card.locator("a, img").count(), page.title()) == (0, "Shop")
    page.add_style_tag(content="starhop-list::part(price) { color: rgb(1, 2, 3); }")
    expect(card.locator("[part=price]")).to_have_css("color", "rgb(1, 2, 3)")


@pytest.mark.parametrize("broken", ["**/placements/*", "**/widget.js"])
def test_a_server_that_is_down_leaves_no_hole(page, shop, broken):
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.route(broken, lambda route: route.abort())
    with page.expect_event("requestfailed"):
        page.goto(f"{shop}/85123A.html")
    assert (page.locator("starhop-list").evaluate("list => list.offsetHeight"), errors) == (0, [])


def test_every_recipe_of_the_manual_gives_a_list(home):
    (home / "recipes.toml").write_text(block("lists.md", "toml"))
    model, placements = starhop.load(home / "model"), starhop.read_placements(home / "recipes.toml")
    assert placements.check(model) == []
    for name in tomllib.loads(block("lists.md", "toml")):
        assert placements.show(model, name, items=["mug"]).recommendation.items[0].fields["price"] == 2.5


def test_the_demos_storefront_leads_from_a_list_to_a_purchase(page, start):
    server = start("demo", "--serve", BROWSER="true")
    page.goto(f"{server.url}/shop")
    page.check("#consent")
    page.locator("starhop-list a").first.click()
    expect(page.get_by_role("heading", name="Similar products")).to_be_visible()
    page.click("#add")
    page.click("#cart")
    with page.expect_response("**/events") as sent:
        page.click("#buy")
    assert (sent.value.status, sent.value.request.post_data_json["events"][0]["event"]) == (200, "purchase")
