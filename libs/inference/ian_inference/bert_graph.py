"""Builds an int8 ONNX graph from a BERT model's published weights, with no need of torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_CONTRIB = "com.microsoft"
# Seven bits, since processors without VNNI saturate when they add products of eight.
_WEIGHT_RANGE = 63


def bert_graph(config_file: Path, weights_file: Path) -> ModelProto:
    """Takes one text's tokens. Gives a vector for each, or a score if the model is a classifier."""
    config = json.loads(config_file.read_bytes())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError("only BERT models can be converted; export this one as onnx/model.onnx")
    weights = {name.removeprefix("bert."): each for name, each in load_file(weights_file).items()}
    graph = _Graph(weights, config["layer_norm_eps"])
    hidden = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        hidden = graph.layer(hidden, f"encoder.layer.{layer}", config["num_attention_heads"])
    return graph.finish(graph.classifier(hidden) if "classifier.weight" in weights else hidden)


class _Graph:
    """Each method adds nodes, and returns the name of their output."""

    def __init__(self, weights: dict[str, NDArray[Any]], epsilon: float) -> None:
        self._weights, self._epsilon = weights, epsilon
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def embeddings(self) -> str:
        def look_up(table: str, ids: str) -> str:
            rows = self._constant(self._weights[f"embeddings.{table}_embeddings.weight"], "float16")
            return self._node("Cast", self._node("Gather", rows, ids), to=TensorProto.FLOAT)

        words = self._node("Add", look_up("word", "input_ids"), look_up("position", "position_ids"))
        return self._normalised(words, look_up("token_type", "token_type_ids"), "embeddings")

    def layer(self, hidden: str, name: str, heads: int) -> str:
        parts = [
            self._dense(hidden, f"{name}.attention.self.{p}") for p in ("query", "key", "value")
        ]
        attended = self._node("MultiHeadAttention", *parts, domain=_CONTRIB, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        hidden = self._normalised(attended, hidden, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        return self._normalised(self._dense(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def classifier(self, hidden: str) -> str:
        first = self._node("Gather", hidden, self._constant(np.array(0), "int64"), axis=1)
        return self._dense(self._node("Tanh", self._dense(first, "pooler.dense")), "classifier")

    def finish(self, output: str) -> ModelProto:
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "position_ids", "token_type_ids")
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self._nodes, "bert", inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(_CONTRIB, 1)],
            ir_version=9,
        )

    def _dense(self, values: str, name: str) -> str:
        weight = self._weights[f"{name}.weight"].T.astype(np.float32)
        scale = np.maximum(np.abs(weight).max(axis=0), 1e-12) / _WEIGHT_RANGE
        return self._node(
            "DynamicQuantizeMatMul",
            values,
            self._constant(np.round(weight / scale), "int8"),
            self._constant(scale),
            "",
            self._constant(self._weights[f"{name}.bias"]),
            domain=_CONTRIB,
        )

    def _normalised(self, values: str, residual: str, name: str) -> str:
        return self._node(
            "LayerNormalization",
            self._node("Add", values, residual),
            self._constant(self._weights[f"{name}.LayerNorm.weight"]),
            self._constant(self._weights[f"{name}.LayerNorm.bias"]),
            epsilon=self._epsilon,
        )

    def _constant(self, values: NDArray[Any], dtype: str = "float32") -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values.astype(dtype), name))
        return name

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name
