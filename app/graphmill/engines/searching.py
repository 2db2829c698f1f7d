"""Shortest paths from many vertices, one search to a thread.

A search costs only what it reaches: its scratch space is cleaned by the list of what it touched.
"""

from typing import Any

import numpy as np

from graphmill import olap
from graphmill.olap import vertex_program
from graphmill.olap.programs import Progress
from graphmill.olap.structs import Struct, method
from graphmill.parallel import Array

NO_LIMIT = 2**32
_BRANCHES = 4


class Search(
    Struct,
    distances="f8[]!",
    order="u4[]!",
    count="i8[]!",
    heap="u4[]!",
    keys="f8[]!",
    places="u4[]!",
    listed="b1[]!",
):
    """Each way to search gives the vertices reached, and leaves their `distances`.

    Those of the others are infinite. The source is first. But for `by_rounds`, nearer is sooner.
    """

    BYTES_PER_VERTEX = 29

    def __init__(self, size: int) -> None:
        self.distances, self.keys = np.full(size, np.inf), np.empty(size)
        self.order, self.heap, self.places = (np.empty(size, np.uint32) for _ in range(3))
        self.count, self.listed = np.zeros(1, np.int64), np.zeros(size, np.bool_)

    @method
    def start(self, source: int) -> None:
        """Forget the last search."""
        for vertex in self.order[: self.count[0]]:
            self.distances[vertex] = np.inf
        self.distances[source], self.order[0] = 0.0, source

    @method
    def finish(self, count: int) -> Array:
        self.count[0] = count
        return self.order[:count]

    @method
    def by_hops(self, graph: olap.Graph, source: int, max_hops: int) -> Array:
        self.start(source)
        order, distances, count, done = self.order, self.distances, 1, 0
        while done < count and distances[order[done]] < max_hops:
            through = distances[order[done]] + 1
            for neighbor in graph.out_edges(order[done]):
                if distances[neighbor] > through:
                    distances[neighbor], order[count] = through, neighbor
                    count += 1
            done += 1
        return self.finish(count)

    @method
    def by_weight(self, graph: olap.Graph, source: int) -> Array:
        """Dijkstra's search. `places` has each waiting vertex's place in the heap."""
        distances, count, waiting = self.distances, 0, 1
        self.start(source)
        self.heap[0] = source
        while waiting:
            vertex = self.order[count] = self.heap[0]
            count, waiting = count + 1, waiting - 1
            self.sink(self.heap[waiting], self.keys[waiting], waiting)
            neighbors, weights = graph.out_edges(vertex), graph.out_weights(vertex)
            for i in range(len(neighbors)):
                neighbor, through = neighbors[i], distances[vertex] + weights[i]
                if through < distances[neighbor]:
                    new = distances[neighbor] == np.inf
                    self.lift(neighbor, through, waiting if new else self.places[neighbor])
                    distances[neighbor], waiting = through, waiting + new
        return self.finish(count)

    @method
    def by_rounds(self, graph: olap.Graph, source: int, max_hops: int) -> Array:
        """Bellman and Ford's rounds, since Dijkstra's search cannot keep to a number of hops.

        A round starts from the vertices in `heap`, at the distances in `keys`, so it adds one hop.
        """
        distances, improved, count, size, hops = self.distances, self.places, 1, 1, 0
        self.start(source)
        self.heap[0], self.keys[0] = source, 0.0
        while size and hops < max_hops:
            found, hops = 0, hops + 1
            for at in range(size):
                neighbors, weights = graph.out_edges(self.heap[at]), graph.out_weights(
                    self.heap[at]
                )
                for i in range(len(neighbors)):
                    neighbor, through = neighbors[i], self.keys[at] + weights[i]
                    if through < distances[neighbor]:
                        if distances[neighbor] == np.inf:
                            self.order[count], count = neighbor, count + 1
                        if not self.listed[neighbor]:
                            improved[found], found = neighbor, found + 1
                        distances[neighbor], self.listed[neighbor] = through, True
            size = found
            for at in range(size):
                self.heap[at], self.keys[at] = improved[at], distances[improved[at]]
                self.listed[improved[at]] = False
        return self.finish(count)

    @method
    def lift(self, vertex: int, key: float, start: int) -> None:
        place = np.int64(start)
        while place and key < self.keys[(place - 1) // _BRANCHES]:
            parent = (place - 1) // _BRANCHES
            self.put(place, self.heap[parent], self.keys[parent])
            place = parent
        self.put(place, vertex, key)

    @method
    def sink(self, vertex: int, key: float, size: int) -> None:
        place = 0
        while _BRANCHES * place + 1 < size:
            best = _BRANCHES * place + 1
            least = self.keys[np.uint64(best)]
            for child in range(best + 1, min(best + _BRANCHES, size)):
                other = self.keys[np.uint64(child)]
                best, least = child if other < least else best, min(least, other)
            if key <= least:
                break
            self.put(place, self.heap[best], least)
            place = best
        self.put(np.int64(place), vertex, key)

    @method
    def put(self, place: int, vertex: int, key: float) -> None:
        self.heap[np.uint64(place)], self.keys[np.uint64(place)] = vertex, key
        self.places[vertex] = place


def searches(graph: olap.Graph) -> olap.PerThread:
    return olap.PerThread(lambda: Search(graph.num_vertices()))


def from_each(
    graph: olap.Graph, work: Any, count: int, *arguments: Any, progress: Progress
) -> None:
    """Run a program `count` times, each of which may search the whole graph."""
    steps = count * (graph.num_vertices() + graph.num_edges())
    graph.process_vertex_in_range(work, 0, count, *arguments, steps=steps, progress=progress)


def reached_pairs(
    graph: olap.Graph,
    starts: Array,
    capacity: int,
    max_hops: int,
    cycles: bool,
    progress: Progress,
) -> tuple[Array, Array, Array]:
    """Each start, each vertex that it reaches, and their distance, in no fixed order.

    A start reaches itself at distance 0, or with `cycles` only by its shortest cycle, for which
    the graph must have its in-edges. Past `capacity` pairs, this raises `OverflowError`.
    """
    rows, ends = olap.ParallelVector(capacity), np.empty(capacity, np.uint32)
    distances = np.empty(capacity)
    given = starts, max_hops, cycles, searches(graph), rows, ends, distances
    from_each(graph, _list_reached, len(starts), *given, progress=progress)
    return rows.data(), ends[: len(rows)], distances[: len(rows)]


@vertex_program("u4[], i8, b1, Search, ParallelVector, u4[]!, f8[]!")
def _list_reached(
    graph: olap.Graph,
    index: int,
    starts: Array,
    max_hops: int,
    cycles: bool,
    search: Search,
    rows: olap.ParallelVector,
    ends: Array,
    distances: Array,
) -> None:
    start, own = np.int64(starts[index]), 0.0
    if not graph.weighted:
        reached = search.by_hops(graph, start, max_hops)
    elif max_hops < NO_LIMIT:
        reached = search.by_rounds(graph, start, max_hops)
    else:
        reached = search.by_weight(graph, start)
    if cycles:
        own, last_hops, weights = np.inf, graph.in_edges(start), graph.in_weights(start)
        for i in range(len(last_hops)):
            if graph.weighted or search.distances[last_hops[i]] < max_hops:
                own = min(own, search.distances[last_hops[i]] + weights[i])
    skipped = int(own == np.inf)
    first = rows.claim(len(reached) - skipped) - skipped
    for i in range(skipped, len(reached)):
        rows.cells[first + i], ends[first + i] = start, reached[i]
        distances[first + i] = search.distances[reached[i]] if i else own
