"""Lets the compiled evaluator follow addresses from one array to the next.

It works on any number of relations, which numba could take only in typed lists: those count a
reference at every read, and are compiled again in each process. So its structures are blocks of
words that hold each other's addresses. Whoever makes a block keeps it, and all that it points to,
alive. A list is a block of its length and then its items.
"""

from collections.abc import Iterable
from typing import Any

import numba
import numpy as np

from graphmill.olap.structs import intrinsic
from graphmill.parallel import Array, kernel

# The rows that a step takes at a time. At a power of two, columns would fight for the cache.
BATCH = 4000


def address(array: Array | None) -> int:
    return 0 if array is None else int(array.__array_interface__["data"][0])


def listed(items: Iterable[int]) -> Array:
    words = list(items)
    return np.array([len(words), *words], np.int64)


def _pointer_to(item: Any) -> Any:
    pointer = numba.types.CPointer(item)

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return builder.inttoptr(given[0], context.get_value_type(pointer))

    return pointer(numba.int64), generate


@intrinsic
def words_at(_: Any, address: Any) -> Any:
    return _pointer_to(numba.int64)


@intrinsic
def bytes_at(_: Any, address: Any) -> Any:
    return _pointer_to(numba.uint8)


@kernel()
def as_double(word: int) -> float:
    return np.int64(word).view(np.float64)  # type: ignore[no-any-return]


@kernel()
def as_word(number: float) -> int:
    """Adding zero turns -0.0 into 0.0."""
    return np.float64(number + 0.0).view(np.int64)  # type: ignore[no-any-return]
