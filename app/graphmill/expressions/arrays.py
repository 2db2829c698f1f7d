"""Moves fixed-width values between Arrow and NumPy. Arrow 8 does it bit by bit, or not at all."""

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array


def unpack(values: pa.Array) -> tuple[Array, Array | None]:
    """The values, with times as integers; and a mask of the valid ones, unless all are."""
    valid = _bits(values, 0) if values.null_count else None
    if values.type == pa.bool_():
        return _bits(values, 1), valid
    if not len(values):
        return np.empty(0, _numpy_type(values.type)), None
    whole = np.frombuffer(
        values.buffers()[1], _numpy_type(values.type), values.offset + len(values)
    )
    return whole[values.offset :], valid


def pack(values: Array, valid: Array | None, arrow_type: pa.DataType) -> pa.Array:
    """The reverse of `unpack`."""
    if arrow_type == pa.bool_():
        data = np.packbits(values, bitorder="little")
    else:
        data = np.ascontiguousarray(values, _numpy_type(arrow_type))
    nulls = None if valid is None or valid.all() else np.packbits(valid, bitorder="little")
    buffers = [None if nulls is None else pa.py_buffer(nulls), pa.py_buffer(data)]
    return pa.Array.from_buffers(arrow_type, len(values), buffers)


def truths(flags: pa.Array) -> Array:
    """A writable mask of the values that are true. Null is not."""
    values, valid = unpack(flags)
    return values if valid is None else values & valid


def _bits(values: pa.Array, buffer: int) -> Array:
    if not len(values):
        return np.zeros(0, np.bool_)
    first, skipped = divmod(values.offset, 8)
    packed = np.frombuffer(values.buffers()[buffer], np.uint8)[first:]
    bits = np.unpackbits(packed, count=skipped + len(values), bitorder="little")
    return bits[skipped:].view(np.bool_)


def _numpy_type(arrow_type: pa.DataType) -> str:
    kind = (
        "f"
        if arrow_type == pa.float64()
        else "u"
        if pa.types.is_unsigned_integer(arrow_type)
        else "i"
    )
    return f"{kind}{arrow_type.bit_width // 8}"
