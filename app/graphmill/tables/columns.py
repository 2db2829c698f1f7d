"""Reads one segment's fields as its table declares them now, whatever they were when stored."""

from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from graphmill.formats.values import widen
from graphmill.parallel import Array
from graphmill.storage.indexes import ColumnIndex, column_order
from graphmill.storage.segment import Segment
from graphmill.tables.layout import Column

_indexes: "WeakKeyDictionary[Segment, dict[tuple[str, str], ColumnIndex]]" = WeakKeyDictionary()


def read_field(segment: Segment, column: Column, rows: Array | None = None) -> pa.Array:
    """The values in these rows, or in all. Ids come as text."""
    if column.type == "id":
        return segment.keys.ids(read_positions(segment, column.name, rows))
    values = segment.columns.get(column.name)
    size = len(segment) if rows is None else len(rows)
    if values is None:
        return pa.repeat(column.scalar(column.backfill), size)
    if values.null_count == len(values):
        return pa.nulls(size, column.arrow_type)
    if rows is not None:
        values = values.take(rows)
    return values if values.type == column.arrow_type else widen(values, column.value_type)


def read_positions(segment: Segment, name: str, rows: Array | None = None) -> Array:
    """An id field in these rows, or in all, as positions in the segment's keys."""
    if name == "id" and segment.plain_rows is None:
        return np.arange(len(segment), dtype=np.uint32) if rows is None else rows
    if segment.edges is not None and name == "src":
        return segment.edges.outgoing.owners(rows)
    positions: Array
    if segment.edges is not None and name == "dst":
        positions = segment.edges.outgoing.neighbors
    else:
        positions = segment.columns[name].to_numpy()
    return positions if rows is None else positions[rows]


def column_index(segment: Segment, column: Column) -> ColumnIndex:
    """The stored index, or else one made in memory. An id field is indexed by position."""
    known = _indexes.setdefault(segment, {})
    index = known.get((column.name, column.type))
    if index is None:
        values, order = segment.columns.get(column.name), segment.orders.get(column.name)
        if values is None or order is None or not _sorts_as_stored(values, column):
            if column.type == "id":
                values = pa.array(read_positions(segment, column.name))
            else:
                values = read_field(segment, column)
            order = column_order(values)
        index = known[column.name, column.type] = ColumnIndex(values, order)
    return index


def _sorts_as_stored(values: pa.Array, column: Column) -> bool:
    narrowed = pa.types.is_integer(values.type) and column.type in ("int64", "id")
    return bool(narrowed or values.type == column.arrow_type)
