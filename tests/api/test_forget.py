import json

import numpy as np
import pandas as pd
import pytest

import starhop
from starhop.api.model import runtime_of
from starhop.logs.hashes import hash_id
from starhop.sessions import DAY
from tests.builders import TWO_STAGE, ids
from tests.live.helpers import visits

TENT = "Rustic Tent"
HERS = ["Slim Desk", "Retro Kettle", "Urban Apron", "Nordic Trowel"]


@pytest.fixture(scope="module")
def clicks(shop_file):
    """Ann logs in during the first of her two sessions."""
    table = pd.read_csv(shop_file).assign(user_id=lambda table: table.session_id + " user")
    hers = pd.DataFrame(
        {
            "session_id": np.repeat(["hers 1", "hers 2"], 4),
            "item_id": HERS * 2,
            "timestamp": [f"2026-03-1{day}T10:0{at}:00+00:00" for day in (1, 2) for at in range(4)],
            "user_id": [None, None, *["ann"] * 6],
        }
    )
    return pd.concat([table, hers])


def copies(model):
    """Of her sessions, in any array of clicks that the model stores."""
    runtime = runtime_of(model)
    hers = runtime.items.rows(HERS).tobytes()
    return sum(
        array.tobytes().count(hers) for array in runtime.contents.arrays.values() if array.dtype == np.int32
    )


@pytest.mark.parametrize(("name", "settings"), [("starhop", TWO_STAGE), ("v-sknn", {})])
def test_a_user_leaves_both_models_and_the_journal_and_is_not_learned_again(
    clicks, tmp_path, cli, name, settings
):
    folder, journal = tmp_path / "model", tmp_path / "journal.db"
    starhop.train(clicks, name, settings=settings, threads=1).save(folder)
    with starhop.live(folder, journal) as live:
        live.record([*visits(HERS, 1, "secret", user="ann"), *visits([TENT, "Slim Desk"], 2)])
        starhop.update(folder, journal, threads=1).save(folder)
        live.record([*visits([TENT, "her diary"], 3, "private", user="ann"), *visits([TENT], 1, "secret")])
        assert (copies(starhop.load(folder)), "her diary" in ids(live.recommend([TENT], 1000))) == (6, True)

        status, out, _ = cli("forget", folder, "--user", "ann", "--journal", journal, "--json")
        result = json.loads(out)
        assert (status, result["model"], result["previous_model"], result["journal"]) == (0, 12, 8, 11)
        assert "weights" in result["notes"][-1]
        live.record(visits([TENT], 1, "another"))
        assert "her diary" not in ids(live.recommend([TENT], 1000))
        assert live.recommend(session="secret 0").fallback
        on_disk = b"".join(path.read_bytes() for path in tmp_path.glob("journal.db*"))
    assert [word in on_disk for word in (b"secret", b"diary", b'"ann"', b"another")] == [False] * 3 + [True]
    assert (copies(starhop.load(folder)), len(list(folder.glob("arrays-*")))) == (0, 2)
    starhop.rollback(folder)
    assert copies(starhop.load(folder)) == 0
    assert starhop.update(folder, clicks).report.skipped["forgotten"] == 8


@pytest.mark.parametrize(
    ("reading", "asked", "removed"),
    [
        ({}, {"session": "hers 2"}, 4),
        ({"user": "user_id"}, {"session": "hers 1"}, 4),
        ({"session": "none"}, {"user": "ann"}, 6),
        ({"user": "none"}, {"user": "ann"}, 0),
    ],
)
def test_whatever_identifies_a_session(clicks, tmp_path, reading, asked, removed):
    starhop.train(starhop.read_log(clicks, **reading), "s-pop", live=False).save(tmp_path)
    before, result = starhop.load(tmp_path), starhop.forget(tmp_path, **asked)
    after = starhop.load(tmp_path)
    assert result.model == removed == runtime_of(before).clicks.sum() - runtime_of(after).clicks.sum()
    assert any("no user ids" in note for note in result.notes) == (not removed)
    assert after.facts.cutoff == before.facts.cutoff


def test_keep_takes_an_age(clicks, tmp_path):
    model = starhop.train(clicks, "s-pop", keep="20d", live=False)
    assert hash_id("hers 1") in runtime_of(model).window.visitors
    window = runtime_of(starhop.update(model, keep="7d")).window
    starts = window.sessions.times[window.sessions.offsets[:-1]]
    assert 6.9 * DAY < window.sessions.now - starts.min() <= 7 * DAY
    assert set(window.aliases[:, 1]) == set(window.visitors)
    with pytest.raises(starhop.StarhopError, match="90d"):
        starhop.update(model, keep="a while")
