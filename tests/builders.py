"""Small builders that several test files share."""

import csv
from dataclasses import asdict, replace
from unittest import mock

import numpy as np
import torch

from starhop.api.model import runtime_of
from starhop.arrays import under
from starhop.graphs.batch import Batch
from starhop.inference.star_encoder import StarEncoder
from starhop.models.base import Job, Run
from starhop.models.kernels import bridge
from starhop.registry import specify
from starhop.sessions import Sessions
from starhop.training.candidates import Sampler
from starhop.training.examples import Source
from starhop.training.gradients import input_items
from starhop.training.rows import EmbeddingTable
from starhop.training.step import Shard, Trainer

CPU = torch.device("cpu")
SMALL = {"dim": 16, "epochs": 3, "min_steps": 0, "batch_size": 96, "learning_rate": 0.03}
SMALL_FLAGS = [f"--set={key}={value}" for key, value in SMALL.items()]
TWO_STAGE = {
    **SMALL,
    "epochs": 1,
    "batch_size": 256,
    "from_network": 20,
    "from_neighbours": 10,
    "from_graph": 10,
}

AWKWARD = [[3], [1, 2], [4, 4], [1, 2, 3, 2, 4], [5, 5, 6, 5, 5, 6], [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 1, 11]]
"""One click, a self-loop, repeated items and steps, and more than ten clicks."""


def tensor_code():
    """Within this, the CPU runs what a GPU would."""
    return mock.patch.object(bridge, "COMPILED_DEVICES", set())


def one_step(network, table, sessions, draws=0, rate=0.5):
    """On all the examples. Returns the trainer and the loss."""
    trainer = Trainer(network.train(), EmbeddingTable(table.detach(), network.longest_row))
    source = Source(sessions, network.settings.max_clicks, CPU)
    sampler = Sampler(sessions.counts(len(table)), draws, 0.5)
    return trainer, float(trainer.step(source, np.arange(sessions.example_count), sampler, rate, 0, Shard()))


def prefixes_of(sessions):
    return Sessions.from_lists(sessions).whole()


def batch_of(sessions, max_clicks=10):
    return Batch(prefixes_of(sessions), max_clicks, CPU)


def job_of(sessions, validate=None):
    sessions = sessions if isinstance(sessions, Sessions) else Sessions.from_lists(sessions)
    return Job(sessions, Run(), validate)


def fitted(name, sessions, recipe="fast", **settings):
    model = specify(name, recipe, settings).build()
    model.fit(job_of(sessions))
    return model


def network_of(name, recipe="fast", items=12, **settings):
    """A network for predicting, with weights large enough for every term to matter, and an item table."""
    torch.manual_seed(0)
    spec = specify(name, recipe, {"dim": 8, **settings})
    network = spec.kind(spec.settings).eval()
    for weight in network.parameters():
        torch.nn.init.normal_(weight, 0, 0.4)
    if name == "gce-gnn":
        network.precompute(Sessions.from_lists(AWKWARD), items)
    return network, torch.randn(items, network.row_width, requires_grad=True)


def scores_of(network, table, sessions):
    batch = batch_of(sessions, network.settings.max_clicks)
    return network.scores(batch, table[input_items(network, batch)[0]], network.candidates(table))


def encoder_of(network, table):
    rows, weights = (
        table.detach().numpy(),
        {name: tensor.numpy() for name, tensor in network.state_dict().items()},
    )
    arrays = {"rows": rows, **under("weights", weights), **under("serving", network.serving_arrays(rows))}
    return StarEncoder(asdict(network.settings), arrays)


def assert_matches(network, table, reference):
    """Scores and gradients equal those of `reference(clicks)`, which scores one session slowly."""
    fast = scores_of(network, table, AWKWARD)
    slow = torch.stack([reference(clicks[-network.settings.max_clicks :]) for clicks in AWKWARD])
    torch.testing.assert_close(fast, slow, rtol=1e-3, atol=2e-4)
    inputs, direction = [table, *network.parameters()], torch.randn_like(fast)
    gradients = [
        torch.autograd.grad(scores, inputs, direction, materialize_grads=True) for scores in (fast, slow)
    ]
    torch.testing.assert_close(*gradients, rtol=2e-3, atol=2e-3)


def dense_scores(model, clicks):
    """A counting model's score for every item."""
    scores = model.scores(prefixes_of([clicks]))
    dense = np.zeros(len(model.counted["support"]))
    dense[scores.items[scores.values > 0]] = scores.values[scores.values > 0]
    return dense


def write_csv(path, log):
    sessions = log.sessions
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["session_id", "item_id", "timestamp"])
        for owner, item, time in zip(sessions.owners, sessions.clicks, sessions.times, strict=True):
            writer.writerow([log.session_ids[owner], log.items.ids[item], time // 10**6])
    return path


def ids(result):
    return [item.id for item in result.items]


def part(log, first, end=None):
    """The log of these sessions alone."""
    end = len(log.sessions) if end is None else end
    return replace(log, sessions=log.sessions.between(first, end), session_ids=log.session_ids[first:end])


def dense_weights(graph):
    """A co-click graph's matrices of affinities and of transitions."""
    items = len(graph.offsets) - 1
    matrices = np.zeros((2, items, items))
    matrices[:, np.repeat(np.arange(items), np.diff(graph.offsets)), graph.neighbours] = graph.weights.T
    return matrices


def all_ids(model):
    items = runtime_of(model).items
    return items.ids_of(range(len(items)))
