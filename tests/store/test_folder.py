import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy

import starhop
from starhop.api.model import runtime_of
from starhop.errors import ModelFolderError
from starhop.ranking.columns import FORMAT_3_NAMES
from starhop.store import read
from starhop.store.manifest import version_of
from starhop.testing.logs import RING
from tests.builders import ids, prefixes_of


@pytest.fixture(scope="module")
def other(ring_log):
    return starhop.train(ring_log, "s-pop", min_count=35)


@pytest.fixture
def folder(ring_model, tmp_path):
    ring_model.save(tmp_path / "model")
    return tmp_path / "model"


def rewrite(folder, signed, **changes):
    content = {**json.loads((folder / "manifest.json").read_text()), **changes}
    (folder / "manifest.json").write_text(
        json.dumps({**content, "version": version_of(content)} if signed else content)
    )


def test_a_folder_is_json_and_safetensors(folder):
    files = json.loads((folder / "manifest.json").read_text())["files"]
    assert sorted(json.loads((folder / files["items"]).read_text())) == sorted(RING)
    theirs, ours = safetensors.numpy.load_file(folder / files["arrays"]), read.read_folder(folder).arrays
    assert {name: (array.dtype, array.tolist()) for name, array in ours.items()} == {
        name: (array.dtype, array.tolist()) for name, array in theirs.items()
    }


def test_replacing_a_model_twice_deletes_its_files_and_spares_those_who_have_it_open(
    folder, other, ring_model, ring_log
):
    opened, files = starhop.load(folder), set(folder.glob("arrays-*"))
    starhop.train(ring_log, "item-knn").save(folder)
    other.save(folder)
    assert not files & set(folder.iterdir())
    assert starhop.load(folder).facts.model == "s-pop"
    assert opened.recommend(["7"]) == ring_model.recommend(["7"])


def test_a_reader_follows_a_model_that_is_replaced_under_it(folder, other, monkeypatch):
    manifests = [read.read_manifest(folder)]
    shutil.rmtree(folder)
    other.save(folder)
    manifests.append(read.read_manifest(folder))
    monkeypatch.setattr(read, "read_manifest", lambda *_: manifests.pop(0))
    assert starhop.load(folder).facts.model == "s-pop"


def test_a_manifest_that_only_mentions_the_format_is_left_alone(ring_model, tmp_path):
    (tmp_path / "manifest.json").write_text('{"name": "starhop-model-dashboard"}')
    with pytest.raises(ModelFolderError, match="manifest"):
        ring_model.save(tmp_path)


