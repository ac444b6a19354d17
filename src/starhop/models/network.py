"""The base of every neural model. A network is a forward pass; `starhop.training` does the rest."""

from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from starhop.arrays import Array, Floats, Ints
from starhop.errors import TrainingError
from starhop.graphs.batch import Batch
from starhop.inference.predictor import Scorer
from starhop.models.base import Arrays, Described, setting
from starhop.models.item_info import ItemInfo
from starhop.models.parts.dense import logits
from starhop.models.search_ranges import Between, Multiples, WithinFactor
from starhop.sessions import Sessions
from starhop.support.progress import Advance


@dataclass(frozen=True)
class NetworkSettings:
    dim: int = setting(128, "Width of item vectors.", ge=2, le=4096, search=Multiples((0.5, 1, 2)))
    max_clicks: int = setting(10, "Newest clicks of a session that the network reads.", ge=1, le=500)
    item_init: float = setting(0.005, "Standard deviation of item vectors at the start.", gt=0)
    graph_init: float = setting(
        0.0,
        "Start item vectors from the co-click graph, this many times as long as random ones. 0 does not.",
        ge=0,
    )
    weight_init: Literal["default", "normal", "uniform"] = setting(
        "default",
        "Other weights start as the model's class sets them, or all normal with `weight_std`, "
        "or all uniform within 1/sqrt(dim), item vectors included.",
    )
    weight_std: float = setting(0.1, "Standard deviation for `weight_init=normal`.", gt=0)
    epochs: int = setting(3, "Passes over the training examples.", ge=1, search=Multiples((1, 2)))
    patience: int = setting(
        0, "Keep the best epoch on validation, and stop after this many without a gain. 0 runs all.", ge=0
    )
    batch_size: int = setting(
        0, "The most examples in a step. 0 suits it, and the learning rate, to the cores or the GPU.", ge=0
    )
    min_steps: int = setting(
        300, "A log with too few examples for this many steps gets smaller batches.", ge=0
    )
    learning_rate: float = setting(3e-3, "Adam's rate at its highest.", gt=0, search=WithinFactor(3))
    row_rate: float = setting(
        1.0, "Factor on the learning rate for item vectors.", gt=0, search=WithinFactor(3)
    )
    schedule: Literal["linear", "step", "constant"] = setting(
        "linear", "Warm up and fall to 0, fall tenfold every 3 epochs, or stay."
    )
    weight_decay: float = setting(
        0.0, "L2 penalty, added to the gradients of the weights in use.", ge=0, search=WithinFactor(30)
    )
    decoupled_decay: bool = setting(False, "Apply `weight_decay` as AdamW does, and only to matrices.")
    clip_norm: float = setting(0.0, "Limit on the length of each tensor's gradient. 0 is none.", ge=0)
    negatives: int = setting(
        2048, "Items drawn for each step's softmax. 0 takes all items and updates every row.", ge=0
    )
    negative_power: float = setting(0.5, "Items are drawn in proportion to clicks to this power.", ge=0, le=2)
    gradient_samples: int = setting(
        64,
        "On a CPU, an example's gradient flows through this many draws of its candidates. 0 takes all.",
        ge=0,
    )
    shuffle: bool = setting(True, "Whether to shuffle the examples, or take them oldest first.")
    recency: float = setting(
        2.0,
        "How strongly newer examples come later in an epoch. 0 shuffles evenly.",
        ge=0,
        search=Between(0, 4),
    )
    retrain: bool = setting(
        False,
        "After validation, train from nothing on all sessions, up to the best epoch, in place of continuing.",
    )
    continue_rate: float = setting(
        0.3, "Share of the learning rate for continuing on a few newer sessions. Many raise it.", gt=0
    )
    replay: float = setting(2.0, "Older examples mixed in for each new one when continuing.", ge=0)
    bfloat16: bool = setting(True, "Train with bfloat16 products where the hardware has them.")


PAPER: dict[str, Any] = {
    "batch_size": 512,
    "min_steps": 0,
    "row_rate": 1.0,
    "learning_rate": 1e-3,
    "schedule": "constant",
    "negatives": 0,
    "gradient_samples": 0,
    "recency": 0.0,
    "retrain": True,
    "bfloat16": False,
}
"""Training as papers do it: a softmax over all items, dense Adam, float32, and one run on all data."""

STEP_SCHEDULE: dict[str, Any] = {
    **PAPER,
    "dim": 100,
    "batch_size": 100,
    "schedule": "step",
    "weight_decay": 1e-5,
    "weight_init": "uniform",
    "epochs": 30,
    "patience": 10,
}
"""SR-GNN's training, which later papers took over."""

