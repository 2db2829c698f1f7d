"""Compiled loops, and the threads that run them.

Kernels are serial numba functions that release the GIL; callers split the work and hand the parts
to `parallel_map`. Unlike numba's own `parallel=True`, this is safe across `fork`, allows several
callers at once, and compiles in a fraction of the time.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from graphmill.kernel_cache import can_cache

Array: TypeAlias = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

# Below this many items, handing a part to another thread costs more than it saves.
_GRAIN = 50_000
_local = threading.local()


def kernel(*signatures: str) -> Callable[[_Function], _Function]:
    """Compile a function for the given argument lists when its module is imported.

    An argument list reads like "u4[], i8[]!, i8": `[]` marks a contiguous array, which may be
    memory-mapped, and `!` one that the kernel writes to. Compiling at import, from numba's disk
    cache after the first time, means that no request waits for the compiler. A function with no
    argument list is compiled with the kernels that call it.
    """
    typed = [tuple(map(numba_type, signature.split(","))) for signature in signatures]

    def decorate(function: _Function) -> _Function:
        jit = numba.njit(typed or None, nogil=True, cache=can_cache(function), error_model="numpy")
        return cast(_Function, jit(function))

    return decorate


def numba_type(text: str) -> Any:
    """The type that one item of a kernel's argument list stands for."""
    name, bracket, marks = text.strip().partition("[")
    scalar = getattr(numba.types, name)
    return numba.types.Array(scalar, 1, "C", readonly="!" not in marks) if bracket else scalar


def thread_count() -> int:
    """The threads that one computation uses: `GRAPHMILL_THREADS`, or every usable core."""
    if chosen := os.environ.get("GRAPHMILL_THREADS"):
        if not chosen.isdecimal() or int(chosen) < 1:
            raise ValueError(f"GRAPHMILL_THREADS is {chosen!r}; give a whole number from 1 up.")
        return int(chosen)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def parallel_map(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> list[_Result]:
    """`[function(item) for item in items]`, on all cores. A nested call runs in its own thread."""
    work = list(items)
    if len(work) < 2 or thread_count() == 1 or getattr(_local, "pooled", False):
        return [function(item) for item in work]
    return list(_pool().map(function, work))


def part_count(size: int) -> int:
    """How many threads are worth using on `size` items."""
    return max(1, min(thread_count(), size // _GRAIN))


def even_spans(size: int, parts: int | None = None) -> list[tuple[int, int]]:
    """Cut `range(size)` into near-equal (start, stop) spans, by default one per thread."""
    parts = parts or part_count(size)
    return [(size * part // parts, size * (part + 1) // parts) for part in range(parts)]


def weighted_spans(offsets: Array, parts: int | None = None) -> list[tuple[int, int]]:
    """Cut the groups that `offsets` delimits into spans that hold near-equal numbers of items."""
    total, groups = int(offsets[-1]), len(offsets) - 1
    starts = np.array([start for start, _ in even_spans(total, parts)], offsets.dtype)
    cuts = [0, *np.searchsorted(offsets, starts[1:]).tolist(), groups]
    return list(zip(cuts, cuts[1:]))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "kernel", lambda: setattr(_local, "pooled", True))


# Threads do not survive a fork, so a child starts a pool of its own.
os.register_at_fork(after_in_child=_pool.cache_clear)
