import gzip

import pytest

from starhop.catalogue.values import read_feed
from starhop.errors import LogError
from starhop.logs.formats import xml_feed
from tests.logs.helpers import write

GOOGLE = 'xmlns:g="http://base.google.com/ns/1.0"'
FIELDS = """<g:id>007</g:id><title><![CDATA[Thé & pot]]></title><g:price>9.00 EUR</g:price>
    <g:shipping><g:price>4.00 EUR</g:price></g:shipping><g:availability>out of stock</g:availability>
    <g:product_type>Tea</g:product_type><g:product_type>Gifts &gt; Small</g:product_type>"""
RSS = f"<rss {GOOGLE}><channel><title>Shop</title><item>{FIELDS}</item></channel></rss>"
FEEDS = {
    "RSS": '\n<?xml version="1.0"?>' + RSS,
    "Atom": f'<feed xmlns="http://www.w3.org/2005/Atom" {GOOGLE}><entry>{FIELDS}<id>t:1</id></entry></feed>',
    "Latin-1": ('<?xml version="1.0" encoding="ISO-8859-1"?>' + RSS).encode("latin-1"),
    "UTF-16": RSS.encode("utf-16"),
    "gzip": gzip.compress(RSS.encode("utf-8-sig")),
}


@pytest.mark.parametrize("content", FEEDS.values(), ids=FEEDS)
def test_feeds(tmp_path, content):
    feed = read_feed(write(tmp_path, content))
    assert (feed.ids, feed.titles, feed.prices[0], feed.available[0]) == (["007"], ["Thé & pot"], 9, False)
    assert feed.categories_in(feed.categories[0]) == ["Tea", "Gifts > Small"]


def test_no_entity_is_loaded(tmp_path):
    outside = write(tmp_path, "private", "outside.txt")
    for entity in f'SYSTEM "{outside.as_uri()}"', '"text"':
        with pytest.raises(LogError, match="declares an XML entity"):
            read_feed(write(tmp_path, f"<!DOCTYPE rss [<!ENTITY e {entity}>]>" + RSS.replace("007", "&e;")))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (RSS.replace("Shop", "Tea & Co"), "not well-formed.*line 1"),
        (RSS[:-9], "not well-formed"),
        ("<?xml version='1.0'?><shop><offer/></shop>", "no <item>"),
        ("<rss>" + "<a>" * 64, "limit of 64 levels"),
        (RSS.replace("007", "7" * 2_100_000), "limit of 2,000,000"),
    ],
    ids=range(5),
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(LogError, match=message):
        read_feed(write(tmp_path, content))


def test_the_limit_on_size_is_that_of_the_unpacked_feed(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_feed, "MAX_XML_BYTES", 1000)
    with pytest.raises(LogError, match="limit of 1,000 bytes"):
        read_feed(write(tmp_path, gzip.compress(RSS.replace("Shop", " " * 1000).encode())))
