"""Examples cost as much as training on them, so they are made once, kept on disk and shown many times."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from bayeslens.engine import use_threads

_SHARD = 100


def made_ahead(
    make: Callable[[np.random.Generator], Any],
    count: int,
    seed: int,
    folder: Path,
    dtype: DTypeLike = np.float16,
) -> list[Any]:
    """`count` examples. Each has its own seed, so an interrupted run goes on with the same ones."""
    folder.mkdir(parents=True, exist_ok=True)
    examples: list[np.ndarray] = []
    for first in range(0, count, _SHARD):
        path, draft = folder / f"{seed}-{first}.npy", folder / "draft.npy"
        if not path.exists():
            print(f"Making example {first + 1} of {count}", flush=True)
            with use_threads(1):
                shard = [make(np.random.default_rng([seed, first + index])) for index in range(_SHARD)]
            np.save(draft, np.array(shard, dtype))
            draft.replace(path)
        examples.extend(np.asarray(np.load(path, mmap_mode="r")))
    return examples[:count]


def random_crop(rng: np.random.Generator, example: np.ndarray, side: int) -> np.ndarray:
    """A square of a C×H×W example, in any of its eight orientations."""
    top, left = (rng.integers(length - side + 1) for length in example.shape[1:])
    down, across, transposed = rng.choice([-1, 1], 3)
    crop = example[:, top : top + side, left : left + side][:, ::down, ::across]
    return crop.swapaxes(1, 2) if transposed < 0 else crop
