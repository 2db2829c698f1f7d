"""Turns rows, in the order that they were written, into a segment."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array, parallel_map
from graphmill.storage.adjacency import sort_edges
from graphmill.storage.encoding import encode_keys
from graphmill.storage.indexes import column_order
from graphmill.storage.keys import KeyIndex, LabelKeys
from graphmill.storage.segment import Edges, Segment
from graphmill.storage.sorting import gather
from graphmill.storage.strings import gather_strings

_NARROW_TYPES = (np.uint8, np.int16, np.int32)


def number_ends(ends: Sequence[tuple[str, pa.ChunkedArray]]) -> tuple[KeyIndex, list[Array]]:
    """Index the keys of some (label, keys) columns, and give each column as positions."""
    parts: list[LabelKeys] = []
    positions: dict[int, Array] = {}
    for label in sorted({name for name, _ in ends}):
        columns = {i: keys for i, (name, keys) in enumerate(ends) if name == label}
        chunks = [chunk for keys in columns.values() for chunk in keys.chunks]
        distinct, codes = encode_keys(pa.chunked_array(chunks, ends[min(columns)][1].type))
        if parts:
            codes += sum(map(len, parts))
        positions |= zip(columns, np.split(codes, len(columns)))
        parts.append(LabelKeys(label, distinct))
    return KeyIndex(parts), [positions[i] for i in range(len(ends))]


def build_segment(
    keys: KeyIndex,
    ends: Sequence[Array],
    columns: Mapping[str, pa.ChunkedArray],
    indexed: Collection[str],
    unique: bool,
) -> Segment:
    """A segment of vertex rows (one end each) or edge rows (two), which use every one of `keys`.

    The last row of a vertex wins, and so does the last edge of a pair if `unique`.
    """
    edges = None
    if len(ends) == 1:
        order = np.empty(len(keys), np.uint32)
        order[ends[0]] = np.arange(len(ends[0]), dtype=np.uint32)
    else:
        outgoing, order = sort_edges(ends[0], ends[1], len(keys), unique)
        edges = Edges(outgoing, outgoing.transposed())
    stored = {name: _reorder(values, order) for name, values in columns.items()}
    orders = {name: column_order(stored[name]) for name in indexed}
    return Segment(keys, stored, edges, orders)


def narrow(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Integers in the smallest type that holds them: less to sort, write and read."""
    if values.type != pa.int64() or values.null_count == len(values):
        return values
    bounds = pc.min_max(values).as_py()
    for type in _NARROW_TYPES:
        if np.iinfo(type).min <= bounds["min"] and bounds["max"] <= np.iinfo(type).max:
            cast = partial(pc.cast, target_type=pa.from_numpy_dtype(type), safe=False)
            return pa.chunked_array(parallel_map(cast, values.chunks))
    return values


def take_values(values: pa.Array, rows: Array) -> pa.Array:
    """`values.take(rows)` for uint32 rows, on all cores where there are no nulls."""
    if not values.null_count and len(rows):
        if pa.types.is_integer(values.type) or values.type == pa.float64():
            return pa.array(gather(values.to_numpy(), rows))
        if values.type == pa.large_string():
            return gather_strings(values, rows)
    return values.take(rows)


def _reorder(chunks: pa.ChunkedArray, order: Array) -> pa.Array:
    chunks = narrow(chunks)
    return take_values(pa.concat_arrays(chunks.chunks or [pa.array([], chunks.type)]), order)
