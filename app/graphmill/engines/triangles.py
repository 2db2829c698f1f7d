"""Finds each triangle once, in O(m^1.5) time however skewed the graph is.

Vertices are numbered by rising degree, and every edge leads up, so that no out-list is long. A
triangle is found from its middle corner, which marks its own higher neighbours and looks for them
at the end of each lower neighbour's list. On a skewed graph that reads a third of
what a search from the lowest corner does.
"""

from dataclasses import dataclass, replace

import numpy as np

from graphmill import olap
from graphmill.olap import vertex_program
from graphmill.olap.programs import Progress
from graphmill.parallel import Array
from graphmill.prefetching import prefetch
from graphmill.projection.graph import Projection
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.sorting import as_words, gather, sort_words

_OUT, _IN = 1, 2
# About how many times each upward edge is visited.
_EFFORT = 20


@dataclass(frozen=True)
class Upward:
    """`ranks` and `order` turn positions into the numbers of `graph`, and back.

    The graph's out-lists are sorted. `out_arcs` and `in_arcs` tell for each edge whether one arc or
    two join its ends, and `places` where each in-edge is among the out-edges. `degrees` counts
    distinct neighbours, by position.
    """

    graph: olap.Graph
    out_arcs: Array
    in_arcs: Array
    places: Array
    ranks: Array
    order: Array
    degrees: Array

    def marks(self) -> olap.PerThread:
        return olap.PerThread(lambda: np.zeros(len(self.order), np.uint32))

    @property
    def steps(self) -> int:
        return _EFFORT * self.graph.num_edges()


def orient(graph: Projection) -> Upward:
    count, whole = graph.vertex_count, olap.Graph(graph.outgoing, graph.incoming)
    order, ranks = sort_words(as_words(graph.degrees))[1], np.empty(count, np.uint32)
    ranks[order] = np.arange(count, dtype=np.uint32)
    # Each vertex has room for all of its neighbours, and fills the front with the lower ones.
    offsets = np.append(0, np.cumsum(graph.degrees[order] + 1))
    neighbors, arcs = np.empty(offsets[-1], np.uint32), np.zeros(offsets[-1], np.uint8)
    degrees, marks = np.empty(count, np.int64), olap.PerThread(lambda: np.zeros(count, np.uint8))
    given = ranks, offsets, marks, neighbors, arcs, degrees
    whole.process_vertex_in_range(_keep_lower, 0, count, *given, steps=4 * len(arcs))
    down = Adjacency(offsets, neighbors, arcs).filtered(arcs > 0)
    edges, places = np.arange(len(down), dtype=np.uint32), np.empty(len(down), np.uint32)
    up = replace(down, weights=edges).transposed()
    places[up.weights] = edges
    upward = olap.Graph(replace(up, weights=None), replace(down, weights=None))
    return Upward(
        upward, gather(down.weights, up.weights), down.weights, places, ranks, order, degrees
    )


def count_at_corners(upward: Upward, by_arcs: bool, progress: Progress) -> Array:
    """For each position, its triangles; or with `by_arcs`, the arcs along their far sides."""
    count = len(upward.order)
    totals = olap.PerThread(lambda: np.zeros(count, np.int64))
    arcs = (each if by_arcs else np.ones_like(each) for each in (upward.out_arcs, upward.in_arcs))
    given = *arcs, upward.places, upward.marks(), totals
    upward.graph.process_vertex_in_range(
        _count, 0, count, *given, steps=upward.steps, progress=progress
    )
    return gather(np.sum(totals.values, axis=0), upward.ranks)


def list_corners(upward: Upward, capacity: int, progress: Progress) -> list[Array]:
    """The positions of each triangle's three corners. Past `capacity`, raises `OverflowError`."""
    rows = olap.ParallelVector(capacity)
    others = [np.empty(capacity, np.uint32) for _ in range(2)]
    given = upward.places, upward.marks(), rows, *others
    upward.graph.process_vertex_in_range(
        _list, 0, len(upward.order), *given, steps=upward.steps, progress=progress
    )
    return [gather(upward.order, corners[: len(rows)]) for corners in (rows.cells, *others)]


