"""Takes minor junctions out of a sparse graph, without changing the distances between the rest.

Dijkstra's search spends its time on the heap, so on a sparse graph it costs by the vertex. Each
path through a bypassed vertex becomes one edge. No two bypassed vertices are neighbours, so the
distance of each follows in one step from those that stay. Of a road grid, half stay.
"""

from dataclasses import dataclass

import numpy as np

from graphmill.parallel import Array, kernel, parallel_map, weighted_spans
from graphmill.storage.adjacency import Adjacency

# Only a vertex with at most this many out-edges is bypassed, which bounds the edges that are added.
_FEW_EDGES = 4
_BYPASSED = np.uint32(2**32 - 1)
_FREE, _GONE, _NEEDED = range(3)
# The type of a weight, and one that holds the sum of two exactly where they are whole numbers.
_SUM_TYPES = {"u1": "f4", "f4": "f4", "f8": "f8"}


def is_sparse(lists: Adjacency) -> bool:
    return len(lists) <= _FEW_EDGES * lists.vertex_count


@dataclass(frozen=True)
class Bypass:
    """`numbers` has each vertex's number among those that stay. Vertex 0 stays, as 0."""

    lists: Adjacency
    numbers: Array
    count: int

    @classmethod
    def of(cls, lists: Adjacency) -> "Bypass":
        return cls(lists, *_choose(lists.offsets, lists.neighbors))

    def remaining(self) -> Adjacency:
        assert self.lists.weights is not None
        graph = self.lists.offsets, self.lists.neighbors, self.lists.weights, self.numbers
        offsets = np.zeros(self.count + 1, np.int64)
        sum_type = np.promote_types(self.lists.weights.dtype, np.float32)

        def join(span: tuple[int, int]) -> tuple[Array, Array]:
            # Only the pages that are written to take memory.
            room = _FEW_EDGES * int(graph[0][span[1]] - graph[0][span[0]])
            targets, sums = np.empty(room, np.uint32), np.empty(room, sum_type)
            size = _join(*graph, *span, np.zeros(self.count, np.int64), offsets[1:], targets, sums)
            return targets[:size], sums[:size]

        parts = parallel_map(join, weighted_spans(self.lists.offsets))
        targets, sums = parallel_map(np.concatenate, zip(*parts))
        return Adjacency(np.cumsum(offsets, out=offsets), targets, sums)

    def extend(self, distances: Array) -> Array:
        """Every vertex's distance, from those of the vertices that stayed."""
        extended = np.full(len(self.numbers), np.inf)
        lists = self.lists
        _extend(lists.offsets, lists.neighbors, lists.weights, self.numbers, distances, extended)
        return extended


@kernel("i8[], u4[]")
def _choose(offsets: Array, neighbors: Array) -> tuple[Array, int]:
    numbers, count = np.empty(len(offsets) - 1, np.uint32), 0
    states = np.full(len(numbers), _FREE, np.uint8)
    states[0] = _NEEDED
    for vertex in range(len(numbers)):
        places = range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1]))
        goes = states[vertex] == _FREE and offsets[vertex + 1] - offsets[vertex] <= _FEW_EDGES
        if goes:
            for place in places:
                goes &= states[neighbors[place]] != _GONE and neighbors[place] != vertex
        if goes:
            numbers[vertex], states[vertex] = _BYPASSED, _GONE
            for place in places:
                states[neighbors[place]] = _NEEDED
        else:
            numbers[vertex] = count
            count += 1
    return numbers, count


@kernel(
    *(
        f"i8[], u4[], {w}[], u4[], i8, i8, i8[]!, i8[]!, u4[]!, {s}[]!"
        for w, s in _SUM_TYPES.items()
    )
)
def _join(
    offsets: Array,
    neighbors: Array,
    weights: Array,
    numbers: Array,
    start: int,
    stop: int,
    ends: Array,
    degrees: Array,
    targets: Array,
    sums: Array,
) -> int:
    """Keeps the lightest edge of each pair. `ends` has the place after a target's latest edge."""
    size, one = np.uint64(0), np.uint64(1)
    for vertex in range(np.uint64(start), np.uint64(stop)):
        if numbers[vertex] == _BYPASSED:
            continue
        first = size
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + one])):
            via, so_far, low, high = neighbors[place], 0.0, place, place + one
            if numbers[via] == _BYPASSED:
                so_far += weights[place]
                low, high = np.uint64(offsets[via]), np.uint64(offsets[via + one])
            for last in range(low, high):
                target, total = numbers[neighbors[last]], so_far + weights[last]
                end = np.uint64(ends[target])
                if end > first:
                    sums[end - one] = min(sums[end - one], total)
                elif target != numbers[vertex]:
                    targets[size], sums[size] = target, total
                    size += one
                    ends[target] = size
        degrees[numbers[vertex]] = size - first
    return int(np.int64(size))


@kernel(*(f"i8[], u4[], {type}[], u4[], f8[], f8[]!" for type in _SUM_TYPES))
def _extend(
    offsets: Array, neighbors: Array, weights: Array, numbers: Array, known: Array, result: Array
) -> None:
    for vertex in range(len(numbers)):
        if numbers[vertex] != _BYPASSED:
            result[vertex] = distance = known[numbers[vertex]]
            for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
                neighbor = neighbors[place]
                result[neighbor] = min(result[neighbor], distance + weights[place])
