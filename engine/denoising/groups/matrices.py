"""Algebra on small dense matrices whose sides are multiples of 8, stored row by row without gaps."""

import numpy as np

from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import (
    LANES,
    Pointer,
    load,
    load_block,
    load_column,
    store,
    store_block,
    transposed,
)


@kernel
def add_product(
    out: Pointer, start: Pointer, start_stride: int, left: Pointer, right: Pointer, shape: tuple[int, int, int],
    lower: bool,
) -> None:  # fmt: skip
    """out = start + leftᵀ right, for `shape` = (rows, columns, depth).

    A `start_stride` of 0 repeats one row. With `lower`, blocks above the diagonal are skipped.
    """
    rows, columns, depth = shape
    for i in range(0, rows, LANES):
        for j in range(0, i + LANES if lower else columns, LANES):
            total = load_block(start + (i * start_stride + j), start_stride)
            for k in range(depth):
                total += load_column(left + (k * rows + i)) * load(right + (k * columns + j))
            store_block(total, out + (i * columns + j), columns)


@kernel
def transpose(out: Pointer, matrix: Pointer, rows: int, columns: int) -> None:
    for i in range(0, rows, LANES):
        for j in range(0, columns, LANES):
            store_block(
                transposed(load_block(matrix + (i * columns + j), columns)), out + (j * rows + i), rows
            )


@kernel
def mirror(matrix: Pointer, size: int, first: int, last: int) -> None:
    """Complete the rows from `first` up to `last` of a symmetric matrix from its blocks below the diagonal."""
    for i in range(first, last, LANES):
        for j in range(i + LANES, size, LANES):
            block = load_block(matrix + (j * size + i), size)
            store_block(transposed(block), matrix + (i * size + j), size)


@kernel
def sweep(matrix: Pointer, size: int, scratch: Pointer) -> None:
    """Turn a positive definite M with no entry above 1 into 2 I − M⁻¹. Only its lower blocks are read.

    Sweeping pivot k, of value d, subtracts v vᵀ / d, where v is row k less 1 at k. Eight such updates are
    collected in `scratch` (16 rows) and applied as one product.
    """
    vectors, scaled = scratch, scratch + LANES * size
    for first in range(0, size, LANES):
        mirror(matrix, size, first, first + LANES)
        for step in range(LANES):
            k = first + step
            pivot = matrix[k * size + k]
            for earlier in range(step):
                pivot += scaled[earlier * size + k] * vectors[earlier * size + k]
            factor = np.float32(-1) / pivot
            for j in range(0, size, LANES):
                row = load(matrix + (k * size + j))
                for earlier in range(step):
                    row += load(scaled + (earlier * size + j)) * vectors[earlier * size + k]
                store(row, vectors + (step * size + j))
                store(row * factor, scaled + (step * size + j))
            vectors[step * size + k] = pivot - np.float32(1)
            scaled[step * size + k] = (pivot - np.float32(1)) * factor
        add_product(matrix, matrix, size, vectors, scaled, (size, size, LANES), True)
    mirror(matrix, size, 0, size)
