"""An ONNX model as a denoiser. Only the worker process imports this."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.runtime import import_onnxruntime

_TYPES = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
# A network of 64 channels needs about 1 GB for a tile of this side.
_LARGEST_SIDE = 1024
# Tiles overlap by twice this, which is more than the reach of DnCNN (17 pixels) or FFDNet (31).
_MARGIN = 48
# A U-Net of up to six halvings takes any size that is a multiple of this.
_MULTIPLE = 64
_ERRORS_ONLY_WHEN_FATAL = 4


class Model:
    """The model gets a batch of one image, on a scale of 0 to 1, and gives the clean image on that scale.

    It gets σ, on that scale too, in a second input or in a last channel if it has either.
    """

    def __init__(self, path: Path, threads: int) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, _ERRORS_ONLY_WHEN_FATAL
        options.add_session_config_entry("session.force_spinning_stop", "1")  # Or it slows the next method.
        self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        inputs = sorted(self._session.get_inputs(), key=lambda each: len(each.shape) != 4)
        if not 1 <= len(inputs) <= 2 or len(inputs[0].shape) != 4 or {i.type for i in inputs} - set(_TYPES):
            found = ", ".join(f"{each.type} {each.shape}" for each in inputs) or "nothing"
            raise BayesLensError(f"it must take N×C×H×W floats, and perhaps σ, but it takes {found}")
        self._image, self._sigma = inputs[0], inputs[1] if len(inputs) == 2 else None
        lengths = [length if isinstance(length, int) else 0 for length in self._image.shape[1:]]
        self._channels_last = 0 < lengths[2] <= 4 and not 0 < lengths[0] <= 4
        self._channels, *self._size = lengths[2:] + lengths[:2] if self._channels_last else lengths
        if self._channels > 4:
            raise BayesLensError(f"it must take 1 to 4 channels, not {self._channels}")

    def __call__(self, image: np.ndarray, sigma: float, white: float) -> np.ndarray:
        """`image` is H×W or H×W×3. A grey model takes each colour apart, and a colour model takes grey as colour."""
        planes, sigma = np.atleast_3d(image).transpose(2, 0, 1) / white, sigma / white
        if self._channels in (1, 2):
            result = np.concatenate([self._in_tiles(plane[None], sigma) for plane in planes])
        elif self._channels and len(planes) == 1:
            result = self._in_tiles(planes.repeat(3, axis=0), sigma).mean(axis=0, keepdims=True)
        else:
            result = self._in_tiles(planes, sigma)
        return result.transpose(1, 2, 0).reshape(image.shape) * white

    def _in_tiles(self, planes: np.ndarray, sigma: float) -> np.ndarray:
        result = np.empty_like(planes)
        spans = (
            _spans(length, side or _LARGEST_SIDE)
            for length, side in zip(planes.shape[1:], self._size, strict=True)
        )
        for (rows, top), (columns, left) in product(*spans):
            tile = self._padded(planes[:, rows, columns], sigma)
            result[:, rows.start + top : rows.stop, columns.start + left : columns.stop] = tile[
                :, top:, left:
            ]
        return result

    def _padded(self, planes: np.ndarray, sigma: float) -> np.ndarray:
        """Padding changes the result at the edges, so it is used only for a model that cannot do without."""
        size = planes.shape[1:]

        def run(multiple: int) -> np.ndarray:
            extra = [
                (0, side - length if side else -length % multiple)
                for length, side in zip(size, self._size, strict=True)
            ]
            return self._run(np.pad(planes, [(0, 0), *extra], "symmetric"), sigma)[:, : size[0], : size[1]]

        try:
            return run(1)
        except Exception:  # onnxruntime's errors share no base class.
            return run(_MULTIPLE)

    def _run(self, planes: np.ndarray, sigma: float) -> np.ndarray:
        with_map = [np.full_like(planes[:1], sigma)] * (self._channels in (2, 4))
        batch = np.concatenate([planes, *with_map])[None]
        batch = batch.transpose(0, 2, 3, 1) if self._channels_last else batch
        feed: dict[str, Any] = {self._image.name: np.ascontiguousarray(batch, _TYPES[self._image.type])}
        if self._sigma is not None:
            shape = [length if isinstance(length, int) else 1 for length in self._sigma.shape]
            for axis in ((1, 2) if self._channels_last else (2, 3)) * (len(shape) == 4):
                if not isinstance(self._sigma.shape[axis], int):
                    shape[axis] = batch.shape[axis]
            feed[self._sigma.name] = np.full(shape, sigma, _TYPES[self._sigma.type])
        output = np.asarray(self._session.run(None, feed)[0])
        result = output.transpose(0, 3, 1, 2) if self._channels_last and output.ndim == 4 else output
        if result.shape != (1, *planes.shape):
            raise BayesLensError(f"it returned the shape {output.shape} for an input of {batch.shape}")
        return result[0]


def _spans(length: int, side: int) -> list[tuple[slice, int]]:
    """Overlapping spans of at most `side`, each with the length at its start that the one before it covers better."""
    margin = min(_MARGIN, side // 4)
    starts = [*range(0, length - side, side - 2 * margin), max(0, length - side)]
    return [(slice(start, min(start + side, length)), margin * bool(start)) for start in starts]
