"""Going between a plane's pixels and a coarser grid of cells. All arrays are H×W×C."""

import numpy as np

#: Pixels across a cell.
CELL = 4


def block_means(values: np.ndarray, side: int = CELL) -> np.ndarray:
    """Of as many squares as cover the values. The last each way lies flush with the edge."""
    for _ in range(2):
        whole = len(values) // side * side
        sums = sum((values[offset:whole:side] for offset in range(1, side)), values[:whole:side])
        if whole < len(values):
            sums = np.concatenate([sums, values[-side:].sum(axis=0, keepdims=True)])
        values = np.swapaxes(sums / side, 0, 1)
    return values


def enlarged(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The values of cells at every pixel of a plane of `shape`, joined by straight lines."""
    for length in (shape[1], shape[0]):
        cells = np.swapaxes(cells, 0, 1)
        place = np.clip((np.arange(length) + 0.5) / CELL - 0.5, 0, len(cells) - 1)
        before, rest = place.astype(int), (place % 1).astype(np.float32)[:, None, None]
        steps = np.diff(cells, axis=0, append=cells[-1:])[before]
        steps *= rest
        cells = np.add(steps, cells[before], out=steps)
    return cells
