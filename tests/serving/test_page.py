"""The console, in headless Chromium."""

import tomllib
from importlib import resources
from urllib.parse import urlsplit

from playwright.sync_api import expect

import starhop
from starhop.testing.logs import log_of
from tests.builders import ids
from tests.experiments.browser import MARKUP


def test_clicking_changes_the_graph_the_list_and_its_reasons(browser, start, folder):
    server, page, requests, errors = start("serve", folder), browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(server.url)
    expect(page.locator("#recommended > li").first).to_contain_text("Popular lately")
    page.fill("#search", "rustic tent")
    expect(page.locator("#found li")).to_have_count(1)
    page.click("#found button")
    page.locator("#recommended").get_by_role("button", name="Rustic Sleeping Bag").click()

    expected = starhop.load(folder).recommend(["Rustic Tent", "Rustic Sleeping Bag"], 10, explain=True)
    expect(page.locator("#recommended button")).to_have_text([item.id for item in expected.items])
    expect(page.locator("#recommended ul li").first).to_have_text(expected.items[0].reasons[0].text)
    assert [page.locator(f"#graph .{part}").count() for part in ("node", "spoke", "step", "star")] == [
        2,
        2,
        1,
        1,
    ]
    page.click("#undo")
    expect(page.locator("#graph .node")).to_have_count(1)
    assert not errors
    assert all(url.startswith(server.url) for url in requests)


def test_item_text_stays_text_and_the_token_is_asked_for(browser, start, tmp_path):
    starhop.train(log_of([[MARKUP, "mug"]] * 12), "sequential-rules").save(tmp_path / "model")
    page = browser.new_page()
    page.goto(start("serve", tmp_path / "model", STARHOP_TOKEN="s3cret").url)
    expect(page.locator("#problem")).to_have_text("This server needs its token.")
    page.fill("#token", "wröng")
    page.press("#token", "Enter")
    expect(page.locator("#problem")).to_have_text("That token is wrong.")
    page.fill("#token", "s3cret")
    page.press("#token", "Enter")
    page.locator("#found").get_by_text(MARKUP).click()
    expect(page.locator("#clicks li")).to_have_text([MARKUP])
    expect(page.locator("#graph title")).to_have_text([MARKUP])
    assert (page.locator("img").count(), page.title()) == (0, "Starhop")


def test_titles_lead_where_there_are_some_and_stay_text(browser):
    """The page's own files, with answers made up here."""
    page, asked = browser.new_page(), []
    listed = [{"id": "b", "title": MARKUP, "reasons": []}, {"id": "constructor", "reasons": []}]
    answers = {
        "model": {"model": "stan", "version": "1", "trained": {"items": 3, "sessions": 9}, "settings": {}},
        "placements": {"placements": {}},
        "items": {"items": ["a", "constructor"], "titles": {"a": MARKUP}},
        "recommend": {"items": listed, "clicks": [], "titles": {"a": MARKUP}},
    }

    def answer(route):
        name = urlsplit(route.request.url).path[1:] or "index.html"
        if name == "recommend":
            asked.append(route.request.post_data_json["clicks"])
        if name in answers:
            route.fulfill(json=answers[name])
        else:
            route.fulfill(path=resources.files("starhop.serving") / "page" / name)

    page.route("**/*", answer)
    page.goto("http://localhost/")
    expect(page.locator("#found li")).to_have_text([f"{MARKUP} a", "constructor"])
    expect(page.locator("#recommended > li")).to_have_text([f"{MARKUP} b", "constructor"])
    page.locator("#found button").first.click()
    expect(page.locator("#clicks li")).to_have_text([f"{MARKUP} a"])
    expect(page.locator("#graph title")).to_have_text([MARKUP])
    assert (asked[-1], page.locator("img").count()) == (["a"], 0)


def test_it_survives_a_restart_and_a_model_swap(browser, start, folder):
    server, page = start("serve", folder), browser.new_page()
    page.goto(server.url)
    page.fill("#search", "rustic tent")
    expect(page.locator("#found li")).to_have_count(1)
    page.click("#found button")
    expect(page.locator("#clicks li")).to_have_count(1)
    server.process.terminate()
    server.process.wait()
    page.locator("#recommended button").first.click()
    expect(page.locator("#problem")).to_contain_text("Trying again")

    start("serve", folder, port=server.port)
    expect(page.locator("#problem")).to_be_hidden(timeout=30_000)
    expect(page.locator("#clicks li")).to_have_count(1)

    cafes = [f"Café {number}" for number in range(25)]
    other = starhop.train(log_of([cafes] * 12), "sequential-rules")
    expect(page.locator("#about")).to_contain_text(other.save(folder, force=True), timeout=30_000)
    expect(page.locator("#clicks li")).to_have_text(["Rustic Tent unknown to the model"])
    page.fill("#search", "cafe")
    expect(page.locator("#found li")).to_have_count(20)
    page.click("#more")
    expect(page.locator("#found li")).to_have_count(25)


def test_a_merchandiser_tries_a_placement_and_changes_stock_on_a_phone(browser, start, full_folder, tmp_path):
    (tmp_path / "placements.toml").write_text('[home]\nk = 4\nbrands = ["Urban"]')
    options = "--placements", tmp_path / "placements.toml", "--journal", tmp_path / "journal.db"
    server, model = start("serve", full_folder, *options), starhop.load(full_folder)
    server.request("GET", "/placements/home?session=s").raise_for_status()
    page = browser.new_page(viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    page.goto(server.url)
    listed = page.locator("#recommended button")
    page.select_option("#list", "placement/home")
    expect(page.locator("#shown li")).to_have_count(4, timeout=30_000)
    page.select_option("#event", "cart")
    page.locator("#found button").first.tap()
    clicks = model.search("", 1)
    expect(listed).to_have_text(ids(model.recommend(clicks, 4, events=["cart"], brands=["Urban"])))
    expect(listed.first).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page.click("summary")
    page.fill("[name=max_price]", "30")
    page.press("[name=max_price]", "Tab")
    cheap = ids(model.recommend(clicks, 5, events=["cart"], brands=["Urban"], max_price=30))
    expect(listed).to_have_text(cheap[:4])
    kept = tomllib.loads(page.locator("#toml").text_content())
    assert kept == {"home": {"k": 4, "brands": ["Urban"], "max_price": 30}}
    page.locator("#recommended").get_by_label("in stock").first.click()
    expect(listed).to_have_text(cheap[1:])
