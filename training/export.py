"""A trained network as an ONNX file."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import nn


def export(network: nn.Module, path: Path) -> None:
    """Write a graph for any size that the network takes. Weights are stored in 16 bits, and widened on opening."""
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
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT:
            name, short = weight.name, f"{weight.name}.half"
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), short))
            model.graph.node.insert(0, helper.make_node("Cast", [short], [name], to=onnx.TensorProto.FLOAT))
    onnx.checker.check_model(model)
    onnx.save(model, path)