@pytest.mark.parametrize("name", ["notes.txt", "manifest.json", "arrays-mine.safetensors", ".env"])
def test_a_folder_that_holds_something_else_is_left_alone(ring_model, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(ModelFolderError, match=name):
        ring_model.save(tmp_path)
    with pytest.raises(ModelFolderError, match="is a file"):
        ring_model.save(tmp_path / name / "model")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [(name, "{}")]


def flip(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


@pytest.mark.parametrize("pattern", ["manifest.json", "items-*", "arrays-*"])
@pytest.mark.parametrize(
    "harm", [Path.unlink, flip, lambda path: os.truncate(path, 0), lambda path: os.truncate(path, 40)]
)
def test_damage_is_refused_by_the_files_name_and_can_be_written_over(folder, ring_model, pattern, harm):
    (path,) = folder.glob(pattern)
    harm(path)
    with pytest.raises(ModelFolderError, match=path.name):
        starhop.load(folder)
    ring_model.save(folder)
    assert starhop.load(folder).facts == ring_model.facts


@pytest.mark.parametrize(
    ("signed", "changes", "words"),
    [
        (False, {"format_version": 99, "unheard_of": 1}, "newer release"),
        (True, {"model": "from-the-future"}, "newer release"),
        (False, {"cutoff": 0}, "has been changed"),
        (True, {"files": {"items": "../secret.json", "arrays": "x"}}, "bad 'files'"),
        (True, {"model": "narm", "settings": {}}, "do not fit"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(folder, signed, changes, words):
    rewrite(folder, signed, **changes)
    with pytest.raises(ModelFolderError, match=words):
        starhop.load(folder)


def test_a_counting_model_runs_without_pytorch(other, tmp_path):
    other.save(tmp_path)
    code = "import starhop, sys; starhop.load(sys.argv[1]).recommend(['7']); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0


def test_a_model_saved_in_format_1_still_gives_its_lists():
    """The default model, with its ranker, trained on the simulated shop. Never write these files again."""
    kept = Path(__file__).with_name("format-1")
    model = starhop.load(kept / "model")
    for case in json.loads((kept / "lists.json").read_text()):
        scores = {item.id: item.score for item in model.recommend(case["clicks"], 5, explain=True).items}
        assert scores == pytest.approx(case["scores"], abs=1e-3)


def test_a_model_saved_in_format_2_still_gives_its_lists_and_takes_an_update(tmp_path):
    """The same with event types, a catalogue and one update. Never write these files again."""
    kept = Path(__file__).with_name("format-2")
    model = starhop.load(kept / "model")
    for case in json.loads((kept / "lists.json").read_text()):
        scores = {item.id: item.score for item in model.recommend(k=5, **case["asked"]).items}
        assert scores == pytest.approx(case["scores"], abs=1e-3)
    rows = (f"late,{item},2026-03-29T10:00:0{at}Z,view\n" for at, item in enumerate(["Classic Tent", "pegs"]))
    (tmp_path / "day.csv").write_text("session_id,item_id,timestamp,event\n" + "".join(rows))
    updated = starhop.update(model, tmp_path / "day.csv", threads=1)
    assert (updated.report.clicks, updated.facts.updates, "pegs" in runtime_of(updated).contents.ids) == (
        2,
        2,
        True,
    )


def test_the_previous_model_of_format_2_is_kept_through_a_change_of_stock(tmp_path):
    """Format 2 kept the manifest of the model before in a file of its own."""
    kept, folder = Path(__file__).parent, tmp_path / "model"
    shutil.copytree(kept / "format-1/model", folder)
    (folder / "manifest.json").rename(folder / "previous.json")
    shutil.copytree(kept / "format-2/model", folder, dirs_exist_ok=True)
    nightly, (best, second) = starhop.load(folder), ids(starhop.load(folder).recommend(["Rustic Tent"], 2))
    sold_out = pd.DataFrame({"id": [best], "availability": ["sold out"]})
    starhop.update(folder, items=sold_out, merge=True).save(folder)
    nightly.save(folder, replaces=nightly.version)
    assert ids(starhop.load(folder).recommend(["Rustic Tent"], 1)) == [second]
    starhop.rollback(folder)
    restored = starhop.load(folder)
    assert restored.facts.trained == starhop.load(kept / "format-1/model").facts.trained
    assert best not in ids(restored.recommend(["Rustic Tent"], 1000))
    assert not (folder / "previous.json").exists()


@pytest.mark.parametrize("name", ["format-3", "format-4"])
def test_a_model_saved_in_a_later_format_still_gives_its_lists_and_takes_an_update(name):
    """The same with a context, orders, a live ranker and a draft. Never write these files again."""
    kept = Path(__file__).with_name(name)
    model, stored = starhop.load(kept / "model"), json.loads((kept / "lists.json").read_text())
    with starhop.live(model) as live:
        live.record(stored["events"])
        for case in stored["cases"]:
            result = getattr(live if case["live"] else model, case["kind"])(**case["asked"])
            assert {item.id: item.score for item in result.items} == pytest.approx(case["scores"], abs=1e-3)
    assert (model.search("ENT peg rustic"), model.title("pegs")) == (["pegs"], "Rustic Tent Pegs")
    clicks = pd.DataFrame(stored["events"]).rename(
        columns={"session": "session_id", "item": "item_id", "time": "timestamp"}
    )
    stock = pd.DataFrame({"id": ["Slim Tent"], "availability": ["in stock"]})
    day = clicks.drop(columns="context").assign(region="north")
    updated = starhop.update(model, day, items=stock, merge=True, force=True, threads=1)
    assert (updated.report.clicks, updated.facts.updates, updated.facts.orders) == (len(day), 2, 12)
    assert updated.fields("Slim Tent", ["available"]) == {"available": False}


@pytest.mark.parametrize("name", ["format-2", "format-3"])
def test_stored_trees_explain_their_lists_and_outlast_an_update(name, tmp_path):
    model = starhop.load(Path(__file__).with_name(name) / "model")
    visit = ["Rustic Tent", ids(model.recommend(["Rustic Tent"], 2))[1]]
    day = pd.DataFrame(
        {
            "session_id": f"late {at // 2}",
            "item_id": visit[at % 2],
            "timestamp": f"2026-03-29T10:{at // 2:02}:0{at % 2}Z",
            "event": "view",
            "region": "north",
        }
        for at in range(100)
    )
    starhop.update(model, day, force=True, threads=1).save(tmp_path)
    before, after = (runtime_of(one).predictor for one in (model, starhop.load(tmp_path)))
    assert (
        [trees.text.tobytes() for trees in after.ranker.trees]
        == [trees.text.tobytes() for trees in before.ranker.trees]
        != []
    )
    assert set() < set(after.ranker.names) <= set(FORMAT_3_NAMES)
    prefixes = prefixes_of([[1, 2]])
    for reranker in before, after:
        candidates = reranker.candidates(prefixes, reranker.network.scored(prefixes))
        rows = candidates.features[candidates.present]
        assert np.ptp(reranker.ranker.scores(rows) - reranker.ranker.contributions(rows).sum(1)) < 1e-6
    assert model.recommend(["Rustic Tent"], 1, explain=True).items[0].reasons[0].contribution > 0
