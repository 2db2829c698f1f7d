"""Eight bytes at a time, for the compiled loops that read text. Assumes a little-endian CPU."""

from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from graphmill.parallel import Array, kernel

ONES = np.uint64(0x0101010101010101)
HIGH_BITS = np.uint64(0x8080808080808080)
_u8 = np.uint64


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    word = context.get_value_type(types.uint64)
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), word.as_pointer())


def _load(typing: Any, data: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=1)

    return types.uint64(data, types.int64), emit


def _store(typing: Any, data: Any, at: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)
        return context.get_dummy_value()

    return types.void(data, types.int64, types.uint64), emit


# load(data, at) and store(data, at, word) take any byte offset, and check no bounds.
load, store = intrinsic(_load), intrinsic(_store)


@kernel()
def load_clipped(data: Array, at: int) -> Any:
    """The word at `at`, with zeros for the bytes past the end."""
    if at + 8 <= len(data):
        return load(data, at)
    word = _u8(0)
    for place in range(len(data) - at):
        word |= _u8(data[at + place]) << _u8(8 * place)
    return word


@kernel()
def first_match(word: Any, byte: int, below: int) -> int:
    """The place of the first byte that is `byte` or under `below`; 8 if there is none."""
    others = word ^ (ONES * _u8(byte))
    found = ((others - ONES) & ~others) | ((word - ONES * _u8(below)) & ~word)
    return int(np.int64(trailing_zeros(found & HIGH_BITS))) >> 3


@kernel()
def eight_digits(digits: Any) -> Any:
    """The number whose decimal digits are the word's bytes, by joining neighbours three times."""
    pairs = (digits * _u8(10) + (digits >> _u8(8))) & _u8(0x00FF00FF00FF00FF)
    fours = (pairs * _u8(100) + (pairs >> _u8(16))) & _u8(0x0000FFFF0000FFFF)
    return (fours * _u8(10_000) + (fours >> _u8(32))) & _u8(0xFFFFFFFF)
