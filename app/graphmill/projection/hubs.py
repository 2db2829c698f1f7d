"""Finds the vertices with too many distinct neighbours, and cuts their edges."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from graphmill.parallel import Array, kernel
from graphmill.projection.filters import edges_within
from graphmill.projection.graph import Projection
from graphmill.storage.adjacency import stack


def find_hubs(graph: Projection, limits: Mapping[str, int]) -> Array:
    """A mask of the vertices with more neighbours than their label's limit, if it has one.

    Direction is ignored, and a vertex is not its own neighbour.
    """
    hubs = np.zeros(graph.vertex_count, np.bool_)
    spans = [(graph.keys.span(label), limit) for label, limit in limits.items()]
    for span, limit in spans:
        hubs[span] = graph.degrees[span] > limit
    if hubs.any():
        # Only a vertex with that many edges can have that many neighbours.
        suspects = [
            (lists.filtered(np.repeat(hubs.take(moves, mode="clip"), lists.degrees())), moves)
            for lists, moves in graph.links()
        ]
        joined = stack(suspects, graph.vertex_count)
        counts = _count_distinct(joined.offsets, joined.neighbors)
        for span, limit in spans:
            hubs[span] = counts[span] > limit
    return hubs


def without_edges_at(graph: Projection, vertices: Array) -> Projection:
    """The same vertices, less every edge that touches one in the mask."""
    if not vertices.any():
        return graph
    pieces = []
    for piece in graph.pieces:
        keep = edges_within(piece.edges, ~vertices.take(piece.moves, mode="clip"))
        pieces.append(replace(piece, edges=piece.edges.filtered(keep), incoming=None))
    return replace(graph, pieces=pieces)


@kernel("i8[], u4[]")
def _count_distinct(offsets: Array, neighbors: Array) -> Array:
    counts = np.zeros(len(offsets) - 1, np.uint32)
    seen_by = np.arange(len(counts)).astype(np.uint32)
    for vertex in range(len(counts)):
        seen_by[vertex] = vertex
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            counts[vertex] += seen_by[neighbors[place]] != vertex
            seen_by[neighbors[place]] = vertex
    return counts
