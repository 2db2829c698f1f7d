"""Finds each triangle once, in O(m^1.5) time however skewed the graph is.

Vertices are numbered by rising degree, and each keeps only its higher neighbours, so that no list
is long. A triangle is then found from its lowest corner, as a higher neighbour's higher neighbour
that the corner has too (Schank and Wagner's forward method, with marks in place of merges).
"""

from dataclasses import dataclass

import numpy as np

from graphmill import olap
from graphmill.olap import vertex_program
from graphmill.olap.programs import Progress
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.sorting import as_words, gather, sort_words

_OUT, _IN = 1, 2
# About how many times each upward edge is visited.
_EFFORT = 30


@dataclass(frozen=True)
class Upward:
    """`ranks` and `order` turn positions into the numbers of `graph`, and back.

    `arcs` tells for each edge whether one arc or two join its ends. `degrees` counts distinct
    neighbours, by position.
    """

    graph: olap.Graph
    arcs: Array
    ranks: Array
    order: Array
    degrees: Array

    def marks(self) -> olap.PerThread[Array]:
        return olap.PerThread(lambda: np.zeros(len(self.order), np.uint32))

    @property
    def steps(self) -> int:
        return _EFFORT * self.graph.num_edges()


def orient(graph: Projection) -> Upward:
    count, whole = graph.vertex_count, olap.Graph(graph.outgoing, graph.incoming)
    order, ranks = sort_words(as_words(graph.degrees))[1], np.empty(count, np.uint32)
    ranks[order] = np.arange(count, dtype=np.uint32)
    # Each vertex has room for all of its neighbours, and fills the front with the higher ones.
    offsets = np.append(0, np.cumsum(graph.degrees[order] + 1))
    neighbors, arcs = np.empty(offsets[-1], np.uint32), np.zeros(offsets[-1], np.uint8)
    degrees, marks = np.empty(count, np.int64), olap.PerThread(lambda: np.zeros(count, np.uint8))
    given = ranks, offsets, marks, neighbors, arcs, degrees
    whole.process_vertex_in_range(_keep_higher, 0, count, *given, steps=4 * len(arcs))
    lists = Adjacency(offsets, neighbors, arcs).filtered(arcs > 0)
    assert lists.weights is not None
    upward = olap.Graph(Adjacency(lists.offsets, lists.neighbors))
    return Upward(upward, lists.weights, ranks, order, degrees)


def count_at_corners(upward: Upward, by_arcs: bool, progress: Progress) -> Array:
    """For each position, its triangles; or with `by_arcs`, the arcs along their far sides."""
    count = len(upward.order)
    totals = olap.PerThread(lambda: np.zeros(count, np.int64))
    arcs = upward.arcs if by_arcs else np.ones_like(upward.arcs)
    given = arcs, upward.marks(), totals
    upward.graph.process_vertex_in_range(
        _count, 0, count, *given, steps=upward.steps, progress=progress
    )
    return gather(np.sum(totals.values, axis=0), upward.ranks)


def list_corners(upward: Upward, capacity: int, progress: Progress) -> list[Array]:
    """The positions of each triangle's three corners. Past `capacity`, raises `OverflowError`."""
    rows = olap.ParallelVector(capacity)
    others = [np.empty(capacity, np.uint32) for _ in range(2)]
    given = upward.marks(), rows, *others
    upward.graph.process_vertex_in_range(
        _list, 0, len(upward.order), *given, steps=upward.steps, progress=progress
    )
    return [gather(upward.order, corners[: len(rows)]) for corners in (rows.cells, *others)]


@vertex_program("u4[], i8[], u1[]!, u4[]!, u1[]!, i8[]!")
def _keep_higher(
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
        at += np.uint64(ranks[neighbor] > own)
        marks[neighbor] = 0
    arcs[at] = 0


@vertex_program("u1[], u4[]!, i8[]!")
def _count(graph: olap.Graph, low: int, arcs: Array, marks: Array, totals: Array) -> None:
    """A mark's two low bits are the arcs between `low` and that vertex. The rest is its count."""
    higher, own_arcs = graph.out_edges(low), arcs[graph.out_offsets[low] :]
    for i in range(len(higher)):
        marks[higher[i]] = own_arcs[i]
    for middle in higher:
        highest, far_arcs = graph.out_edges(middle), arcs[graph.out_offsets[middle] :]
        at_low, at_middle, step = 0, 0, (marks[middle] & 3) << 2
        for i in range(len(highest)):
            top = highest[i]
            mark = marks[top]
            # Without a branch, since whether a vertex is marked cannot be predicted.
            at_low += far_arcs[i] * (mark > 0)
            at_middle += mark & 3
            marks[top] = mark + step * (mark > 0)
        totals[low] += at_low
        totals[middle] += at_middle
    for vertex in higher:
        totals[vertex] += marks[vertex] >> 2
        marks[vertex] = 0


@vertex_program("u4[]!, ParallelVector, u4[]!, u4[]!")
def _list(
    graph: olap.Graph, low: int, marks: Array, rows: olap.ParallelVector, mids: Array, tops: Array
) -> None:
    higher, found = graph.out_edges(low), 0
    for vertex in higher:
        marks[vertex] = 1
    for middle in higher:
        for top in graph.out_edges(middle):
            found += marks[top]
    if found:
        row = rows.claim(found)
        for middle in higher:
            for top in graph.out_edges(middle):
                if marks[top]:
                    rows.cells[row], mids[row], tops[row] = low, middle, top
                    row += 1
    for vertex in higher:
        marks[vertex] = 0
