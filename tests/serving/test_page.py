"""The page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import starhop
from starhop.testing.logs import log_of

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
MARKUP = "<img src=x onerror=\"document.title='run'\">"

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on the PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])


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

    expected = starhop.load(folder).recommend(["Rustic Tent", "Rustic Sleeping Bag"], 8, explain=True)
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
    page.fill("#token", "s3cret")
    page.press("#token", "Enter")
    page.locator("#found").get_by_text(MARKUP).click()
    expect(page.locator("#clicks li")).to_have_text([MARKUP])
    expect(page.locator("#graph title")).to_have_text([MARKUP])
    assert (page.locator("img").count(), page.title()) == (0, "Starhop")
