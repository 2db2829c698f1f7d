"""Vertex programs: functions that are compiled into a loop over vertices, which threads share.

Each program gets its own copy of one loop, with the program inlined, so a vertex costs no call. The
range is cut into chunks that depend on the data alone. Idle threads take the next chunk, and the
chunks' totals are reduced in order, so a total is the same to the last bit at any thread count.
"""

import operator
from collections.abc import Callable, Sequence
from functools import cache
from functools import reduce as fold
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import extending, types

from graphmill import kernel_cache
from graphmill.olap.structs import INLINED, STRUCT_TYPES, borrowed, intrinsic
from graphmill.parallel import Array, numba_type, parallel_map, thread_count

_Function = TypeVar("_Function", bound=Callable[..., Any])
Reducer = Callable[[Any, Any], Any]
Progress = Callable[[float], None]


def function(work: _Function) -> _Function:
    """Compile a function for programs to call. It becomes part of each that does."""
    return cast(_Function, numba.njit(work, nogil=True, forceinline=True, error_model="numpy"))


def plus(left: Any, right: Any) -> Any:
    """The default reducer. Tuples add up place by place."""
    return tuple(map(operator.add, left, right)) if isinstance(left, tuple) else left + right


class PerThread:
    """An argument of which each thread gets its own, such as scratch space or partial sums.

    `values` has those that have been made. Later calls use them again, as they were left.
    """

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self.values: list[Any] = []

    def of(self, thread: int) -> Any:
        while len(self.values) <= thread:
            self.values.append(self._make())
        return self.values[thread]


class VertexProgram:
    """A function of a graph, a vertex and any further arguments. See `vertex_program`."""

    def __init__(self, work: Callable[..., Any], signature: str | None, zero: Any) -> None:
        self._work, self._signature, self.zero = work, signature, zero
        self._entries: dict[tuple[Any, ...], Callable[..., Any]] = {}
        if signature is not None:
            kernel_cache.defer(work, self.compile)

    def compile(self) -> None:
        """Compile a program that has a signature, or load it from the cache, before it is run."""
        self._entry(plus, self._declared())

    def run(
        self,
        spans: Sequence[tuple[int, int]],
        members: Array,
        arguments: Sequence[Any],
        zero: Any,
        reduce: Reducer,
        progress: Progress | None,
        on_error: Callable[[], None],
    ) -> Any:
        """Run over these spans of vertices: all of them, or those set in the words `members`."""
        threads = range(min(thread_count(), len(spans)))
        given = [
            tuple(each.of(thread) if isinstance(each, PerThread) else each for each in arguments)
            for thread in threads
        ]
        entry = self._entry(reduce, tuple(map(_type_of, (zero, *given[0]))))
        chunks, totals = enumerate(spans), [(False, zero)] * len(spans)

        def work(thread: int) -> None:
            try:
                for chunk, (start, stop) in chunks:
                    totals[chunk] = entry(start, stop, members, zero, given[thread])
                    if progress and not thread:
                        progress((chunk + 1) / len(spans))
            except BaseException:
                for _ in chunks:
                    pass
                on_error()
                raise

        parallel_map(work, threads)
        return fold(reduce, (total for found, total in totals if found), zero)

    def _declared(self) -> tuple[Any, ...]:
        names = ["Graph", *filter(None, map(str.strip, (self._signature or "").split(",")))]
        return _type_of(self.zero), *(STRUCT_TYPES.get(name) or numba_type(name) for name in names)

    def _entry(self, reduce: Reducer, given: tuple[Any, ...]) -> Callable[..., Any]:
        """The compiled loop for the types of `zero` and the arguments. It checks none itself."""
        # A lambda is a new object each time that its line runs, but its code is not.
        closed = not isinstance(reduce, FunctionType) or reduce.__closure__
        key = reduce if closed else reduce.__code__, *given
        if key not in self._entries:
            if self._signature is not None and given != (declared := self._declared()):
                if len(given) != len(declared) or not all(map(_converts, given, declared)):
                    raise TypeError(
                        f"{self._work.__name__} is declared for {declared[2:]} with a zero of "
                        f"{declared[0]}, but was given {given[2:]} and {given[0]}."
                    )
                self._entries[key] = self._entry(reduce, declared)
            else:
                self._entries[key] = self._compile(reduce, given[0], given[1:])
        return self._entries[key]

    def _compile(self, reduce: Reducer, zero: Any, arguments: tuple[Any, ...]) -> Any:
        declared = self._signature is not None
        names: dict[str, Any] = {
            "_work": numba.njit(self._work, boundscheck=not declared, **INLINED),
            "_reduce": reduce,
        }
        if not declared:
            # Compiled alone first, a mistake is reported at its own line, with nothing of the loop.
            names["_work"].compile((arguments[0], types.int64, *arguments[1:]))
        if isinstance(reduce, FunctionType) and reduce is not plus:
            names["_reduce"] = numba.njit(reduce, **INLINED)
        loop = self._new_loop(names)
        cached = declared and reduce is plus and kernel_cache.can_cache(loop)
        signature = types.int64, types.int64, numba_type("u8[]"), zero, types.Tuple(arguments)
        return numba.njit(loop, nogil=True, cache=cached, no_cfunc_wrapper=True).compile(signature)

    def _new_loop(self, names: dict[str, Any]) -> FunctionType:
        """numba caches no closure over a compiled function, so the copy has `names` as globals."""
        # The cache judges the copy by the program's file, and by what that imports.
        code = _run_span.__code__.replace(co_filename=self._work.__code__.co_filename)
        loop = FunctionType(code, globals() | {"__name__": self._work.__module__} | names)
        loop.__qualname__ = f"{self._work.__qualname__}.loop"
        return loop


