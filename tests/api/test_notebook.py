"""The section "In a notebook" of docs/python.md."""

import re
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import starhop
from starhop.errors import SettingsError
from starhop.testing.logs import RING
from tests.builders import SMALL, all_ids, ids

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text()
CELL = """
from starhop.models.network import Network
class Last(Network):
    def forward(self, batch, nodes):
        return {} * nodes[batch.last_nodes]
"""


def test_the_example_writes_each_epochs_loss_for_tensorboard(ring_log, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"starhop": starhop, "log": ring_log}
    exec(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], names)
    logged = EventAccumulator("tensorboard").Reload().Scalars("loss")
    history = [one for one in names["model"].history if one["phase"] == "training"]
    assert [one.step for one in logged] == [1, 2, 3]
    assert [one.value for one in logged] == pytest.approx([one["loss"] for one in history])
    assert logged[0].value > logged[-1].value > 0
    assert names["frame"][["view", "k"]].to_numpy().tolist()[1:3] == [["papers", 20], ["new_items", 5]]


def test_a_class_from_a_cell_is_a_model_and_a_new_definition_is_trained_again(ring_log, tmp_path):
    def defined(factor):
        exec(CELL.format(factor), names := {"__name__": "__main__"})
        return names["Last"]

    first, options = defined(1), {"settings": SMALL, "threads": 1, "progress": False}
    runs = [
        starhop.compare(ring_log, one, cache=tmp_path, **options).result["runs"][0]
        for one in (first, first, defined(-1))
    ]
    assert [run["reused"] for run in runs] == [False, True, False]
    model = starhop.train(ring_log, first, checkpoints=tmp_path / "model", **options)
    model.save(tmp_path / "model")
    assert starhop.load(tmp_path / "model", code=first).scores([RING[3]]) == pytest.approx(
        model.scores([RING[3]]), abs=1e-4
    )


@pytest.mark.parametrize("folder", ["shop_folder", "full_folder"])
def test_all_scores_order_the_items_as_a_list_does(folder, request):
    model = starhop.load(request.getfixturevalue(folder))
    clicks = all_ids(model)[:2]
    scores = model.scores(clicks)
    assert np.isfinite(scores).all()
    listed = ids(model.recommend(clicks, 20, repeats=True))
    by_score = [model.item_ids[at] for at in np.argsort(-scores)]
    assert [item for item in by_score if item in listed] == [item for item in listed if item in by_score]
    assert by_score[:20] == listed or folder == "full_folder"  # Its stock takes some off the list.


def test_item_vectors_give_the_similar_items(ring_model, ring_log):
    vectors, at = ring_model.item_vectors(), ring_model.item_ids.index(RING[7])
    nearest = [ring_model.item_ids[row] for row in np.argsort(-vectors @ vectors[at])[1:6]]
    assert ring_model.similar(RING[7], 5).to_frame()["id"].tolist() == nearest
    with pytest.raises(SettingsError, match="no network"):
        starhop.train(ring_log, "s-pop", progress=False).item_vectors()
