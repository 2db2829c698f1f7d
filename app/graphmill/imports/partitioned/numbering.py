"""Ids and labels as small numbers, by which rows are compared and grouped."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from graphmill.formats.values import TEXT
from graphmill.formats.writing import as_text
from graphmill.parallel import Array
from graphmill.storage.encoding import encode_keys

# Some of the rows, in order. A slice is all of them, and saves a copy.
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
    counts = np.bincount(codes)
    present = np.flatnonzero(counts)
    if len(present) == 1:
        yield int(present[0]), slice(None)
    elif len(present):
        # NumPy sorts numbers of up to 16 bits by radix.
        ranks = (np.cumsum(counts > 0) - 1).astype(np.min_scalar_type(len(present)))
        order = np.argsort(ranks[codes], kind="stable")
        yield from zip(present.tolist(), np.split(order, np.cumsum(counts[present])[:-1]))


def taken(values: pa.Array, rows: Rows) -> pa.Array:
    return values if isinstance(rows, slice) else values.take(rows)