def vertex_program(
    signature: str | None = None, zero: Any = 0
) -> Callable[[Callable[..., Any]], VertexProgram]:
    """Declare `work(graph, vertex, *arguments)`, which may return a number or a tuple of numbers.

    It is compiled when it is first run, and checks every index. With a `signature`, which lists
    the further arguments as for `kernel`, it is kept in the disk cache and checks no array index.
    `zero` is what its totals start from, unless a call gives another.
    """
    if callable(signature):
        raise TypeError("Write @vertex_program(), with the parentheses.")
    return lambda work: VertexProgram(work, signature, zero)


_work: Any = None
_reduce: Any = None


def _run_span(start: int, stop: int, members: Array, zero: Any, arguments: Any) -> tuple[bool, Any]:
    """Whether any vertex gave a value, and the total of those values."""
    given, found, total, vertex = borrowed(arguments), False, zero, start
    while vertex < stop:
        # The bits of this vertex and of those after it in its word.
        bits = members[vertex >> 6] >> np.uint64(vertex & 63) if len(members) else np.uint64(1)
        if bits & np.uint64(1):
            value = _work(given[0], vertex, *given[1:])
            if value is not None:
                total = _reduce(total, _present(value, zero)) if found else _present(value, zero)
                found = True
        vertex = vertex + 1 if bits else (vertex | 63) + 1
    return found, total


@intrinsic
def _present(_: Any, value: Any, zero: Any) -> Any:
    """A value that is not None. For a program that returns nothing, `zero` lends it a type."""
    if value == types.none:
        return zero(value, zero), lambda context, builder, _, given: given[1]
    plain = value.type if isinstance(value, types.Optional) else value
    return plain(plain, zero), lambda context, builder, _, given: given[0]


def _compiled_plus(left: Any, right: Any) -> Any:
    if not isinstance(left, types.BaseTuple):
        return lambda left, right: left + right
    if len(left) == 1:
        return lambda left, right: (left[0] + right[0],)
    return lambda left, right: (left[0] + right[0],) + plus(left[1:], right[1:])


extending.overload(plus, jit_options=INLINED, strict=False)(_compiled_plus)


def _type_of(value: Any) -> Any:
    """`numba.typeof`, which takes as long for an array as a small round of a program does."""
    if isinstance(value, np.ndarray) and value.flags.c_contiguous:
        return _array_type(value.dtype, value.ndim, value.flags.writeable)
    return numba.typeof(value)


@cache
def _array_type(dtype: Any, dimensions: int, writable: bool) -> Any:
    return types.Array(numba.from_dtype(dtype), dimensions, "C", readonly=not writable)


def _converts(given: Any, declared: Any) -> bool:
    if isinstance(given, types.Array):
        return declared in (given, given.copy(readonly=True))
    numbers = types.Float if isinstance(declared, types.Float) else ()
    whole = isinstance(given, types.Integer) and isinstance(declared, types.Number)
    return bool(given == declared or whole or isinstance(given, numbers))
