"""Values that live in vector registers, for numba kernels.

LLVM's loop vectoriser cannot keep a block of sums in registers, which is what a small matrix product or a
recurrence needs to run near the processor's peak. So here are a *row* of 32 bytes (8 float32, 4 float64, or as
many unsigned integers) and a *block* of 8 float32 rows. They combine with each other and with scalars as numpy
arrays would, except that a scalar takes the row's type. The code is generic LLVM, so it compiles for any processor.

Memory is reached through bare pointers, counted in elements, or through a *table* from `rows` or `columns`: table[i]
reads or writes a row, and table[i:] starts at row i. Nothing checks bounds, and neither keeps its array alive: make
them only of a kernel's own arguments.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike

from bayeslens.engine.kernels import inlined, kernel

#: The elements in a row, of 32 and of 64 bits. Each place in a row is called a lane.
LANES = 8
DOUBLE_LANES = 4
Pointer = Any
Row = Any
Table = Any

_ROW_BITS = 256
_CACHE_LINE_BYTES = 64


class _Pointer(types.CPointer):
    """A type of our own, so that other programs' pointers do not gain its arithmetic."""

    def __init__(self, element: Any) -> None:
        super().__init__(element)
        self.name = f"PointerTo{element}"


register_model(_Pointer)(models.PointerModel)


class _Rows(types.Type):
    def __init__(self, count: int, element: Any = types.float32) -> None:
        self.count, self.element = count, element
        super().__init__(f"Rows{count}of{element}")


@register_model(_Rows)
class _RowsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, rows: _Rows) -> None:
        vector = _vector_of(manager.lookup(rows.element).get_value_type())
        super().__init__(manager, rows, ir.ArrayType(vector, rows.count))


_ROW, _BLOCK, _POINTER = _Rows(1), _Rows(LANES), _Pointer(types.float32)


