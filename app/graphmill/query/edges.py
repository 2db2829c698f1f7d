"""The edges at given vertices.

An undirected edge is stored one way round. Row `table.size + r` stands for row r turned round, so
that such an edge can start at either end and still be only a number.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphmill.parallel import Array
from graphmill.query.ids import rank_ids
from graphmill.query.limits import MAX_CHUNK, Deadline
from graphmill.storage.segment import NO_ROWS
from graphmill.tables.columns import read_positions
from graphmill.tables.snapshot import Snapshot

End = Literal["src", "dst"]
OPPOSITE: dict[str, End] = {"src": "dst", "dst": "src"}


def read_column(table: Snapshot, name: str, rows: Array) -> pa.Array:
    """As `Snapshot.column`, for rows that may be turned."""
    if table.layout.directed or not (turned := rows >= table.size).any():
        return table.column(name, rows)
    rows = rows - turned * table.size
    values = table.column(name, rows)
    if name not in OPPOSITE:
        return values
    return pc.if_else(turned, table.column(OPPOSITE[name], rows), values)


def read_sort_key(table: Snapshot, name: str, rows: Array) -> pa.Array:
    """Values that sort as a field does."""
    if table.fields[name].type != "id":
        return read_column(table, name, rows)
    if (rows >= table.size).any():
        return pa.array(rank_ids(read_column(table, name, rows), [table]))
    return pa.array(table.id_ranks(name, rows))


def edges_at(table: Snapshot, ids: pa.Array, end: End) -> tuple[Array, Array]:
    """As `Snapshot.edges_at`, but undirected edges count from either end, and a loop once."""
    rows, which = table.edges_at(ids, end)
    if table.layout.directed:
        return rows, which
    others, whose = table.edges_at(ids, OPPOSITE[end])
    apart = ~np.isin(others * len(ids) + whose, rows * len(ids) + which, assume_unique=True)
    rows = np.concatenate([rows, others[apart] + table.size])
    which = np.concatenate([which, whose[apart]])
    order = np.argsort(which, kind="stable")
    return rows[order], which[order]


def blocks_by_degree(
    ways: list[tuple[Snapshot, End]], ids: pa.Array, deadline: Deadline
) -> Iterator[tuple[int, pa.Array]]:
    """Cut ids into blocks, each with its offset, whose edges are about one chunk or one hub's."""
    degrees = np.zeros(len(ids), np.int64)
    for table, end in ways:
        for segment in table.segments:
            assert segment.edges is not None
            positions = segment.keys.find(ids)
            for side, lists in (("src", segment.edges.outgoing), ("dst", segment.edges.incoming)):
                if side == end or not table.layout.directed:
                    sizes = lists.offsets[positions + 1] - lists.offsets[positions]
                    degrees += np.where(positions < 0, 0, sizes)
    blocks = (np.cumsum(degrees) - degrees) // MAX_CHUNK
    cuts = [0, *(np.flatnonzero(np.diff(blocks)) + 1).tolist(), len(ids)]
    for start, stop in zip(cuts, cuts[1:]):
        deadline.check()
        yield start, ids[start:stop]


def stranded(table: Snapshot, number: int) -> Array:
    """The positions in one segment's keys of the vertices whose edges there are all hidden."""
    segment, hidden = table.segments[number], table.hidden[number]
    if not len(hidden):
        return NO_ROWS
    assert segment.edges is not None
    ends = np.concatenate([read_positions(segment, end, hidden) for end in OPPOSITE])
    positions, lost = np.unique(ends.astype(np.int64), return_counts=True)
    for lists in (segment.edges.outgoing, segment.edges.incoming):
        lost -= lists.offsets[positions + 1] - lists.offsets[positions]
    found: Array = positions[lost == 0]
    return found


def names_vertices(table: Snapshot, ids: pa.Array) -> Array:
    """Which of the ids are an end of some edge of the table."""
    named = np.zeros(len(ids), np.bool_)
    for number, segment in enumerate(table.segments):
        positions = segment.keys.find(ids)
        named |= (positions >= 0) & ~np.isin(positions, stranded(table, number))
    return named