@vertex_program("u4[], i8[], u1[]!, u4[]!, u1[]!, i8[]!")
def _keep_lower(
    graph: olap.Graph,
    vertex: int,
    ranks: Array,
    offsets: Array,
    marks: Array,
    neighbors: Array,
    arcs: Array,
    degrees: Array,
) -> None:
    own = ranks[vertex]
    first = last = np.uint64(offsets[own])
    # Marked from the start, a vertex is never its own neighbour.
    marks[vertex] = _OUT
    for way in (_OUT, _IN):
        for neighbor in graph.out_edges(vertex) if way == _OUT else graph.in_edges(vertex):
            neighbors[last] = neighbor
            last += np.uint64(marks[neighbor] == 0)
            marks[neighbor] |= way
    degrees[vertex], marks[vertex], at = last - first, 0, first
    for place in range(first, last):
        neighbor = neighbors[place]
        neighbors[at], arcs[at] = ranks[neighbor], 1 + (marks[neighbor] == _OUT | _IN)
        at += np.uint64(ranks[neighbor] < own)
        marks[neighbor] = 0
    arcs[at] = 0


@olap.function
def _edges_into(graph: olap.Graph, middle: int) -> range:
    return range(np.uint64(graph.in_offsets[middle]), np.uint64(graph.in_offsets[middle + 1]))


@olap.function
def _places_after(graph: olap.Graph, places: Array, edge: int) -> range:
    """The rest of the out-list that an in-edge is in: the edges to still higher vertices."""
    stop = graph.out_offsets[graph.in_neighbors[edge] + 1]
    return range(np.uint64(places[edge]) + np.uint64(1), np.uint64(stop))


@vertex_program("u1[], u1[], u4[], u4[]!, i8[]!")
def _count(
    graph: olap.Graph,
    middle: int,
    out_arcs: Array,
    in_arcs: Array,
    places: Array,
    marks: Array,
    totals: Array,
) -> None:
    """A mark's two low bits are the arcs between `middle` and that vertex. The rest is a count."""
    higher, at_middle = graph.out_edges(middle), 0
    for i in range(len(higher)):
        marks[higher[i]] = out_arcs[graph.out_offsets[middle] + i]
    for edge in _edges_into(graph, middle):
        prefetch(out_arcs, places, edge)
        # The first three cache lines of a list.
        for skipped in (0, 16, 32):
            prefetch(graph.out_neighbors[skipped:], places, edge)
        at_low, step = 0, in_arcs[edge] << 2
        for place in _places_after(graph, places, edge):
            top = graph.out_neighbors[place]
            mark = marks[top]
            # Without a branch, since whether a vertex is marked cannot be predicted.
            at_middle += out_arcs[place] * (mark > 0)
            at_low += mark & 3
            marks[top] = mark + step * (mark > 0)
        totals[graph.in_neighbors[edge]] += at_low
    totals[middle] += at_middle
    for vertex in higher:
        totals[vertex] += marks[vertex] >> 2
        marks[vertex] = 0


@vertex_program("u4[], u4[]!, ParallelVector, u4[]!, u4[]!")
def _list(
    graph: olap.Graph,
    middle: int,
    places: Array,
    marks: Array,
    rows: olap.ParallelVector,
    lows: Array,
    tops: Array,
) -> None:
    higher, found = graph.out_edges(middle), 0
    for vertex in higher:
        marks[vertex] = 1
    for edge in _edges_into(graph, middle):
        for place in _places_after(graph, places, edge):
            found += marks[graph.out_neighbors[place]]
    if found:
        row = rows.claim(found)
        for edge in _edges_into(graph, middle):
            for place in _places_after(graph, places, edge):
                top = graph.out_neighbors[place]
                if marks[top]:
                    rows.cells[row], lows[row], tops[row] = middle, graph.in_neighbors[edge], top
                    row += 1
    for vertex in higher:
        marks[vertex] = 0