RAW_SCORES: dict[str, Any] = {"dim": 100, "item_init": 0.05, "learning_rate": 4e-3, "row_rate": 3.0}
"""For the fast recipe of networks that score by raw dot products, whose rows must grow long in few steps."""

LONGEST_PREFIX = "A prefix is cut to its newest 200 clicks, where the authors have no limit."

SettingsType = TypeVar("SettingsType", bound=NetworkSettings)


class Network(Described, nn.Module, Generic[SettingsType]):
    """Scores items after a prefix. The item table is kept outside, and the network is handed rows of it."""

    Settings = NetworkSettings
    longest_row: ClassVar[float | None] = None
    """If set, longer rows of the table are shortened to this, in place, before they are used."""
    trains_itself = False
    """Whether `own_epoch` takes the place of the shared loop."""
    item_info = ItemInfo()
    """The items' ids and catalogue columns, while `precompute` runs."""

    def __init__(self, settings: SettingsType) -> None:
        super().__init__()
        self.settings = settings

    @property
    def row_width(self) -> int:
        """The width of the item table."""
        return self.settings.dim

    def forward(self, batch: Batch, nodes: Tensor) -> Tensor:
        """One vector for each prefix, from the table's row for each node."""
        raise NotImplementedError

    def embed_items(self, rows: Tensor, items: Tensor) -> Tensor:
        """Rows of the table as inputs and candidates alike, for adding what else is known of these items."""
        return rows

    def extra_items(self, batch: Batch) -> Ints | None:
        """Items from outside the prefixes, whose rows then follow the nodes'. The batch is on the CPU."""
        return None

    def candidates(self, rows: Tensor) -> Tensor:
        """Rows of the table as they are scored."""
        return rows

    def scores(self, batch: Batch, nodes: Tensor, candidates: Tensor) -> Tensor:
        """A score for each prefix and candidate."""
        sessions, shape = self(batch, nodes), (batch.size, candidates.shape[1])
        if getattr(sessions, "shape", None) != shape:
            found = tuple(sessions.shape) if isinstance(sessions, Tensor) else type(sessions).__name__
            raise TrainingError(
                f"{type(self).__name__}.forward must give one vector a prefix, of shape {shape}, not {found}."
            )
        return logits(sessions, candidates)

    def own_loss(self, batch: Batch, nodes: Tensor, candidates: Tensor) -> Tensor:
        """The mean loss of a batch. If a class has this, it takes the place of the cross-entropy."""
        raise NotImplementedError

    def extra_loss(self, batch: Batch, nodes: Tensor) -> Tensor | None:
        """A term to add to the cross-entropy. Called in training, straight after `scores`."""
        return None

    def precompute(self, sessions: Sessions, items: int) -> None:
        """Derive something from the training sessions, and again when they grow.

        Tensors, arrays, numbers and layers that it sets are saved.
        """

    def start_epoch(self) -> None:
        """Called before each pass over the examples."""

    def updated_first(self) -> list[nn.Parameter]:
        """Weights that each batch updates in a pass of their own, before a second pass updates the others."""
        return []

    def after_step(self) -> None:
        """Called after each update, for constraints on the weights."""

    def own_epoch(self, rows: Tensor, sessions: Sessions, rng: np.random.Generator, advance: Advance) -> None:
        """One pass in the authors' own manner. It changes `rows` in place, and advances by examples."""
        raise NotImplementedError

    def serving_arrays(self, rows: Floats) -> dict[str, Array]:
        """Arrays to save for a predictor that runs without PyTorch."""
        return {}

    def index_arrays(self, rows: Floats, clicks: Ints, threads: int) -> dict[str, Array]:
        """Arrays to save for the nearest-neighbour index with which `predictor` searches many items."""
        return {}

    def predictor(self, arrays: Arrays) -> Scorer | None:
        """A predictor that runs without PyTorch, built from the saved arrays, if the network has one."""
        return None

    def new_rows(self, count: int) -> Tensor:
        """Rows for items that have not been trained yet."""
        rows = torch.empty(count, self.row_width)
        if self.settings.weight_init == "uniform":
            return rows.uniform_(-(self.settings.dim**-0.5), self.settings.dim**-0.5)
        return rows.normal_(0, self.settings.item_init)

    def initialise(self) -> None:
        """Apply `weight_init`."""
        for weight in self.parameters():
            if self.settings.weight_init == "normal":
                nn.init.normal_(weight, 0, self.settings.weight_std)
            elif self.settings.weight_init == "uniform":
                nn.init.uniform_(weight, -(self.settings.dim**-0.5), self.settings.dim**-0.5)
