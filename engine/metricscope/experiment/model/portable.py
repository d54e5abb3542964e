"""A linear model in other libraries' formats: ONNX, and sentence-transformers' Dense module."""

import json
from typing import Any

import numpy as np

from metricscope.experiment.model.quantized import INT8_LIMIT

PRODUCER = "metricscope"
DENSE_TITLE = "# A Dense module, written by Metricscope"
#: Old enough for any runtime from 2021 on.
_OPSET, _IR_VERSION = 13, 7


def onnx_bytes(
    matrix: np.ndarray, offset: np.ndarray, normalize: bool, precision: str, scale: float
) -> bytes:
    """A graph from "features", float32 of shape (N, n), to "embeddings" as an index stores them."""
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []
    constants: list[Any] = []

    def apply(operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. Inputs that are not names are constants."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                array = np.asarray(value, np.float32)
                constants.append(numpy_helper.from_array(array, f"constant{len(constants)}"))
            names.append(value if isinstance(value, str) else constants[-1].name)
        output = f"{operator.lower()}{len(nodes)}"
        nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    (n, width), kind = matrix.shape, TensorProto.FLOAT
    z = apply("Gemm", "features", matrix, offset)
    if normalize:
        z = apply("Div", z, apply("Max", apply("ReduceL2", z, axes=[1]), np.finfo("f4").tiny))
    if precision == "int8":
        z = apply("Clip", apply("Round", apply("Mul", z, scale)), -INT8_LIMIT, INT8_LIMIT)
        kind = TensorProto.INT8
    elif precision == "binary":
        # Row i is the bytes that bit i alone packs to, so a product with them packs any bits.
        packing = np.packbits(np.eye(width, dtype=bool), axis=1)
        z = apply("MatMul", apply("Cast", apply("Greater", z, 0), to=kind), packing)
        width, kind = packing.shape[1], TensorProto.UINT8
    nodes.append(helper.make_node("Cast", [z], ["embeddings"], to=kind))
    graph = helper.make_graph(
        nodes,
        "learned distance",
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, ["items", n])],
        [helper.make_tensor_value_info("embeddings", kind, ["items", width])],
        constants,
    )
    versions = {"ir_version": _IR_VERSION, "opset_imports": [helper.make_opsetid("", _OPSET)]}
    return helper.make_model(graph, producer_name=PRODUCER, **versions).SerializeToString()


def dense_files(
    matrix: np.ndarray, offset: np.ndarray, normalize: bool, precision: str, scale: float
) -> dict[str, bytes]:
    """The files of a Dense module's folder, by name. Its README has the steps that Dense lacks."""
    from safetensors.numpy import save

    config = {
        "in_features": matrix.shape[0],
        "out_features": matrix.shape[1],
        "bias": True,
        "activation_function": "torch.nn.modules.linear.Identity",
    }
    weights = {"linear.weight": matrix.T, "linear.bias": offset}
    usage = [
        "from sentence_transformers import SentenceTransformer",
        "from sentence_transformers.sentence_transformer import modules",
        "",
        "encoder = SentenceTransformer(NAME)  # the model that made the embeddings",
        "encoder.append(modules.Dense.load(FOLDER))  # this folder",
        "encoder.append(modules.Normalize())"
        if normalize
        else 'encoder.similarity_fn_name = "euclidean"',
        "vectors = encoder.encode(texts)",
    ]
    if precision != "float32":
        usage.insert(0, "import numpy as np")
        usage.append(
            f"codes = np.rint(vectors * {scale!r}).clip(-127, 127).astype(np.int8)"
            if precision == "int8"
            else "codes = np.packbits(vectors > 0, axis=1)"
        )
    older = "Older releases of the library have these modules in `sentence_transformers.models`."
    readme = [DENSE_TITLE, "", older, "", "```python", *usage, "```", ""]
    return {
        "config.json": json.dumps(config, indent=2).encode(),
        "model.safetensors": save(
            {name: np.ascontiguousarray(array, np.float32) for name, array in weights.items()},
            metadata={"format": "pt", "producer": PRODUCER},
        ),
        "README.md": "\n".join(readme).encode(),
    }
