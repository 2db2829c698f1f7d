"""Numbers vertices so that those which are read together lie together in memory.

On a large graph, an algorithm spends most of its time waiting for memory. Id order is as good as
random, and a better order repays its cost several times over.
"""

import numpy as np

from graphmill.parallel import Array, kernel, parallel_map, weighted_spans
from graphmill.storage.adjacency import WEIGHT_TYPES, Adjacency
from graphmill.storage.sorting import as_words, sort_words

# Up to this many vertices, a value for each stays in the processor's cache in any order.
_CACHED_VERTICES = 50_000
_BUSY_DEGREE = 64
_CLUSTER_SIZE = 128
_UNSEEN, _WAITING, _PLACED = range(3)
_NO_WEIGHTS = np.empty(0, np.uint8)


def busiest_last(degrees: Array) -> Array | None:
    """Each vertex's number in rising order of degree, or None where no few have most of the edges.

    Rising, because NetworKit gives its first thread the largest share of the vertices.
    """
    if len(degrees) <= _CACHED_VERTICES:
        return None
    if 2 * degrees.sum(where=degrees >= _BUSY_DEGREE) <= degrees.sum():
        return None
    return _numbers(sort_words(as_words(degrees))[1], len(degrees))


def reachable_part(lists: Adjacency, source: int) -> tuple[Array, Adjacency]:
    """The vertices that the source reaches, in small connected clusters, and their lists.

    The lists number vertices by their place in that order, so the source is 0.
    """
    order, offsets = _clusters(lists.offsets, lists.neighbors, source)
    weights = _NO_WEIGHTS if lists.weights is None else lists.weights
    given = lists.offsets, lists.neighbors, weights, order, _numbers(order, lists.vertex_count)
    neighbors = np.empty(offsets[-1], np.uint32)
    taken = np.empty(min(len(weights), len(neighbors)), weights.dtype)
    parallel_map(
        lambda span: _take_lists(*given, *span, offsets, neighbors, taken), weighted_spans(offsets)
    )
    return order, Adjacency(offsets, neighbors, None if lists.weights is None else taken)


@kernel("u4[], i8")
def _numbers(order: Array, count: int) -> Array:
    numbers = np.empty(count, np.uint32)
    for number, vertex in enumerate(order):
        numbers[vertex] = number
    return numbers


@kernel("i8[], u4[], i8")
def _clusters(offsets: Array, neighbors: Array, source: int) -> tuple[Array, Array]:
    """Grow each cluster breadth first. Neighbours that do not fit wait to seed later ones."""
    count = len(offsets) - 1
    order, seeds = np.empty(count, np.uint32), np.empty(count, np.uint32)
    states, new_offsets = np.zeros(count, np.uint8), np.empty(count + 1, np.int64)
    seeds[0], new_offsets[0] = source, 0
    placed = expanded = sown = 0
    waiting = 1
    while sown < waiting:
        seed, full = seeds[sown], placed + _CLUSTER_SIZE
        sown += 1
        if states[seed] != _PLACED:
            states[seed], order[placed] = _PLACED, seed
            placed += 1
        while expanded < placed:
            first, last = offsets[order[expanded]], offsets[order[expanded] + 1]
            new_offsets[expanded + 1] = new_offsets[expanded] + last - first
            expanded += 1
            for place in range(np.uint64(first), np.uint64(last)):
                vertex = neighbors[place]
                if states[vertex] != _PLACED and placed < full:
                    states[vertex], order[placed] = _PLACED, vertex
                    placed += 1
                elif states[vertex] == _UNSEEN:
                    states[vertex], seeds[waiting] = _WAITING, vertex
                    waiting += 1
    return order[:placed], new_offsets[: placed + 1]


@kernel(*(f"i8[], u4[], {w}[], u4[], u4[], i8, i8, i8[], u4[]!, {w}[]!" for w in WEIGHT_TYPES))
def _take_lists(
    offsets: Array,
    neighbors: Array,
    weights: Array,
    order: Array,
    numbers: Array,
    start: int,
    stop: int,
    new_offsets: Array,
    new_neighbors: Array,
    new_weights: Array,
) -> None:
    at = np.uint64(new_offsets[start])
    for vertex in order[start:stop]:
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            new_neighbors[at] = numbers[neighbors[place]]
            if len(weights):
                new_weights[at] = weights[place]
            at += np.uint64(1)
