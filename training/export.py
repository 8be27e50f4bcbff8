"""A trained network as an ONNX file."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime import quantization
from torch import nn


def export(network: nn.Module, path: Path, typical: Sequence[np.ndarray] = ()) -> None:
    """Write a graph for any size that the network takes.

    Given some `typical` C×H×W inputs, its convolutions work in 8 bits, which is up to three times as fast.
    """
    side = getattr(network, "side", 64)
    planes = torch.zeros(1, next(p for p in network.parameters() if p.ndim == 4).shape[1], side, side)
    file = io.BytesIO()
    with warnings.catch_warnings(), torch.no_grad():
        # The newer exporter needs another package, and writes the paths of the source files into the graph.
        warnings.simplefilter("ignore", DeprecationWarning)
        sizes = {0: "count", 2: "height", 3: "width"}
        torch.onnx.export(
            network,
            (planes,),
            file,
            dynamo=False,
            opset_version=17,
            input_names=["x"],
            dynamic_axes={"x": sizes},
        )
    model = onnx.load_from_string(file.getvalue())
    if len(typical):
        _save_in_8_bits(model, path, typical)
    else:
        _save_with_short_weights(model, path)


def _save_in_8_bits(model: onnx.ModelProto, path: Path, typical: Sequence[np.ndarray]) -> None:
    inputs = ({"x": np.ascontiguousarray(planes[None], np.float32)} for planes in typical)
    first = next(at for at, node in enumerate(model.graph.node) if node.op_type == "Conv")
    quantization.quantize_static(
        model,
        path,
        SimpleNamespace(get_next=lambda: next(inputs, None)),
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
        nodes_to_exclude=[node.name for node in model.graph.node[:first]],
        per_channel=True,
        reduce_range=True,  # With 7-bit weights, sums cannot overflow on processors without VNNI.
        activation_type=quantization.QuantType.QUInt8,
        # The usual extremes, since making room for the rarest would leave too few steps for the rest.
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.05},
    )


def _save_with_short_weights(model: onnx.ModelProto, path: Path) -> None:
    """They are stored in 16 bits, and widened on opening."""
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            name, short = weight.name, f"{weight.name}.half"
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), short))
            model.graph.node.insert(0, helper.make_node("Cast", [short], [name], to=onnx.TensorProto.FLOAT))
    onnx.checker.check_model(model)
    onnx.save(model, path)