def aligned_zeros(count: int, dtype: DTypeLike) -> np.ndarray:
    """Scratch memory in which no row straddles two cache lines."""
    spare = np.zeros(count + _CACHE_LINE_BYTES // np.dtype(dtype).itemsize, dtype)
    return spare[-spare.ctypes.data % _CACHE_LINE_BYTES // spare.itemsize :][:count]


def _vector_of(element: Any) -> Any:
    return ir.VectorType(element, DOUBLE_LANES if element in (ir.DoubleType(), ir.IntType(64)) else LANES)


def _emits(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Callable[..., Any]]:
    """What an intrinsic returns. `emit` takes the builder and the arguments; rows are lists of vectors."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        arguments = [
            cgutils.unpack_tuple(builder, value) if isinstance(kind, _Rows) else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *arguments)
        if signature.return_type == types.none:
            return context.get_dummy_value()
        return cgutils.pack_array(builder, result) if isinstance(result, list) else result

    return signature, generate


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(lanes))(lanes))


def _splat(builder: Any, scalar: Any) -> Any:
    vector = builder.insert_element(_vector_of(scalar.type)(None), scalar, ir.IntType(32)(0))
    return _shuffle(builder, vector, vector, [0] * vector.type.count)


def _slots(builder: Any, pointer: Any, stride: Any = None) -> list[Any]:
    """Where the vectors of a row lie or, given a stride, those of a block."""
    starts = [pointer]
    if stride is not None:
        starts += [builder.gep(pointer, [builder.mul(stride, stride.type(row))]) for row in range(1, LANES)]
    return [builder.bitcast(start, _vector_of(pointer.type.pointee).as_pointer()) for start in starts]


def _load(builder: Any, *where: Any) -> list[Any]:
    return [builder.load(slot, align=4) for slot in _slots(builder, *where)]


def _store(builder: Any, rows: list[Any], *where: Any) -> None:
    for row, slot in zip(rows, _slots(builder, *where), strict=True):
        builder.store(row, slot, align=4)


@intrinsic
def address(typing: Any, array: Any) -> Any:
    """The pointer to the first element of an array."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return _Pointer(array.dtype)(array), generate


@intrinsic
def load(typing: Any, pointer: Any) -> Any:
    """The row that starts at `pointer`, which need not be aligned."""
    return _emits(_Rows(1, pointer.dtype)(pointer), _load)


@intrinsic
def load_block(typing: Any, pointer: Any, stride: Any) -> Any:
    """The block whose rows start `stride` elements apart."""
    return _emits(_BLOCK(_POINTER, types.intp), _load)


@intrinsic
def load_column(typing: Any, pointer: Any) -> Any:
    """The block whose row i repeats pointer[i]."""

    def emit(builder: Any, pointer: Any) -> list[Any]:
        return [_splat(builder, builder.load(cgutils.gep(builder, pointer, row))) for row in range(LANES)]

    return _emits(_BLOCK(_POINTER), emit)


@intrinsic
def store(typing: Any, row: Any, pointer: Any) -> Any:
    """The reverse of `load`."""
    return _emits(types.none(_Rows(1, pointer.dtype), pointer), _store)


@intrinsic
def store_block(typing: Any, block: Any, pointer: Any, stride: Any) -> Any:
    """The reverse of `load_block`."""
    return _emits(types.none(_BLOCK, _POINTER, types.intp), _store)


@intrinsic
def repeat(typing: Any, scalar: Any) -> Any:
    """The float32 row that holds `scalar` in every lane."""
    return _emits(_ROW(types.float32), lambda builder, scalar: [_splat(builder, scalar)])


@intrinsic
def repeat_double(typing: Any, scalar: Any) -> Any:
    """The float64 row that holds `scalar` in every lane."""
    return _emits(_Rows(1, types.float64)(types.float64), lambda builder, scalar: [_splat(builder, scalar)])


@intrinsic
def transposed(typing: Any, block: Any) -> Any:
    """The block with its rows and lanes exchanged."""

    def emit(builder: Any, rows: list[Any]) -> list[Any]:
        # Three rounds of shuffles, each of which is one instruction on x86.
        for distance, low, high in (
            (1, [0, 8, 1, 9, 4, 12, 5, 13], [2, 10, 3, 11, 6, 14, 7, 15]),
            (2, [0, 1, 8, 9, 4, 5, 12, 13], [2, 3, 10, 11, 6, 7, 14, 15]),
            (4, [0, 1, 2, 3, 8, 9, 10, 11], [4, 5, 6, 7, 12, 13, 14, 15]),
        ):
            rows = [
                _shuffle(builder, rows[i & ~distance], rows[i | distance], high if i & distance else low)
                for i in range(LANES)
            ]
        return [rows[i] for i in (0, 2, 1, 3, 4, 6, 5, 7)]

    return _emits(_BLOCK(_BLOCK), emit)


@intrinsic
def bits_up_to(typing: Any, block: Any, limit: Any) -> Any:
    """A 64-bit mask: bit 8 i + j says whether block[i, j] ≤ limit."""

    def emit(builder: Any, rows: list[Any], limit: Any) -> Any:
        word = ir.IntType(64)
        mask = word(0)
        for index, row in enumerate(rows):
            bits = builder.bitcast(builder.fcmp_ordered("<=", row, _splat(builder, limit)), ir.IntType(LANES))
            mask = builder.or_(mask, builder.shl(builder.zext(bits, word), word(LANES * index)))
        return mask

    return _emits(types.int64(_BLOCK, types.float32), emit)


@intrinsic
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of the lowest set bit."""
    return _emits(types.int64(types.int64), lambda builder, mask: builder.cttz(mask, cgutils.true_bit))


def _lanewise(operands: tuple[Any, ...], emit: Callable[..., Any]) -> tuple[Any, Callable[..., Any]] | None:
    """An operation on rows, blocks and scalars. `emit` takes the builder, the element type and the vectors."""
    kinds = [kind for kind in operands if isinstance(kind, _Rows)]
    if len({kind.element for kind in kinds}) != 1:
        return None
    result = max(kinds, key=lambda kind: kind.count)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        columns = [
            cgutils.unpack_tuple(builder, value) * (result.count // kind.count)
            if isinstance(kind, _Rows)
            else [_splat(builder, context.cast(builder, value, kind, result.element))] * result.count
            for kind, value in zip(operands, values, strict=True)
        ]
        return cgutils.pack_array(
            builder, [emit(builder, result.element, *row) for row in zip(*columns, strict=True)]
        )

    return result(*operands), generate


@intrinsic
def where_less(typing: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
    """np.where(left < right, if_less, otherwise), of rows, blocks and scalars."""

    def emit(builder: Any, _: Any, left: Any, right: Any, if_less: Any, otherwise: Any) -> Any:
        # A flag of our own keeps numba from adding "reassoc" and the rest.
        return builder.select(builder.fcmp_ordered("<", left, right, flags=["contract"]), if_less, otherwise)

    return _lanewise((left, right, if_less, otherwise), emit)


@intrinsic
def reinterpreted(typing: Any, row: Any) -> Any:
    """The bits of floats as unsigned integers, or the other way round."""
    twins = {types.float32: types.uint32, types.float64: types.uint64}
    result = _Rows(1, (twins | {integer: real for real, integer in twins.items()})[row.element])
    return result(row), lambda context, builder, _, values: cgutils.pack_array(
        builder,
        [builder.bitcast(builder.extract_value(values[0], 0), context.get_value_type(result).element)],
    )


@kernel
def minimum(left: Row, right: Row) -> Row:
    """Lane by lane; `right` where either is NaN."""
    return where_less(left, right, left, right)


@kernel
def maximum(left: Row, right: Row) -> Row:
    """Lane by lane; `right` where either is NaN."""
    return where_less(right, left, left, right)


def comparator_network(pairs: list[tuple[int, int]], run: int) -> Any:
    """An intrinsic on two pointers, to rows 0 to `run` − 1 and to the rows from `run` on.

    For each pair of rows in turn, it puts the larger values in the first and the smaller in the second.
    """

    def emit(builder: Any, *starts: Any) -> None:
        firsts = [_slots(builder, start)[0] for start in starts]
        slots = {row: cgutils.gep(builder, firsts[row // run], row % run) for pair in pairs for row in pair}
        rows = {row: builder.load(slot, align=4) for row, slot in slots.items()}
        for upper, lower in pairs:
            a, b = rows[upper], rows[lower]
            rows[upper] = builder.select(builder.fcmp_ordered(">", a, b), a, b)
            rows[lower] = builder.select(builder.fcmp_ordered("<", a, b), a, b)
        for row, slot in slots.items():
            builder.store(rows[row], slot, align=4)

    return intrinsic(lambda typing, first, second: _emits(types.none(first, second), emit))


def _define_operator(operations: tuple[Any, Any], on_floats: str | None, on_integers: str | None) -> None:
    def emit(builder: Any, element: Any, left: Any, right: Any) -> Any:
        if isinstance(element, types.Float):
            return getattr(builder, str(on_floats))(left, right, flags=["contract"])
        return getattr(builder, str(on_integers))(left, right)

    def result_type(left: Any, right: Any) -> Any:
        if all(isinstance(kind, _Rows | types.Float | types.Integer) for kind in (left, right)):
            found = _lanewise((types.unliteral(left), types.unliteral(right)), emit)
            return found and found[0]
        return None

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        found = _lanewise(signature.args, emit)
        return found and found[1](context, builder, signature, values)

    for operation in operations:
        type_callable(operation)(lambda context: result_type)
        for pair in ((_Rows, _Rows), (_Rows, types.Number), (types.Number, _Rows)):
            lower_builtin(operation, *pair)(generate)


_define_operator((operator.add, operator.iadd), "fadd", "add")
_define_operator((operator.sub, operator.isub), "fsub", "sub")
_define_operator((operator.mul, operator.imul), "fmul", "mul")
_define_operator((operator.truediv, operator.itruediv), "fdiv", None)
_define_operator((operator.xor, operator.ixor), None, "xor")
_define_operator((operator.and_, operator.iand), None, "and_")
_define_operator((operator.lshift, operator.ilshift), None, "shl")
_define_operator((operator.rshift, operator.irshift), None, "lshr")


@type_callable(operator.add)
def _type_of_offset_pointer(context: Any) -> Any:
    return lambda left, right: (
        left if isinstance(left, _Pointer) and isinstance(right, types.Integer) else None
    )


@lower_builtin(operator.add, _Pointer, types.Integer)
def _offset_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(values[0], [context.cast(builder, values[1], signature.args[1], types.intp)])


class _Table(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"TableOf{element}")


@register_model(_Table)
class _TableModel(models.StructModel):
    def __init__(self, manager: Any, table: _Table) -> None:
        super().__init__(manager, table, [("start", _Pointer(table.element)), ("stride", types.intp)])


@intrinsic
def _table(typing: Any, start: Any, stride: Any) -> Any:
    signature = _Table(start.dtype)(start, types.intp)
    return _emits(signature, lambda builder, *fields: cgutils.make_anonymous_struct(builder, fields))


@intrinsic
def _lane_count(typing: Any, array: Any) -> Any:
    return types.intp(array), lambda context, *_: context.get_constant(
        types.intp, _ROW_BITS // array.dtype.bitwidth
    )


@inlined
def rows(array: np.ndarray) -> Table:
    """A flat array, cut into one row after another."""
    return _table(address(array), _lane_count(array))


@inlined
def columns(array: np.ndarray, first: int) -> Table:
    """As many columns of a 2-D array in C order as a row has lanes: table[i] is array[i, first : first + lanes]."""
    return _table(address(array) + first, array.shape[1])


def _row_start(context: Any, builder: Any, table: Any, index: Any, kind: Any) -> Any:
    start, stride = cgutils.unpack_tuple(builder, table)
    return builder.gep(start, [builder.mul(context.cast(builder, index, kind, types.intp), stride)])


@type_callable(operator.getitem)
def _type_of_table_item(context: Any) -> Any:
    def result_type(table: Any, index: Any) -> Any:
        if isinstance(table, _Table) and isinstance(index, types.Integer | types.SliceType):
            return _Rows(1, table.element) if isinstance(index, types.Integer) else table
        return None

    return result_type


@lower_builtin(operator.getitem, _Table, types.Integer)
def _get_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start = _row_start(context, builder, values[0], values[1], signature.args[1])
    return cgutils.pack_array(builder, _load(builder, start))


@lower_builtin(operator.getitem, _Table, types.SliceType)
def _skip_rows(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    first = context.make_helper(builder, signature.args[1], values[1]).start
    return builder.insert_value(values[0], _row_start(context, builder, values[0], first, types.intp), 0)


@type_callable(operator.setitem)
def _type_of_table_assignment(context: Any) -> Any:
    def result_type(table: Any, index: Any, row: Any) -> Any:
        fits = (
            isinstance(table, _Table) and isinstance(index, types.Integer) and row == _Rows(1, table.element)
        )
        return types.none if fits else None

    return result_type


@lower_builtin(operator.setitem, _Table, types.Integer, _Rows)
def _set_row(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    start = _row_start(context, builder, values[0], values[1], signature.args[1])
    _store(builder, cgutils.unpack_tuple(builder, values[2]), start)
    return context.get_dummy_value()
