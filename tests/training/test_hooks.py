"""What a network of the user's is given, and what becomes of what it makes."""

import numpy as np
import pandas as pd
import pytest
import torch

import starhop
from starhop.api.model import runtime_of
from starhop.errors import SettingsError, TrainingError
from starhop.models.item_info import ItemInfo
from starhop.models.network import Network
from starhop.models.parts.sparse import take
from starhop.registry import specify
from starhop.sessions import Sessions
from starhop.testing.logs import RING, log_of, ring_sessions
from starhop.training.precomputed import Precomputed
from starhop.training.rows import EmbeddingTable
from tests.builders import AWKWARD, SMALL, ids, network_of, one_step, scores_of


class LastClick(Network):
    def forward(self, batch, nodes):
        return take(nodes, batch.last_nodes)


class OwnTable(Network):
    """It ignores the shared table."""

    def precompute(self, sessions, items):
        self.inputs, self.outputs = (torch.nn.Embedding(items, 16) for _ in range(2))
        self.mean_length, self.bias = float(sessions.lengths.mean()), np.zeros(items, np.float32)

    def scores(self, batch, nodes, candidates):
        last, items = batch.node_items[batch.last_nodes], batch.candidate_items
        return self.inputs(last) @ self.outputs(items).T / self.mean_length + torch.tensor(self.bias)[items]


def train(log, model, **more):
    return starhop.train(
        log, model, settings=SMALL | more.pop("settings", {}), threads=1, progress=False, **more
    )


def test_a_batch_has_times_and_targets_in_training_and_times_alone_in_scoring():
    seen = []

    class Watching(LastClick):
        def forward(self, batch, nodes):
            seen.append((self.training, batch))
            return super().forward(batch, nodes)

    sessions = [[f"{start + step}" for step in range(14)] for start in range(60)]
    log = log_of(sessions)
    model = train(log, Watching, holdout="10%", live=False, baselines=False)
    starhop.evaluate(model, log, progress=False)
    numbers = torch.tensor([int(item) for item in model.item_ids])
    for training, batch in seen:
        hours, seconds = np.divmod(batch.click_times.numpy() // 10**6 - 1_700_000_000, 3600)
        assert (hours + seconds).tolist() == numbers[batch.node_items[batch.click_nodes]].tolist()
        if training:
            assert (numbers[batch.targets] == numbers[batch.node_items[batch.last_nodes]] + 1).all()
            assert (batch.candidate_items[batch.target_columns] == batch.targets).all()
            assert (batch.candidate_items[batch.node_columns] == batch.node_items).all()
        else:
            assert batch.targets is None
    assert {training for training, _ in seen} == {True, False}


def test_precompute_reads_ids_and_the_catalogue_by_row(ring_log):
    seen = []

    class Reading(LastClick):
        def precompute(self, sessions, items):
            info = self.item_info
            seen.append((list(info.ids), info.column("brand"), info.codes("brand", 1000)))
            with pytest.raises(SettingsError, match=r"no column 'brnad'.*brand"):
                info.column("brnad")

    brands = {item: f"brand {at % 3}" for at, item in enumerate(RING[1:])}
    model = train(ring_log, Reading, items=pd.DataFrame({"id": list(brands), "brand": list(brands.values())}))
    names, column, codes = seen[-1]
    assert names == model.item_ids
    assert column == [brands.get(item) for item in names]
    assert len(set(zip(column, codes, strict=True))) == len(set(codes)) == 4
    assert codes[names.index(RING[0])] == 0


def test_a_table_made_in_precompute_learns_loads_and_takes_new_items(ring_log, tmp_path):
    model = train(ring_log, OwnTable, settings={"epochs": 10, "learning_rate": 0.1})
    model.save(tmp_path)
    loaded = starhop.load(tmp_path, code=OwnTable)
    assert loaded.scores([RING[5]]) == pytest.approx(model.scores([RING[5]]))
    assert [ids(loaded.recommend([item], 1)) for item in RING[:20]] == [[item] for item in RING[1:21]]
    later = log_of([*ring_sessions(), *[[RING[30], "new"], [RING[1], RING[2]]] * 30])
    updated = starhop.update(loaded, later, force=True, threads=1, progress=False)
    assert "new" in updated.item_ids
    assert [ids(updated.recommend([item], 1)) for item in RING[:20]] == [[item] for item in RING[1:21]]


def test_a_table_keeps_each_items_row_when_others_retire():
    network = OwnTable(specify(OwnTable).settings)
    made, sessions = Precomputed(network), Sessions.from_lists([[0, 1]])
    made.update(sessions, ItemInfo().first(5))
    before = network.inputs.weight.detach().clone()
    assert made.update(sessions, ItemInfo().first(3), np.array([0, 2, 4]))
    assert torch.equal(network.inputs.weight, before[[0, 2, 4]])


def test_what_cannot_be_saved_is_refused_before_any_step(ring_log):
    class WithDict(LastClick):
        def precompute(self, sessions, items):
            self.facts = {"scale": 2}

        def forward(self, batch, nodes):
            assert not self.training
            return self.facts["scale"] * super().forward(batch, nodes)

    with pytest.raises(TrainingError, match=r"self.facts, which cannot be saved"):
        train(ring_log, WithDict)


def test_a_result_of_the_wrong_shape_is_named(ring_log):
    class ByNode(Network):
        def forward(self, batch, nodes):
            return nodes

    with pytest.raises(
        TrainingError, match=r"ByNode.forward must give one vector a prefix, of shape \(\d+, 16\)"
    ):
        train(ring_log, ByNode)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("gce-gnn", {"layer_dropout": 0, "global_dropout": 0}), ("bert4rec", {"masked": 0})],
    ids=["extra items", "own loss"],
)
def test_the_rows_get_the_gradient_of_the_mean_loss(name, settings, monkeypatch):
    network, table = network_of(name, dropout=0, bfloat16=False, **settings)
    sessions, found = Sessions.from_lists(AWKWARD), torch.zeros_like(table)
    examples = sessions.examples()
    scores = scores_of(network, table, [examples[at].tolist() for at in range(len(examples))])
    expected = torch.nn.functional.cross_entropy(scores, torch.tensor(examples.targets).long())
    (gradient,) = torch.autograd.grad(expected, table)
    monkeypatch.setattr(
        EmbeddingTable, "step", lambda self, items, grads, *_: found.index_copy_(0, items, grads)
    )
    assert one_step(network, table, sessions)[1] == pytest.approx(expected.item(), rel=1e-4)
    torch.testing.assert_close(found, gradient, rtol=2e-3, atol=1e-4)


