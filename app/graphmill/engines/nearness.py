"""Sums over the distances from all vertices to each one.

Without weights, 64 breadth-first searches share one pass over the edges, as the bits of a word
(Then and others, "The More the Merrier", 2014).
"""

from dataclasses import dataclass

import numpy as np

from graphmill import olap
from graphmill.engines.searching import Search, from_each, searches
from graphmill.olap import vertex_program
from graphmill.olap.programs import Progress
from graphmill.parallel import Array

_WIDTH = 64


@dataclass(frozen=True)
class Nearness:
    """For each vertex, over the others that reach it. A distance of 0 has no inverse."""

    sources: Array
    distance_sums: Array
    inverse_sums: Array


def measure_nearness(graph: olap.Graph, progress: Progress) -> Nearness:
    count = graph.num_vertices()
    sums = [olap.PerThread(graph.alloc_vertex_array) for _ in range(3)]
    if graph.weighted:
        from_each(graph, _add_search, count, searches(graph), *sums, progress=progress)
    else:
        words = [olap.PerThread(lambda: np.zeros(count, np.uint64)) for _ in range(3)]
        lists = [olap.PerThread(lambda: np.empty(count + 1, np.uint32)) for _ in range(3)]
        from_each(graph, _add_batch, -(-count // _WIDTH), *words, *lists, *sums, progress=progress)
    return Nearness(*(np.sum(each.values, axis=0) for each in sums))


@vertex_program("Search, f8[]!, f8[]!, f8[]!")
def _add_search(
    graph: olap.Graph, source: int, search: Search, sources: Array, sums: Array, inverses: Array
) -> None:
    for vertex in search.by_weight(graph, source)[1:]:
        distance = search.distances[vertex]
        sources[vertex] += 1
        sums[vertex] += distance
        inverses[vertex] += 1 / distance if distance else 0.0


@vertex_program("u8[]!, u8[]!, u8[]!, u4[]!, u4[]!, u4[]!, f8[]!, f8[]!, f8[]!")
def _add_batch(
    graph: olap.Graph,
    batch: int,
    seen: Array,
    fresh: Array,
    arriving: Array,
    frontier: Array,
    candidates: Array,
    touched: Array,
    sources: Array,
    sums: Array,
    inverses: Array,
) -> None:
    """A bit in `fresh` is a search that has just come to the vertex, and goes on from there."""
    size = touches = min(_WIDTH, graph.num_vertices() - _WIDTH * batch)
    for bit in range(size):
        source = frontier[bit] = touched[bit] = _WIDTH * batch + bit
        seen[source] = fresh[source] = np.uint64(1) << np.uint64(bit)
    hops = 0
    while size:
        found, hops = np.uint64(0), hops + 1
        for vertex in frontier[:size]:
            bits = fresh[vertex]
            for neighbor in graph.out_edges(vertex):
                candidates[found] = neighbor
                found += np.uint64(arriving[neighbor] == 0)
                arriving[neighbor] |= bits
        size = 0
        for vertex in candidates[:found]:
            bits, arriving[vertex] = arriving[vertex] & ~seen[vertex], 0
            if bits:
                frontier[size] = touched[touches] = vertex
                size, touches = size + 1, touches + (seen[vertex] == 0)
                seen[vertex], fresh[vertex] = seen[vertex] | bits, bits
                arrivals = olap.count_bits(bits)
                sources[vertex] += arrivals
                sums[vertex] += arrivals * hops
                inverses[vertex] += arrivals / hops
    for vertex in touched[:touches]:
        seen[vertex] = 0
