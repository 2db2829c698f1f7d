"""Column indexes. One sort permutation serves as postings, for ranges, and for top-k."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from graphmill.parallel import Array
from graphmill.storage.encoding import run_starts
from graphmill.storage.sorting import as_words, sort_words
from graphmill.storage.strings import sort_strings


def column_order(values: pa.Array) -> Array:
    """The rows in rising order of value, with ties in row order and nulls last."""
    if values.null_count:
        valid = values.is_valid().to_numpy(zero_copy_only=False)
        present, absent = np.flatnonzero(valid), np.flatnonzero(~valid)
        order = column_order(values.drop_null())
        return np.concatenate([present[order], absent]).astype(np.uint32)
    if values.type == pa.large_string():
        return sort_strings(values)[0]
    return sort_words(as_words(_plain(values)))[1]


class ColumnIndex:
    """Finds rows by value and by rank, at a cost that does not depend on the table's size."""

    def __init__(self, values: pa.Array, order: Array) -> None:
        self._values, self._order = values, order
        self._present = len(values) - values.null_count
        # NaN sorts after every number, and no comparison holds for it.
        self._comparable = self._present
        if pa.types.is_floating(values.type):
            self._comparable = self._bisect(bisect_left, True, lambda value: value != value)

    def equal(self, value: Any) -> Array:
        """The rows that hold this Python value, in row order."""
        return self._order[slice(*self.span([("=", value)]))]

    def span(self, bounds: Sequence[tuple[str, Any]], descending: bool = False) -> tuple[int, int]:
        """The ranks of the values that meet each (operator, Python value): =, <, <=, > or >=."""
        if not bounds:
            return 0, len(self._order)
        low, high = 0, self._comparable
        for operator, value in bounds:
            if value != value:
                return 0, 0
            if operator[0] != "<":
                start = self._bisect(bisect_right if operator == ">" else bisect_left, value)
                low = max(low, start)
            if operator[0] != ">":
                stop = self._bisect(bisect_left if operator == "<" else bisect_right, value)
                high = min(high, stop)
        low = min(low, high)
        return (self._comparable - high, self._comparable - low) if descending else (low, high)

    def ranked(self, start: int, stop: int, descending: bool) -> Array:
        """The rows with these ranks. Either way, ties are in row order and nulls come last."""
        if not descending:
            return self._order[start:stop]
        size = self._comparable
        rest = self._order[max(start, size) : stop]
        low, high = size - min(stop, size), size - min(start, size)
        if low == high:
            return rest
        # Read the order backwards, but each run of equal values forwards.
        values = self._values.take(self._order[low:high])
        first = run_starts(_plain(values))
        bounds = np.append(np.flatnonzero(first) + low, high)
        bounds[0] = self._bisect(bisect_left, values[0].as_py())
        bounds[-1] = self._bisect(bisect_right, values[-1].as_py())
        run = np.cumsum(first) - 1
        places = bounds[run] + bounds[run + 1] - 1 - np.arange(low, high)
        return np.concatenate([self._order[places[::-1]], rest])

    def _bisect(
        self, search: Callable[..., int], value: Any, view: Callable[[Any], Any] = lambda v: v
    ) -> int:
        values = self._values
        return search(
            self._order.data, value, 0, self._comparable, key=lambda row: view(values[row].as_py())
        )


def _plain(values: pa.Array) -> Array:
    # pyarrow 8 converts zoned times to nanoseconds, which reach only from 1677 to 2262.
    if pa.types.is_temporal(values.type):
        values = values.view(pa.int32() if values.type == pa.date32() else pa.int64())
    return values.to_numpy(zero_copy_only=False)
