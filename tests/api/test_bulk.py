import json

import pyarrow.parquet
import pytest

import starhop
from starhop.api.lists import bulk

LOG = "session,item\n007,Rustic Tent\n007,Rustic Sleeping Bag\n=1+1,gone\nb,Slim Desk\nb,gone\n"
SESSIONS = {"007": ["Rustic Tent", "Rustic Sleeping Bag"], "=1+1": ["gone"], "b": ["Slim Desk", "gone"]}


@pytest.fixture
def write(cli, shop_folder, tmp_path):
    (tmp_path / "now.csv").write_text(LOG)
    return lambda *options: cli("recommend", shop_folder, "--sessions", tmp_path / "now.csv", *options)


@pytest.mark.parametrize("name", ["lists.jsonl", "it's [1].parquet"])
def test_each_session_gets_the_list_that_it_would_get_alone(write, shop_folder, tmp_path, monkeypatch, name):
    monkeypatch.setattr(bulk, "_ITEMS_AT_ONCE", 40)
    path = tmp_path / name
    for k in 5, 3:  # The second run replaces the first one's file.
        assert write("-o", path, "-k", k, "--exclude", "Rustic Camping Mat")[0] == 0
    with path.open("rb") as file:
        records = (
            list(map(json.loads, file)) if "jsonl" in name else pyarrow.parquet.read_table(file).to_pylist()
        )
    model = starhop.load(shop_folder)
    assert records == [
        {"session": session, **model.recommend(clicks, 3, exclude=["Rustic Camping Mat"]).as_dict()}
        for session, clicks in SESSIONS.items()
    ]
    assert {path.name for path in tmp_path.iterdir()} == {"now.csv", name}


def test_a_log_is_never_overwritten(write, tmp_path):
    path = tmp_path / "clicks.jsonl"
    path.write_text('{"session": "a", "items": ["mug"]}\n')
    status, _, err = write("-o", path)
    assert (status, "would overwrite" in err, "mug" in path.read_text()) == (2, True, True)


def test_a_failure_keeps_the_earlier_lists(write, tmp_path):
    path = tmp_path / "lists.jsonl"
    write("-o", path)
    before = path.read_text()
    assert write("-o", path, "-k", 0)[0] == 2
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == (before, 2)


@pytest.mark.parametrize(
    ("options", "words"),
    [([], "-o FILE"), (["-o", "x.txt"], ".parquet"), (["-o", "absent/x.jsonl"], "Cannot write")],
)
def test_mistakes_are_named(write, options, words):
    status, _, err = write(*options)
    assert (status, words in err) == (2, True)
