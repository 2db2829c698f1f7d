"""A set of vertices and a growing array, which many threads can add to at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from graphmill.olap.atomics import write_add, write_or, write_sub
from graphmill.olap.programs import function
from graphmill.olap.structs import Struct, intrinsic, method
from graphmill.parallel import Array

_BITS_IN_BYTE = np.unpackbits(np.arange(256, dtype=np.uint8)).reshape(-1, 8).sum(1, np.uint8)


@intrinsic
def _population(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, _, given: builder.ctpop(given[0])


@function
def count_bits(word: Any) -> int:
    """How many bits of an integer are set."""
    return int(np.int64(_population(word)))


class ParallelBitset(Struct, words="u8[]!", bound="i8"):
    """A set of the numbers below `size`, at one bit each. It starts empty."""

    def __init__(self, size: int) -> None:
        self.words, self.bound = np.zeros((size >> 6) + 1, np.uint64), size

    @method
    def size(self) -> int:
        """How many numbers it has room for, whether or not they are in it."""
        return self.bound

    @method
    def has(self, number: int) -> bool:
        if not 0 <= number < self.bound:
            raise IndexError("the number is outside the bitset")
        return bool(self.words[number >> 6] >> np.uint64(number & 63) & np.uint64(1))

    @method
    def add(self, number: int) -> bool:
        """Tell whether it was new. Of threads that add the same number, just one is told so."""
        if self.has(number):
            return False
        bit = np.uint64(1) << np.uint64(number & 63)
        return not np.uint64(write_or(self.words, number >> 6, bit)) & bit

    def clear(self) -> None:
        self.words.fill(0)

    def fill(self) -> None:
        self.words.fill(2**64 - 1)
        self.words[-1] = 2 ** (self.bound & 63) - 1

    def swap(self, other: "ParallelBitset") -> None:
        self.__dict__, other.__dict__ = other.__dict__, self.__dict__

    def count(self) -> int:
        """How many numbers are in it."""
        return int(_BITS_IN_BYTE[self.words[self.words != 0].view(np.uint8)].sum(dtype=np.int64))

    def members(self) -> Array:
        """The numbers in it, rising."""
        return np.flatnonzero(np.unpackbits(self.words.view(np.uint8), bitorder="little"))


class ParallelVector(Struct, cells="u4[]!", used="i8[]!"):
    """An array with a fixed capacity, of which the first `size()` cells are in use.

    It starts empty, and by default holds vertices. Capacity that is never used takes no memory.
    """

    def __init__(self, capacity: int, dtype: Any = np.uint32) -> None:
        self.cells, self.used = np.empty(capacity, dtype), np.zeros(1, np.int64)
        kind = self.cells.dtype
        if kind.kind not in "biuf":
            raise TypeError(f"A ParallelVector holds numbers or booleans, not {kind}.")
        self._numba_type_ = self._Type(cells=f"{kind.kind}{kind.itemsize}[]!", used="i8[]!")

    @method
    def size(self) -> int:
        # While an append is being refused, the count is past the capacity.
        return min(int(self.used[0]), len(self.cells))

    @method
    def capacity(self) -> int:
        return len(self.cells)

    @method
    def data(self) -> Array:
        """The cells in use, as a NumPy view."""
        return self.cells[: self.size()]

    @method
    def back(self) -> Any:
        return self[self.size() - 1]

    @method
    def claim(self, count: int) -> int:
        """Take that many more cells into use, atomically, and give the index of the first."""
        if count < 0:
            raise ValueError("a count of cells cannot be negative")
        first: int = write_add(self.used, 0, count)
        if first + count > len(self.cells):
            write_sub(self.used, 0, count)
            raise OverflowError("the ParallelVector is full; give it more capacity")
        return first

    @method
    def append(self, value: Any) -> None:
        """Atomic. Values from several threads come in no fixed order."""
        self.cells[self.claim(1)] = value

    @method
    def __len__(self) -> int:
        return self.size()

    @method
    def __getitem__(self, index: int) -> Any:
        if not 0 <= index < self.size():
            raise IndexError("the index is outside the ParallelVector")
        return self.cells[index]

    @method
    def __setitem__(self, index: int, value: Any) -> None:
        if not 0 <= index < self.size():
            raise IndexError("the index is outside the ParallelVector")
        self.cells[index] = value

    def __iter__(self) -> Iterator[Any]:
        return iter(self.data())

    def __array__(self, dtype: Any = None) -> Array:
        return np.asarray(self.data(), dtype)

    def resize(self, size: int) -> None:
        """Take more cells into use, as zeros."""
        if not self.size() <= size <= self.capacity():
            raise ValueError(
                f"The size must be from {self.size()} to the capacity of {self.capacity()}, not "
                f"{size}. Use clear() to shrink it, and realloc() for more room."
            )
        self.cells[self.size() : size], self.used[0] = 0, size

    def realloc(self, capacity: int) -> None:
        """Move the values to new memory with this capacity."""
        if capacity < self.size():
            raise ValueError(f"A capacity of {capacity} cannot hold its {self.size()} values.")
        cells = np.empty(capacity, self.cells.dtype)
        cells[: self.size()] = self.data()
        self.cells = cells

    def fill(self, value: Any) -> None:
        self.data().fill(value)

    def clear(self) -> None:
        self.used[0] = 0

    def destroy(self) -> None:
        """Empty it, and give back its memory."""
        self.clear()
        self.realloc(0)

    def swap(self, other: "ParallelVector") -> None:
        self.__dict__, other.__dict__ = other.__dict__, self.__dict__

    def copy(self) -> "ParallelVector":
        twin = ParallelVector(self.capacity(), self.cells.dtype)
        twin.cells[: self.size()], twin.used[0] = self.data(), self.size()
        return twin
