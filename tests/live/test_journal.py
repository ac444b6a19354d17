import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import starhop
from starhop.errors import JournalError, JournalUnavailableError
from starhop.live.journal.base import ENTRIES_AT_ONCE, Record
from starhop.live.journal.places import is_journal, open_journal
from starhop.sessions import DAY, wall_clock
from tests.redis_server import redis_server

STORED = Path(__file__).with_name("format-1")


@pytest.fixture(params=["sqlite", "redis"])
def place(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "journal.db"
    else:
        with redis_server(tmp_path) as server:
            yield server.url


def event(number, **fields):
    return Record("event", {"session": "s", "item": f"é'{number}", "time": number, **fields})


def test_entries_come_back_in_order_and_an_id_counts_once(place):
    records = [event(number) for number in range(ENTRIES_AT_ONCE + 5)]
    with open_journal(place, create=True) as journal, open_journal(place) as other:
        assert journal.append([event(0, id="a"), event(1, id="a")]) == 1
        assert other.append([event(2, id="a"), *records]) == len(records)
        entries = list(journal.entries())
        assert [entry.body for entry in entries] == [one.body for one in [event(0, id="a"), *records]]
        assert journal.read(entries[-3].position) == entries[-2:]
        assert (journal.newest(), journal.identity()) == (entries[-1], other.identity())
        assert journal.read(journal.position_before(entries[0].received))[0] == entries[0]
        assert journal.read(journal.position_before(wall_clock() + DAY)) == []


def test_old_events_expire_but_changes_to_items_stay_and_positions_go_on(place):
    with open_journal(place, create=True) as journal:
        journal.append([event(0), *(Record("item", {"id": "x", "price": price}) for price in (1.5, 2.5))])
        last = journal.newest()
        journal.expire()
        assert journal.newest("event").body == event(0).body
        journal.expire(keep=1)
        while journal.newest():  # Redis goes by whole milliseconds.
            journal.expire()
        assert journal.item_changes() == {("x", "price"): (last.received, 2.5)}
        journal.append([event(1)])
        assert journal.newest().position > last.position


def test_a_place_without_a_journal_is_not_read_as_an_empty_one(place):
    with pytest.raises(JournalError, match="no journal"), open_journal(place) as journal:
        journal.newest()


@pytest.mark.parametrize("kind", ["log", "database", "newer"])
def test_another_file_is_refused_and_left_as_it_is(ring_model, tmp_path, kind):
    path = tmp_path / "file"
    if kind == "log":
        path.write_text("session,item\n" * 100)
    else:
        if kind == "newer":
            shutil.copyfile(STORED / "journal.db", path)
        with closing(sqlite3.connect(path)) as database:
            database.executescript("CREATE TABLE orders (id); PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(JournalError, match="newer release" if kind == "newer" else "journal"):
        starhop.live(ring_model, path)
    assert (path.read_bytes(), is_journal(path)) == (before, kind != "log")


def test_nothing_is_acknowledged_once_the_file_is_deleted(tmp_path):
    with open_journal(tmp_path / "journal.db", create=True) as journal:
        journal.append([event(0)])
        assert (tmp_path / "journal.db").stat().st_mode & 0o077 == 0
        (tmp_path / "journal.db").unlink()
        with pytest.raises(JournalUnavailableError):
            journal.append([event(1)])


def test_a_journal_stored_in_format_1_still_opens(place):
    """Never write these files again."""
    if isinstance(place, Path):
        shutil.copyfile(STORED / "journal.db", place)
    else:
        import redis

        with redis.Redis.from_url(place) as client:
            for command in json.loads((STORED / "redis.json").read_text()):
                client.execute_command(*command)
    with open_journal(place) as journal:
        assert [[one.kind, one.body] for one in journal.entries()] == json.loads(
            (STORED / "entries.json").read_text()
        )
        assert {key: value for key, (_, value) in journal.item_changes().items()} == {
            ("Rustic Camping Mat", "availability"): False,
            ("Rustic Camping Mat", "price"): 9.5,
        }
        assert journal.append([event(0, id="first")]) == 0
    log = starhop.read_log(place, context="region")
    assert [log.items.ids[item] for item in log.sessions[0]] == ["Rustic Tent", "Café 007"]
    assert (log.sessions.events.tolist(), log.user_ids[log.sessions.users[0]]) == ([0, 2], "ann")
    arm = starhop.impact(place)["placements"]["home"]["arms"]["model"]
    assert (arm["clicked_lists"], arm["revenue"]) == (1, 12.5)