def test_the_paper_recipe_trains_from_nothing_up_to_its_best_epoch_and_no_further(ring_log):
    model = train(
        ring_log, "sr-gnn", recipe="paper", settings={"epochs": 6, "patience": 1, "schedule": "constant"}
    )
    best = int(model.facts.notes[0].split()[1])
    assert [one["epoch"] for one in model.history if one["phase"] != "training"] == list(range(1, best + 1))
    assert any(note.startswith("Unlike the paper") for note in model.facts.notes)
    once = train(ring_log, "sr-gnn", recipe="paper", settings={"epochs": best, "patience": 0}, validate=False)
    assert {one["phase"] for one in once.history} == {"training"}
    assert (once.facts.validation.figures["examples"], len(once.history)) == (0, best)
    assert runtime_of(once).parameter_count == runtime_of(model).parameter_count > 16 * len(RING)


@pytest.mark.parametrize(
    ("model", "recipe", "settings", "marks"),
    [
        ("sgnn-hn", "fast", {}, ["fast recipe"]),
        ("sgnn-hn", "paper", {}, []),
        ("sgnn-hn", "paper", {"dim": 8}, ["changed settings"]),
        ("hogan", "best", {}, ["reconstruction", "best recipe"]),
        ("v-sknn", "fast", {}, []),
        ("starhop", "fast", {}, []),
        (LastClick, "paper", {}, ["no paper recipe"]),
    ],
)
def test_a_model_that_is_not_its_papers_is_marked(model, recipe, settings, marks):
    assert specify(model, recipe, settings).caveats == marks


def test_a_missing_recipe_is_said(ring_log):
    assert "has no recipe `paper`" in train(ring_log, LastClick, recipe="paper").facts.notes[-1]


@pytest.mark.parametrize("seed", range(6))
def test_sgnn_hn_starts_with_positive_weights_on_the_clicks_for_any_seed(seed):
    torch.manual_seed(seed)
    spec = specify("sgnn-hn")
    network = spec.kind(spec.settings)
    network.initialise()
    assert network.attention.vector.sum().item() / 2 == pytest.approx(1, abs=1e-4)
