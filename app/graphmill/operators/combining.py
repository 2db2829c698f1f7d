"""Frames made from the rows of others: several as one, with more vertices, or with edges turned."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from graphmill.errors import Invalid
from graphmill.expressions.arrays import pack
from graphmill.operators.frames import Frame, Links, Reader, places, ranks, taking, type_in_frame
from graphmill.parallel import Array
from graphmill.projection.filters import edges_within
from graphmill.storage.adjacency import sort_edges
from graphmill.tables.layout import Column, Layout


def combined(frames: Mapping[str, Frame]) -> Frame:
    """The rows of tables of one shape. Columns go by name, and are null where a table has none.

    A vertex takes each column from the last table that has both.
    """
    parts = list(frames.values())
    if len(parts) == 1:
        return parts[0]
    directed = any(part.layout.directed for part in parts)
    parts = [both_ways(part) for part in parts] if directed else parts
    columns: dict[str, tuple[str, Column]] = {}
    for table, frame in frames.items():
        for column in frame.layout.columns:
            first, known = columns.setdefault(column.name, (table, column))
            if type_in_frame(known) != type_in_frame(column):
                raise Invalid(
                    f"'{column.name}' is {known.type} in '{first}' and {column.type} in "
                    f"'{table}'. Map one of them first, so that they agree."
                )
    own = tuple(column for _, column in columns.values())
    layout = Layout(shape=parts[0].layout.shape, columns=own, directed=directed)
    if layout.shape == "edges":
        return _stacked(layout, parts)
    ids = places(np.logical_or.reduce([part.members() for part in parts]))

    def filled(column: Column) -> pa.Array:
        holders = [part for part in parts if column.name in part.layout.fields]
        alone = _stacked(Layout(shape="vertices", columns=(column,)), holders)
        return aligned(alone, ids).column(column.name)

    return Frame(layout, parts[0].keys, ids, {each.name: partial(filled, each) for each in own})


def _stacked(layout: Layout, parts: Sequence[Frame]) -> Frame:
    def joined(column: Column) -> pa.Array:
        kind = type_in_frame(column)
        return pa.concat_arrays(
            [
                part.column(column.name).cast(kind)
                if column.name in part.layout.fields
                else pa.nulls(len(part), kind)
                for part in parts
            ]
        )

    readers = {name: partial(joined, column) for name, column in layout.fields.items()}
    return Frame.sorting(layout, parts[0].keys, readers)


def aligned(vertices: Frame, ids: Array) -> Frame:
    """A row for each of these vertices, which is all nulls where the frame has none."""
    if np.array_equal(ids, vertices.ids):
        return vertices
    members = vertices.members()
    rows = pack(ranks(members)[ids], members[ids], pa.uint32())

    def take(read: Reader) -> pa.Array:
        return read().take(rows)

    readers = {name: partial(take, read) for name, read in vertices.readers.items()}
    return Frame(vertices.layout, vertices.keys, ids, readers)


def with_ids_as_text(frame: Frame) -> Frame:
    """A stored id names one of its table's own vertices, and a computed one may be any, or null."""

    def as_text(column: Column, read: Reader) -> tuple[Column, Reader]:
        if column.type != "id":
            return column, read
        return column.copy(update={"type": "string"}), lambda: frame.keys.spell(read())

    return frame.with_columns(dict(as_text(*each) for each in frame.columns.items()))


def ends_of(edges: Frame) -> Frame:
    """The vertices that have an edge, with no columns."""
    return Frame(Layout(shape="vertices"), edges.keys, places(edges.links.ends()), {})


def among(edges: Frame, vertices: Frame) -> Frame:
    """The edges whose ends both have a row."""
    if len(vertices) == len(vertices.keys):
        return edges
    return edges.filtered_by_ends(partial(edges_within, allowed=vertices.members()))


def turned(edges: Frame) -> Frame:
    """Each edge the other way round."""
    links = edges.links
    readers = taking(edges.readers, lambda: links.rows_in)
    return Frame(edges.layout, edges.keys, Links(links.incoming, lambda: links.outgoing), readers)


def both_ways(edges: Frame) -> Frame:
    """An undirected table as a directed one, in which a loop is one edge."""
    if edges.layout.directed:
        return edges
    links, rows = from_both_ends(edges.links, loops_twice=False)
    layout = edges.layout.copy(update={"directed": True})
    return Frame(layout, edges.keys, links, taking(edges.readers, lambda: rows))


def from_both_ends(links: Links, loops_twice: bool) -> tuple[Links, Array]:
    """Each vertex's edges, whichever way they run, and the row of each."""
    sources, targets = links.sources, links.outgoing.neighbors
    back = places((sources != targets) | loops_twice)
    starts, ends = np.concatenate([sources, targets[back]]), np.concatenate(
        [targets, sources[back]]
    )
    lists, order = sort_edges(starts, ends, links.outgoing.vertex_count, unique=False)
    rows = np.concatenate([np.arange(len(sources), dtype=np.uint32), back])
    return Links(lists, lambda: lists), rows[order]
