"""Running the shipped networks."""

from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.runtime import import_onnxruntime

_opening = Lock()


def run_network(name: str, inputs: np.ndarray) -> np.ndarray:
    """The output of resources/models/`name`.onnx for N×C×H×W float32 inputs.

    It runs on the calling thread alone, so `parallel_map` and `use_threads` decide how many cores work.
    """
    checkpoint()
    with _opening:
        session = _session(name)
    return session.run(None, {"x": np.ascontiguousarray(inputs)})[0]


@cache
def _session(name: str) -> Any:
    onnxruntime = import_onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # Both would keep memory for every size of tile that was ever seen.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    try:
        graph = (files("bayeslens.resources") / "models" / f"{name}.onnx").read_bytes()
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors share no base class.
        raise BayesLensError(
            f"The network {name} cannot be opened: reinstall BayesLens, or choose a method without trained weights."
        ) from error
