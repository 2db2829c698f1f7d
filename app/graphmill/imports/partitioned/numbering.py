"""Ids and labels as small numbers, by which rows are compared and grouped."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from graphmill.formats.values import TEXT
from graphmill.formats.writing import as_text
from graphmill.parallel import Array, kernel
from graphmill.storage.building import take_values
from graphmill.storage.encoding import encode_keys
from graphmill.storage.sorting import gather

# Some of the rows, in order, as uint32. A slice is all of them, and saves a copy.
Rows = Array | slice


def number_ids(columns: Sequence[pa.ChunkedArray]) -> tuple[pa.Array, list[Array]]:
    """The distinct ids of some columns in rising order, and each column as places among them."""
    chunks = [chunk for column in columns for chunk in column.chunks if len(chunk)]
    if any(chunk.type == TEXT for chunk in chunks):
        chunks = list(map(as_text, chunks))
    distinct, numbers = encode_keys(pa.chunked_array(chunks or [pa.array([], pa.int64())]))
    return distinct, np.split(numbers, np.cumsum([len(column) for column in columns])[:-1])


def repeated(numbers: Array) -> Array:
    """The first two places of a number that comes more than once, or none."""
    counts = np.bincount(numbers, minlength=1)
    return np.flatnonzero(numbers == counts.argmax())[:2] if counts.max() > 1 else numbers[:0]


def groups(codes: Array) -> Iterator[tuple[int, Rows]]:
    """Each value among some small numbers, and the rows that have it."""
    counts = np.zeros(int(codes.max(initial=0)) + 1, np.int64)
    _count(codes, counts)
    present = np.flatnonzero(counts)
    if len(present) == 1:
        yield int(present[0]), slice(None)
    elif len(present):
        order, stops = np.empty(len(codes), np.uint32), np.cumsum(counts)
        _deal(codes, stops - counts, order)
        yield from zip(present.tolist(), np.split(order, stops[present[:-1]]))


def taken(values: pa.Array, rows: Rows) -> pa.Array:
    return values if isinstance(rows, slice) else take_values(values, rows)


def picked(numbers: Array, rows: Rows) -> Array:
    return numbers if isinstance(rows, slice) else gather(numbers, rows)


# NumPy's `bincount` and `argsort` would each take another eight bytes for every row.
@kernel("u2[], i8[]!", "i4[], i8[]!")
def _count(codes: Array, counts: Array) -> None:
    for code in codes:
        counts[code] += 1


@kernel("u2[], i8[]!, u4[]!", "i4[], i8[]!, u4[]!")
def _deal(codes: Array, cursors: Array, order: Array) -> None:
    for row, code in enumerate(codes):
        order[cursors[code]] = row
        cursors[code] += 1
