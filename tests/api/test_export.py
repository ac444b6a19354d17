import re
from pathlib import Path

import numpy as np
import onnx
import onnx.inliner
import onnxruntime
import pytest
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

import starhop
from starhop.inference.onnx_graph import onnx_encoder
from tests.builders import AWKWARD, encoder_of, network_of, scores_of


@pytest.mark.parametrize(("recipe", "settings"), [("fast", {}), ("paper", {}), ("fast", {"layers": 0})])
def test_the_graph_scores_as_the_network_does(recipe, settings):
    network, table = network_of("sgnn-hn", recipe, **settings)
    encoder = encoder_of(network, table)
    graph = onnx_encoder(encoder)
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    scores = [
        encoder.item_vectors.vectors() @ session.run(None, {"clicks": np.array(clicks)})[0]
        for clicks in AWKWARD
    ]
    np.testing.assert_allclose(scores, scores_of(network, table, AWKWARD).detach(), atol=1e-3)


class LpNormalization(OpRun):
    """As OpenVINO and older evaluators have it, with no care for a norm of zero."""

    def _run(self, rows, axis, p):
        return (rows / np.linalg.norm(rows, p, axis, keepdims=True),)


@pytest.mark.parametrize("flat_item", [False, True], ids=["clicks without edges", "an item vector of zeros"])
def test_the_graph_never_divides_by_zero(flat_item):
    network, table = network_of("sgnn-hn", "fast")
    if flat_item:
        table.detach()[AWKWARD[0]] = 0
    encoder = encoder_of(network, table)
    graph = onnx.inliner.inline_local_functions(onnx_encoder(encoder))
    evaluator = ReferenceEvaluator(graph, new_ops=[LpNormalization])
    sessions = np.array([evaluator.run(None, {"clicks": np.array(clicks)})[0] for clicks in AWKWARD])
    expected = scores_of(network, table, AWKWARD).detach()
    np.testing.assert_allclose(
        sessions @ encoder.item_vectors.vectors().T, expected, atol=1e-3, equal_nan=False
    )


def test_the_documented_example_gives_the_models_lists(cli, ring_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ring_model.save("model")
    assert cli("export", "model", "-o", "exported")[0] == 0
    example = {}
    exec(
        re.search(
            r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/serving.md").read_text(), re.DOTALL
        )[1],
        example,
    )
    clicks = ["007", "never seen", "7", "007"]
    assert example["recommend"](clicks) == [item.id for item in ring_model.recommend(clicks).items]


def test_the_default_model_exports_its_network_and_says_so(cli, shop_folder, tmp_path):
    status, _, err = cli("export", shop_folder, "-o", tmp_path)
    assert (status, "network alone" in err) == (0, True)
    assert "not empty" in cli("export", shop_folder, "-o", tmp_path)[2]


def test_a_model_without_the_encoder_is_refused(cli, ring_log, tmp_path):
    starhop.train(ring_log, "s-pop").save(tmp_path / "model")
    status, _, err = cli("export", tmp_path / "model", "-o", tmp_path / "out")
    assert (status, "--model sgnn-hn" in err, (tmp_path / "out").exists()) == (2, True, False)
