"""Huge logs take other paths through the code. With tiny limits, small logs take them too."""

import errno
import mmap
import os
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

from starhop.errors import StarhopError
from starhop.history.history import training_history
from starhop.history.split import by_first_click, first_of_newest, split_newest
from starhop.logs.database import blaming, open_database
from starhop.logs.hashes import hash_ids
from starhop.logs.read import read_log
from starhop.logs.summary import session_lines, summarize
from starhop.sessions import Sessions
from starhop.support import spill
from tests.logs.helpers import lines, run_command, write


def shrink(monkeypatch, piece=211):
    monkeypatch.setattr(spill, "LARGE", piece + 1)
    monkeypatch.setattr(spill, "PIECE", piece)


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", array), mmap.mmap)


def untidy_frame(baskets):
    """Overlapping sessions in no order, with ties, duplicates, padding, dropped rows and one robot."""
    rng = np.random.default_rng(0)
    sessions = rng.permutation(np.append(rng.integers(400, size=2500), [7] * 1300))
    steps = rng.integers(4, size=len(sessions)) * np.where(
        sessions == 7, rng.integers(99, size=len(sessions)), 1
    )
    return pd.DataFrame(
        {
            "session": [f"{' ' * (n % 9 == 0)}visit-é-{one:012}" for n, one in enumerate(sessions)],
            "user": [f"u/{one % 50}" if one % 7 else None for one in sessions],
            "item": rng.zipf(1.3, len(sessions)) % 300,
            "time": 1_770_000_001 + 100 * sessions + (0 if baskets else 70 * steps),
            "event": rng.choice(
                ["view", "cart", "purchase", "impression"], len(sessions), p=[0.7, *[0.1] * 3]
            ),
            "place": rng.integers(9, size=len(sessions)),
        }
    )


def everything(frame, options):
    log = read_log(frame, **options)
    history = training_history(log, "10%", 2)
    outer = split_newest(history.sessions, 100)
    parts = [log.sessions, history.sessions, history.boundary, outer, split_newest(outer.older, 100)]
    return log, [summarize(log), list(session_lines(log)), history.items.ids, *map(asdict, parts)]


@pytest.mark.parametrize(
    ("baskets", "options"),
    [
        (False, {}),
        (False, {"user": "user", "gap": "1m", "order": "place"}),
        (False, {"time": "none"}),
        (True, {}),
    ],
)
def test_mapping_changes_no_result(monkeypatch, baskets, options):
    frame = untidy_frame(baskets)
    small, expected = everything(frame, options)
    shrink(monkeypatch)
    large, found = everything(frame, options)
    assert (is_mapped(small.sessions.clicks), is_mapped(large.sessions.clicks)) == (False, True)
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize("piece", [7, 10_000])
def test_passes_agree_with_their_definitions(monkeypatch, piece):
    shrink(monkeypatch, piece)
    rng = np.random.default_rng(1)
    lists = [rng.integers(60, size=size).tolist() for size in rng.geometric(0.3, 50)] + [[1], [2]]
    plain = Sessions.from_lists(lists)
    sessions = Sessions(plain.clicks, plain.offsets, rng.integers(20, size=len(plain.clicks)))
    in_time = plain.clicks[np.argsort(sessions.times, kind="stable")]
    assert by_first_click(sessions).tolist() == list(dict.fromkeys(in_time.tolist()))
    assert by_first_click(plain).tolist() == list(dict.fromkeys(plain.clicks.tolist()))
    assert sessions.counts(70).tolist() == np.bincount(plain.clicks, minlength=70).tolist()

    even, chosen = sessions.keep(plain.clicks % 2 == 0), rng.integers(52, size=30)
    wanted = [kept for one in lists if (kept := [item for item in one if item % 2 == 0])]
    assert [even[at].tolist() for at in range(len(even))] == wanted
    assert sessions.take(chosen).clicks.tolist() == [item for at in chosen for item in lists[at]]
    from_here_on = [sum(len(one) - 1 for one in lists[at:]) for at in range(len(lists))]
    for limit in (0, 1, 17):
        first = next(at for at, count in enumerate(from_here_on) if count <= limit)
        assert first_of_newest(sessions, limit)[0] == min(first, from_here_on.index(0) - 1)


def test_a_division_copies_only_the_newest_sessions():
    sessions = Sessions.from_lists([[0, 1, 2]] * 4 + [[2, 3, 0]])
    split = split_newest(sessions, 2)
    assert np.shares_memory(split.older.clicks, sessions.clicks)
    assert (split.newest.clicks.tolist(), split.newest.sessions.tolist()) == ([2, 7, 0], [4, 4])


def test_hashes_are_those_of_saved_models():
    hashes = [-7399327668573206450, 3394012004367669963, 16519917228176381]  # The last ends in a zero byte.
    assert hash_ids(["visit-1", "é", "s96"]).tolist() == hashes


def test_a_full_disk_is_a_clear_error(tmp_path, monkeypatch, capsys):
    def full(*arguments):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    shrink(monkeypatch, 2)
    monkeypatch.setattr(os, "posix_fallocate", full, raising=False)
    status, _, error = run_command(capsys, "inspect", write(tmp_path, lines()))
    assert (status, "TMPDIR" in error) == (2, True)


def test_so_is_one_that_duckdb_finds():
    with open_database() as database:
        database.run("SET memory_limit = '20MB'; SET max_temp_directory_size = '1MB'")
        with pytest.raises(StarhopError, match="TMPDIR"), blaming("the log"):
            database.run("CREATE TABLE large AS SELECT hash(range) FROM range(10000000)")
