"""Makes a projection from table snapshots, copying only what filters and deletions change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphmill.parallel import Array, kernel
from graphmill.projection.filters import edges_within, passing_edges, passing_vertices
from graphmill.projection.graph import Piece, Projection
from graphmill.projection.scope import EdgeScope, Scope
from graphmill.projection.weights import read_weights
from graphmill.storage.keys import KeyIndex, union
from graphmill.storage.segment import Edges
from graphmill.tables.snapshot import Snapshot


@dataclass
class _Source:
    """One edge set's share of one segment. `keep` is None while every row is taken."""

    scope: EdgeScope
    edges: Edges
    moves: Array
    keep: Array | None
    weights: Array | None = None

    def piece(self) -> Piece:
        edges = replace(self.edges.outgoing, weights=self.weights)
        label, direction = self.scope.chosen.label, self.scope.direction
        if self.keep is None or self.keep.all():
            return Piece(label, direction, edges, self.edges.incoming, self.moves)
        return Piece(label, direction, edges.filtered(self.keep), None, self.moves)


def project(scope: Scope, tables: Mapping[str, Snapshot]) -> Projection:
    names = dict.fromkeys([*(each.chosen.label for each in scope.edge_sets), *scope.vertex_tables])
    keys, moves = _number_vertices([tables[name] for name in names])
    groups = [
        _sources(each, tables[each.chosen.label], moves[each.chosen.label])
        for each in scope.edge_sets
    ]
    sources = [source for group in groups for source in group]
    listed = [(tables[name], moves[name]) for name in scope.vertex_tables]

    present = None
    if scope.vertex_filters:
        present = _present(len(keys), sources, listed)
        present = passing_vertices(keys, present, scope.vertex_filters, tables)
        for source in sources:
            source.keep = edges_within(source.edges.outgoing, present[source.moves], source.keep)
    if scope.weighted:
        _weigh(scope, groups, tables)
    pieces = [piece for source in sources if len((piece := source.piece()).edges)]
    rows = sum(tables[each.chosen.label].row_count for each in scope.edge_sets)
    filtered = rows - sum(len(piece.edges) for piece in pieces)

    hides_rows = any(table.row_count < table.size for table, _ in listed)
    if present is not None or hides_rows or any(source.keep is not None for source in sources):
        stay = _present(len(keys), sources, listed)
        keys, pieces = _leave_out(keys, pieces, stay if present is None else stay & present)
    return Projection(keys, pieces, scope.weighted, scope.whole_weights, filtered)


def _number_vertices(tables: Sequence[Snapshot]) -> tuple[KeyIndex, dict[str, list[Array]]]:
    """Every vertex that a segment names, and for each table its segments' moves."""
    keys, moves = union([segment.keys for table in tables for segment in table.segments])
    remaining = iter(moves)
    return keys, {table.name: [next(remaining) for _ in table.segments] for table in tables}


def _sources(scope: EdgeScope, table: Snapshot, moves: Sequence[Array]) -> list[_Source]:
    sources = []
    for number, segment in enumerate(table.segments):
        assert segment.edges is not None
        keep = passing_edges(table, number, scope.filter)
        sources.append(_Source(scope, segment.edges, moves[number], keep))
    return sources


def _weigh(scope: Scope, groups: Sequence[list[_Source]], tables: Mapping[str, Snapshot]) -> None:
    """Give every source its weights, all in the narrowest type that holds them."""
    weights = [
        array
        for each, group in zip(scope.edge_sets, groups)
        for array in read_weights(each.chosen, tables[each.chosen.label], [s.keep for s in group])
    ]
    widest = max((array.itemsize for array in weights), default=1)
    type = {1: np.uint8, 2: np.float32}.get(widest, np.float64)
    for source, array in zip((source for group in groups for source in group), weights):
        source.weights = array.astype(type, copy=False)


def _present(
    count: int, sources: Sequence[_Source], listed: Sequence[tuple[Snapshot, list[Array]]]
) -> Array:
    """A mask of the vertices that have a live row, or are an end of a kept edge."""
    present = np.zeros(count, np.bool_)
    for table, moves in listed:
        for number, move in enumerate(moves):
            live = table.live_mask(number)
            present[move if live is None else move[live]] = True
    for source in sources:
        edges = source.edges.outgoing
        if source.keep is None:
            present[source.moves] = True
        else:
            present[source.moves[_ends(edges.offsets, edges.neighbors, source.keep)]] = True
    return present


def _leave_out(keys: KeyIndex, pieces: list[Piece], stay: Array) -> tuple[KeyIndex, list[Piece]]:
    if stay.all():
        return keys, pieces
    before = np.cumsum(stay, dtype=np.uint32) - stay
    moved = [replace(piece, moves=before[piece.moves]) for piece in pieces]
    return keys.take(np.flatnonzero(stay)), moved


@kernel("i8[], u4[], b1[]")
def _ends(offsets: Array, neighbors: Array, keep: Array) -> Array:
    used = np.zeros(len(offsets) - 1, np.bool_)
    for vertex in range(len(used)):
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            if keep[place]:
                used[vertex] = used[neighbors[place]] = True
    return used
