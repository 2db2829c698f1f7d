"""Atomic changes to one cell of an array of integers or floats, for threads that share it.

Each is sequentially consistent, and raises `IndexError` for an index outside the array. A value is
first converted to the array's type. All can be called from Python as well as from compiled code.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from graphmill.olap.programs import function
from graphmill.olap.structs import intrinsic
from graphmill.parallel import Array

_ORDER = "seq_cst"


def _fits(array: Any, index: Any) -> bool:
    return (
        isinstance(array, types.Array)
        and array.ndim == 1
        and array.mutable
        and isinstance(array.dtype, (types.Integer, types.Float))
        and isinstance(index, types.Integer)
    )


def _cell(context: Any, builder: Any, type: Any, array: Any, index: Any) -> Any:
    """The cell's address, as that of an integer: LLVM compares and swaps nothing else."""
    struct = context.make_array(type)(context, builder, array)
    size = builder.extract_value(struct.shape, 0)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", index, size)):
        context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    pointer = cgutils.get_item_pointer(context, builder, type, struct, [index])
    return builder.bitcast(pointer, ir.IntType(type.dtype.bitwidth).as_pointer())


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        cell = _cell(context, builder, array, *given)
        bits = builder.load_atomic(cell, _ORDER, array.dtype.bitwidth // 8)
        return builder.bitcast(bits, context.get_value_type(array.dtype))

    return (array.dtype(array, types.intp), generate) if _fits(array, index) else None


@intrinsic
def _swap(_: Any, array: Any, index: Any, old: Any, new: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        cell = _cell(context, builder, array, *given[:2])
        bits = [builder.bitcast(value, cell.type.pointee) for value in given[2:]]
        return builder.extract_value(builder.cmpxchg(cell, *bits, _ORDER), 1)

    if _fits(array, index):
        return types.boolean(array, types.intp, array.dtype, array.dtype), generate
    return None


@intrinsic
def _as_cell(_: Any, array: Any, value: Any) -> Any:
    return array.dtype(array, array.dtype), lambda context, builder, _, given: given[1]


def _fetching(operation: str) -> Callable[..., Any]:
    """An intrinsic that applies one of LLVM's atomic operations, and gives the value before it."""

    def fetch(_: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
            cell = _cell(context, builder, array, *given[:2])
            name = operation if isinstance(array.dtype, types.Integer) else f"f{operation}"
            typed = builder.bitcast(cell, given[2].type.as_pointer())
            return builder.atomic_rmw(name, typed, given[2], _ORDER)

        if _fits(array, index):
            return array.dtype(array, types.intp, array.dtype), generate
        return None

    return intrinsic(fetch)


_add, _subtract, _set_bits = map(_fetching, ("add", "sub", "or"))


@function
def cas(array: Array, index: int, old: Any, new: Any) -> bool:
    """Write `new` if the cell has the very bits of `old`, and tell whether it did."""
    swapped: bool = _swap(array, index, old, new)
    return swapped


@function
def write_min(array: Array, index: int, value: Any) -> bool:
    """Write the value if it is below the cell's, and tell whether it was."""
    held = _load(array, index)
    while _as_cell(array, value) < held:
        if _swap(array, index, held, value):
            return True
        held = _load(array, index)
    return False


@function
def write_max(array: Array, index: int, value: Any) -> bool:
    """Write the value if it is above the cell's, and tell whether it was."""
    held = _load(array, index)
    while _as_cell(array, value) > held:
        if _swap(array, index, held, value):
            return True
        held = _load(array, index)
    return False


@function
def write_add(array: Array, index: int, value: Any) -> Any:
    """Add to the cell, and give what it held before."""
    return _add(array, index, value)


@function
def write_sub(array: Array, index: int, value: Any) -> Any:
    """Subtract from the cell, and give what it held before."""
    return _subtract(array, index, value)


@function
def write_or(array: Array, index: int, bits: Any) -> Any:
    """Set bits of an integer cell, and give what it held before."""
    return _set_bits(array, index, bits)
