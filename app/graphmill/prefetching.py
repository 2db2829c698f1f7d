"""Lets a kernel ask for memory before it needs it.

A loop over short lists mispredicts a branch at the end of each, so the processor cannot look ahead
by itself, and waits for every scattered read in turn. Asking early hides the wait.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_AHEAD = 64


@intrinsic  # type: ignore[misc]
def prefetch(_: Any, values: Any, places: Any, at: Any) -> Any:
    """For a loop that is at `values[places[at]]`, start loading what it will soon read."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, index = (
            context.make_array(type)(context, builder, argument)
            for type, argument in zip(signature.args[:2], arguments)
        )
        last = builder.sub(index.nitems, index.nitems.type(1))
        soon = builder.add(arguments[2], last.type(_AHEAD))
        at = builder.select(builder.icmp_unsigned("<", soon, last), soon, last)
        place = builder.zext(builder.load(builder.gep(index.data, [at])), last.type)
        address = builder.bitcast(builder.gep(target.data, [place]), cgutils.voidptr_t)
        word = ir.IntType(32)
        declared = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0i8")
        # For reading, to be kept in every level of the cache, as data.
        builder.call(hint, [address, word(0), word(3), word(1)])

    return numba.void(values, places, numba.uint64), generate
