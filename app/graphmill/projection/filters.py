"""Evaluates a job's filters, a batch of rows at a time so that ids as text take little memory."""

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from graphmill.expressions.program import Program
from graphmill.parallel import Array, even_spans, kernel, parallel_map, weighted_spans
from graphmill.projection.scope import VertexFilter, blaming
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.keys import KeyIndex
from graphmill.tables.columns import read_field
from graphmill.tables.snapshot import Snapshot

_BATCH_ROWS = 250_000


def passing_edges(table: Snapshot, number: int, program: Program | None) -> Array | None:
    """A mask of the rows of one segment that are live and pass, or None for all of them."""
    segment, live = table.segments[number], table.live_mask(number)
    if program is None:
        return live

    def read(name: str, rows: Array) -> pa.Array:
        return read_field(segment, table.fields[name], rows)

    with blaming(f"the filter of edge set '{table.name}'"):
        return _test(program, read, np.ones(len(segment), np.bool_) if live is None else live)


def passing_vertices(
    keys: KeyIndex,
    present: Array,
    filters: Mapping[str, VertexFilter],
    tables: Mapping[str, Snapshot],
) -> Array:
    """A mask of the vertices that are present and pass their label's filter, if it has one."""
    passed = present.copy()
    for label, condition in filters.items():
        if label in keys.parts:
            with blaming(f"the vertex_filter of '{label}'"):
                own = KeyIndex([keys.parts[label]])
                _test_vertices(own, condition, tables, passed[keys.span(label)])
    return passed


def edges_within(edges: Adjacency, allowed: Array, keep: Array | None = None) -> Array:
    """Narrow a mask of edges, or all of them, to those whose ends are both allowed."""
    mask = np.ones(len(edges), np.bool_) if keep is None else keep
    parallel_map(
        lambda span: _require_ends(edges.offsets, edges.neighbors, allowed, *span, mask),
        weighted_spans(edges.offsets),
    )
    return mask


def _test_vertices(
    keys: KeyIndex, condition: VertexFilter, tables: Mapping[str, Snapshot], mask: Array
) -> None:
    rows = {name: tables[name].locate(keys) for name in dict(condition.fields.values())}

    def read(name: str, positions: Array) -> pa.Array:
        if name == "id":
            return keys.ids(positions)
        table, column = condition.fields[name]
        return tables[table].column(column, rows[table][positions])

    _test(condition.program, read, mask)


def _test(program: Program, read: Callable[[str, Array], pa.Array], mask: Array) -> Array:
    """Clear the rows that fail. Those already clear are not tested, so they cannot raise errors."""

    def test_batch(span: tuple[int, int]) -> None:
        batch = mask[slice(*span)]
        rows = np.flatnonzero(batch) + span[0]
        passed = program.mask({name: read(name, rows) for name in program.columns}, len(rows))
        batch[slice(None) if len(rows) == len(batch) else rows - span[0]] = passed

    parallel_map(test_batch, even_spans(len(mask), 1 + len(mask) // _BATCH_ROWS))
    return mask


@kernel("i8[], u4[], b1[], i8, i8, b1[]!")
def _require_ends(
    offsets: Array, neighbors: Array, allowed: Array, start: int, stop: int, keep: Array
) -> None:
    for vertex in range(start, stop):
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            keep[place] &= allowed[vertex] & allowed[neighbors[place]]
