"""Every study, as a declaration. This module imports no numeric library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from starhop.errors import SettingsError, suggestions

CUSTOM = "custom"
K, LENGTH, NEWEST = "k", "length", "newest"
"""What a study can vary besides a setting. K and the session's length need no more runs."""

_JOINS = {
    f"{join}-{over}": f"sgnn-hn,join={join},join_over={over}"
    for join in ("average", "attention", "gru", "gating", "concat")
    for over in ("pair", "all")
}
_HOGAN_PARTS = {
    "no-graph-attention": "hogan,graph_attention=false",
    "no-self-attention": "hogan,self_attention=false",
    "no-high-order": "hogan,layers=0",
    "no-attention": "hogan,attention=false",
    "no-parts": "hogan,graph_attention=false,self_attention=false,layers=0,attention=false",
    "target-attention": "hogan,target_attention=true",
}
_GRAPH_LAYERS = {
    "star-gcn": "sgnn-hn,graph_layer=gcn",
    "star-gat": "sgnn-hn,graph_layer=gat",
    "ggnn-hn": "sgnn-hn,propagation=gated",
    "gcn-hn": "sgnn-hn,propagation=gated,graph_layer=gcn",
    "gat-hn": "sgnn-hn,propagation=gated,graph_layer=gat",
}
VARIANTS = {
    "sgnn-sr": "sgnn-hn,join=none",
    **_GRAPH_LAYERS,
    "sat-hn": "sgnn-hn,propagation=attention",
    "no-graph": "sgnn-hn,layers=0",
    **_JOINS,
    **_HOGAN_PARTS,
    "hogan-dot": ("hogan,scale=0,input_length=0,item_init=0.05,row_rate=3,start_global=2,start_current=2"),
}
"""Names that any study takes for a model."""


@dataclass(frozen=True)
class Design:
    question: str
    paper: str
    models: Sequence[str]
    """The others are tested against the first."""
    axis: str | None = None
    values: Sequence[Any] = ()
    reference: Any = None
    """The value that the others are tested against. If it is not among them, the first."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """For every model that has them."""
    shows: Literal["scores", "times", "epochs", "gates"] = "scores"


_RIVALS = ("sgnn-hn", "niser-plus", "sr-iem", "csrm")
_KS = (5, 10, 20, 30, 40, 50)

STUDIES = {
    "top-k": Design(
        "Recall, MRR and NDCG for K from 5 to 50", "SGNN-HN 5.1.2, HOGAN", (*_RIVALS, "hogan"), K, _KS
    ),
    "star": Design(
        "The star graph against a gated graph, self-attention and no graph layer",
        "SGNN-HN 5.2",
        ("sgnn-hn", "ggnn-hn", "sat-hn", "no-graph"),
        K,
        _KS,
        settings={"layers": 6},
    ),
    "graph-layers": Design(
        "Gated, convolutional and attentive layers, with and without the star",
        "SGNN-HN 3.1",
        ("sgnn-hn", *_GRAPH_LAYERS),
        settings={"layers": 6},
    ),
    "highway": Design(
        "Twelve ways of joining the layers",
        "SGNN-HN 5.3",
        ("sgnn-hn", "sgnn-sr", *_JOINS),
        settings={"layers": 6},
    ),
    "depth": Design(
        "The number of graph layers",
        "SGNN-HN 5.4",
        ("sgnn-hn", "sgnn-sr", "niser-plus"),
        "layers",
        range(1, 7),
        1,
    ),
    "length": Design("Accuracy by the session's length", "SGNN-HN 5.5", _RIVALS, LENGTH, range(1, 11)),
    "data-size": Design(
        "The newest share of the training sessions",
        "SGNN-HN 5.6",
        _RIVALS,
        NEWEST,
        (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1),
        1,
    ),
    "width": Design(
        "The width of item vectors", "SGNN-HN 5.7", ("sgnn-hn",), "dim", (16, 32, 64, 128, 256, 512), 256
    ),
    "l2": Design(
        "The L2 penalty, on the weights and rows in use",
        "SGNN-HN 5.7",
        ("sgnn-hn",),
        "weight_decay",
        (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3),
        1e-5,
    ),
    "cost": Design(
        "Training and prediction time, parameters and complexity",
        "SGNN-HN 5.8, HOGAN",
        (*_RIVALS, "hogan", "sr-gnn", "lessr"),
        shows="times",
    ),
    "case": Design(
        "The star's gates and attention in one session, layer by layer",
        "SGNN-HN 5.9",
        ("sgnn-hn", "sgnn-sr"),
        settings={"layers": 6},
        shows="gates",
    ),
    "convergence": Design(
        "Validation accuracy against epochs and time",
        "HOGAN",
        ("hogan", "sr-gnn", "lessr"),
        settings={"epochs": 10},
        shows="epochs",
    ),
    "hogan-rivals": Design(
        "HOGAN against graph networks that score as it does: by cosines, and by dot products",
        "HOGAN",
        ("hogan", "niser-plus", "hogan-dot", "sr-gnn", "lessr", "tagnn"),
    ),
    "hogan-parts": Design(
        "HOGAN with each part switched off, with none, and with target attention",
        "HOGAN",
        ("hogan", *_HOGAN_PARTS),
    ),
    "hogan-depth": Design("The number of high-order layers", "HOGAN", ("hogan",), "layers", range(1, 11), 4),
    CUSTOM: Design("Any setting of any model", "", ("starhop",)),
}


def design_of(name: str) -> Design:
    if name not in STUDIES:
        raise SettingsError(f"There is no study {name!r}. {suggestions(name, STUDIES)}")
    return STUDIES[name]
