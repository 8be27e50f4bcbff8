"""Running the shipped networks."""

from functools import cache
from importlib.resources import files
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint, parallel_map
from bayeslens.engine.runtime import import_onnxruntime

# The U-Nets halve an image three times, and see about as far as the overlap.
_MULTIPLE, _OVERLAP = 8, 24
_LEAST_NOISE = 0.06
_opening = Lock()


def run_network(name: str, inputs: np.ndarray) -> np.ndarray:
    """The output of resources/models/`name`.onnx for N×C×H×W float32 inputs.

    It runs on the calling thread alone, so `parallel_map` and `use_threads` decide how many cores work.
    """
    checkpoint()
    with _opening:
        session = _session(name)
    return session.run(None, {"x": np.ascontiguousarray(inputs)})[0]


def run_in_bands(model: str, inputs: np.ndarray, split: bool) -> np.ndarray:
    """A U-Net's output for C×H×W inputs of any size. If `split`, it goes in two bands, to use a second core.

    The first inputs must be the fine, noisy parts of the output's channels, in units of the noise.
    """
    height, width = inputs.shape[1:]
    padded = np.pad(inputs, [(0, 0), (0, -height % _MULTIPLE), (0, -width % _MULTIPLE)], "symmetric")
    middle = [height // (2 * _MULTIPLE) * _MULTIPLE] if split and height > 8 * _OVERLAP else []

    def run(rows: tuple[int, int]) -> np.ndarray:
        top = max(rows[0] - _OVERLAP, 0)
        output = run_network(model, padded[None, :, top : rows[1] + _OVERLAP])
        return output[0, :, rows[0] - top : rows[1] - top, :width]

    output = np.concatenate(parallel_map(run, list(pairwise([0, *middle, height]))), axis=1)
    # Far from any noise that it was trained on, as in a channel that has none, a network leaves a faint pattern.
    present = np.mean(inputs[: len(output), ::3, ::3] ** 2, axis=(1, 2), keepdims=True)
    output *= np.minimum(present / _LEAST_NOISE**2, 1)
    return output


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
            f"The network {name} cannot be opened: reinstall BayesLens, or choose the nonlocal method."
        ) from error
