"""Models, in the forms that the peers load."""

from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper

from benchmarks.peers.peer import INSTALLED
from ian_inference.models import ModelSettings
from ian_inference.preparation import prepare

_ABOUT = ["config.json", "special_tokens_map.json", "tokenizer_config.json"]


def embedder():
    return _ours(ModelSettings.model_fields["embedding_model"].default)


def reranker():
    return _ours(ModelSettings.model_fields["rerank_model"].default)


def fastembed_cache(folder):
    """MentisDB's model, where it looks for it, so that it downloads nothing."""
    home = folder / "models/models--Qdrant--all-MiniLM-L6-v2-onnx"
    for part in ("refs", "snapshots/local"):
        (home / part).mkdir(parents=True)
    (home / "refs/main").write_text("local")
    for name in ("onnx/model.onnx", "tokenizer.json", *_ABOUT):
        fetched = hf_hub_download("Xenova/all-MiniLM-L6-v2", name)
        (home / "snapshots/local" / Path(name).name).symlink_to(fetched)
    return home.parent


def _ours(model):
    """The int8 graph that we run, so that no peer is slowed by a heavier copy of the model."""
    folder = INSTALLED / "models" / Path(model).name
    if not folder.exists():
        draft = folder.with_name(f"{folder.name}.unfinished")
        prepare(model, draft)
        for name in _ABOUT:
            (draft / name).write_bytes(Path(hf_hub_download(model, name)).read_bytes())
        onnx.save(_taking_batches(onnx.load(draft / "model.onnx")), draft / "model.onnx")
        draft.rename(folder)
    return folder


def _taking_batches(model):
    """Ours takes one text and its positions. Theirs take padded texts and a mask."""
    graph = model.graph
    for each in graph.input:
        each.type.tensor_type.shape.dim[0].dim_param = "texts"
        each.name = each.name.replace("position_ids", "attention_mask")
    graph.initializer.append(numpy_helper.from_array(np.array(1, np.int64), "one"))
    for node in (
        helper.make_node("CumSum", ["attention_mask", "one"], ["position_ids"], exclusive=1),
        helper.make_node("Cast", ["attention_mask"], ["mask"], to=TensorProto.INT32),
    ):
        graph.node.insert(0, node)
    for node in graph.node:
        if node.op_type == "MultiHeadAttention":
            node.input.extend(["", "mask"])
    return model
