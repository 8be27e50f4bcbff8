"""Each operation on rows and blocks, against numpy."""

import numpy as np
import pytest

from bayeslens.engine import simd
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import LANES, address, load, load_block, store, store_block
from bayeslens.engine.sparse import sorting


def lanes(dtype):
    return 32 // np.dtype(dtype).itemsize


@kernel
def float_operations(left, right, out):
    a, b = load(address(left) + 1), load(address(right))
    running = a
    running += b
    running *= 3
    running -= a
    running /= 2.0
    results = (a + b, a - b, a * b, a / b, 2 - a, a / 4, running, simd.minimum(a, b), simd.maximum(a, b))
    for index, result in enumerate(results):
        store(result, address(out) + index * out.shape[1])
    store(simd.where_less(a, b, 7, a), address(out) + len(results) * out.shape[1])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_rows_combine_as_arrays_do_from_any_address(rng, dtype):
    left, b = rng.normal(size=lanes(dtype) + 1).astype(dtype), rng.normal(size=lanes(dtype)).astype(dtype)
    a = left[1:]
    b[:3] = a[0], a[1] + 1, a[2] - 1
    out = np.zeros((11, lanes(dtype)), dtype)
    float_operations(left, b, out)
    expected = [a + b, a - b, a * b, a / b, 2 - a, a / 4, ((a + b) * 3 - a) / 2, np.minimum(a, b)]
    expected += [np.maximum(a, b), np.where(a < b, 7, a), 0 * a]
    assert out == pytest.approx(np.array(expected), rel=100 * float(np.finfo(dtype).eps))


@kernel
def integer_operations(left, right, out):
    a, b = load(address(left)), load(address(right))
    for index, result in enumerate((a + b, a - b, a * b, a ^ b, a & b, a << 5, a >> 5)):
        store(result, address(out) + index * out.shape[1])


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_integer_rows_wrap_round_and_shift_in_zeros(rng, dtype):
    a, b = rng.integers(np.iinfo(dtype).max, size=(2, lanes(dtype)), dtype=dtype)
    a[0] = np.iinfo(dtype).max
    out = np.zeros((7, lanes(dtype)), dtype)
    integer_operations(a, b, out)
    assert np.array_equal(out, [a + b, a - b, a * b, a ^ b, a & b, a << 5, a >> 5])


@kernel
def reinterpret(values, out):
    store(simd.reinterpreted(load(address(values))), address(out))


@pytest.mark.parametrize(("real", "whole"), [(np.float32, np.uint32), (np.float64, np.uint64)])
def test_reinterpreting_keeps_every_bit(rng, real, whole):
    values = rng.normal(size=lanes(real)).astype(real)
    bits, back = np.zeros(len(values), whole), np.zeros_like(values)
    reinterpret(values, bits)
    reinterpret(bits, back)
    assert np.array_equal(bits, values.view(whole))
    assert np.array_equal(back, values)


@kernel
def block_operations(image, vector, out, doubles):
    block = load_block(address(image) + 2, image.shape[1])
    column, row = simd.load_column(address(vector)), load(address(vector))
    results = (block, simd.transposed(block), column * row, block - row, simd.repeat(1.5) + block)
    for index, result in enumerate(results):
        store_block(result, address(out) + index * LANES, out.shape[1])
    store(simd.repeat_double(0.1), address(doubles))


def test_blocks_load_transpose_and_broadcast_as_arrays_do(rng):
    image, vector = rng.normal(size=(8, 13)).astype(np.float32), rng.normal(size=8).astype(np.float32)
    out, doubles, block = np.zeros((8, 40), np.float32), np.zeros(5), image[:, 2:10]
    block_operations(image, vector, out, doubles)
    assert np.array_equal(
        out, np.hstack([block, block.T, np.outer(vector, vector), block - vector, block + 1.5])
    )
    assert list(doubles) == [0.1, 0.1, 0.1, 0.1, 0]


@kernel
def places_up_to(block, limit):
    mask, places = simd.bits_up_to(load_block(address(block), LANES), limit), []
    while mask:
        places.append(simd.lowest_bit(mask))
        mask &= mask - 1
    return places


def test_the_mask_names_the_places_up_to_and_at_the_limit_and_no_nan(rng):
    block = rng.integers(0, 5, 64).astype(np.float32)
    block[[0, 30, 63]] = 2, np.nan, 2
    assert places_up_to(block, np.float32(2)) == list(np.flatnonzero(block <= 2))


@kernel
def sort_columns(table, count, schedule):
    sorting.sort_descending(address(table), count, table.shape[1], schedule)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_comparator_network_sorts_any_number_of_rows(rng, dtype):
    for count in [*range(1, 100), 256, 1024]:
        table = np.full((sorting.padded_length(count), lanes(dtype)), -np.inf, dtype)
        table[:count] = rng.integers(-count, count, (count, lanes(dtype)))
        expected = -np.sort(-table, axis=0)
        sort_columns(table, count, sorting.merge_schedule(count))
        assert np.array_equal(table, expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_scratch_memory_starts_on_a_cache_line(dtype):
    for count, scratch in [(count, simd.aligned_zeros(count, dtype)) for count in range(1, 40)]:
        assert (scratch.ctypes.data % 64, len(scratch), scratch.dtype) == (0, count, dtype)
        assert not scratch.any()


@kernel
def table_operations(source, target, flat):
    given, result, scratch = simd.columns(source, 1), simd.columns(target, 2), simd.rows(flat)
    for i in range(len(source)):
        scratch[i] = given[i]
    scratch[2:][1] += given[1:][0]
    for i in range(len(source)):
        result[i] = scratch[i]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tables_read_and_write_their_own_rows_and_nothing_else(rng, dtype):
    width = lanes(dtype)
    source = rng.normal(size=(5, 11)).astype(dtype)
    target, flat = np.zeros((5, 13), dtype), np.zeros(6 * width, dtype)
    table_operations(source, target, flat)
    expected = source[:, 1 : 1 + width].copy()
    expected[3] += expected[1]
    assert np.array_equal(flat.reshape(6, width), np.pad(expected, ((0, 1), (0, 0))))
    assert np.array_equal(target, np.pad(expected, ((0, 0), (2, 11 - width))))
