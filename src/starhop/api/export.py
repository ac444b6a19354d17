"""The network of a model, for people who serve it with a stack of their own."""

import json
from pathlib import Path

import numpy as np

from starhop.api.model import Model, runtime_of
from starhop.errors import ModelFolderError
from starhop.inference.onnx_graph import onnx_encoder
from starhop.inference.star_encoder import StarEncoder
from starhop.support.outputs import result_folder

FILES = ("encoder.onnx", "item_vectors.npy", "item_ids.json")
_LARGEST_TABLE = 2_000_000_000
"""Bytes. An ONNX file is one protocol buffer, which holds 2 GiB."""


def export(model: Model, folder: Path) -> None:
    """Write `FILES` to a new or empty folder. The second stage has no ONNX form, and is left out."""
    from onnx import inliner

    encoder = runtime_of(model).predictor.scorer
    if not isinstance(encoder, StarEncoder):
        raise ModelFolderError(
            "Only SGNN-HN with its star and its highway can be exported, and this model holds none. "
            "Train with --model sgnn-hn."
        )
    if encoder.item_vectors.rows.nbytes > _LARGEST_TABLE:
        raise ModelFolderError("The item vectors take over 2 GB, which ONNX cannot hold. Raise --min-count.")
    with result_folder(folder, FILES) as (graph, vectors, ids):
        graph.write_bytes(inliner.inline_local_functions(onnx_encoder(encoder)).SerializeToString())
        with vectors.open("wb") as file:
            np.save(file, encoder.item_vectors.vectors())
        ids.write_text(json.dumps(runtime_of(model).contents.ids))
