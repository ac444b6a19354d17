"""What SGNN-HN's star does in a sample of held-out sessions."""

from typing import Any

import numpy as np

from starhop.api.model import Model, runtime_of
from starhop.arrays import offsets_of, within
from starhop.catalogue.line_up import item_info_for
from starhop.graphs.build import build_graphs
from starhop.registry import Spec
from starhop.sessions import Examples

SAMPLE = 200
_ENOUGH_ITEMS = 4


def has_star(spec: Spec) -> bool:
    return spec.name == "sgnn-hn" and spec.settings.propagation == "star" and spec.settings.layers > 0


def star_weights(spec: Spec, model: Model, examples: Examples) -> list[dict[str, Any]]:
    """Each session's clicks and distinct items, and a gate and an attention weight by layer and item."""
    max_clicks, ids = spec.settings.max_clicks, runtime_of(model).contents.ids
    sample = _sample(examples, len(ids), max_clicks)
    if not len(sample):
        return []
    recommender = _in_pytorch(spec, model)
    seen = recommender.network.layer.seen = []
    recommender.scores(sample)
    gates, attention = np.array([[part.numpy() for part in layer] for layer in seen], float).swapaxes(0, 1)
    graphs, feed = build_graphs(sample, max_clicks), runtime_of(model).feed
    has_categories = feed is not None and "category" in feed.columns
    categories = item_info_for(feed if has_categories else None, ids).column("category")
    return [
        {
            "clicks": [ids[row] for row in sample[at][-max_clicks:]],
            "items": [ids[row] for row in graphs.node_items[own]],
            "categories": [categories[row] for row in graphs.node_items[own]],
            "gates": gates[:, own].round(5).tolist(),
            "attention": attention[:, own].round(5).tolist(),
        }
        for at, own in enumerate(graphs.node_owners == np.arange(len(sample))[:, None])
    ]


def _sample(examples: Examples, items: int, max_clicks: int) -> Examples:
    """Each session's longest prefix of known items. Those with several distinct items come first."""
    unknown = offsets_of(examples.clicks >= items)
    known = examples.take(unknown[examples.ends] == unknown[examples.starts])
    longest_first = known.take(np.argsort(-known.lengths, kind="stable"))
    whole = longest_first.take(np.unique(longest_first.sessions, return_index=True)[1])
    sizes = np.bincount(build_graphs(whole, max_clicks).node_owners)
    return whole.take(np.argsort(-np.minimum(sizes, _ENOUGH_ITEMS), kind="stable")[:SAMPLE])


def _in_pytorch(spec: Spec, model: Model) -> Any:
    """The compiled form that serves SGNN-HN shows nothing of its layers."""
    recommender = spec.build()
    recommender.restore(within(runtime_of(model).contents.arrays, "model"))
    return recommender
