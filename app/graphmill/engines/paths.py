"""Finds one shortest path between two vertices, touching only as much of the graph as it must."""

import heapq
from collections.abc import Sequence

import numpy as np

from graphmill.parallel import Array, kernel
from graphmill.projection.graph import Side
from graphmill.storage.adjacency import WEIGHT_TYPES, Adjacency

_NONE_BLOCKED = np.empty(0, np.bool_)


class _Wave:
    """One end's breadth-first search. `parents` holds one more than a position, or 0 for unseen."""

    def __init__(self, sides: Sequence[Side], count: int, start: int) -> None:
        self._sides = sides
        self.parents = np.zeros(count, np.uint32)
        self.parents[start] = start + 1
        self.frontier = np.array([start], np.uint32)

    def advance(self, blocked: Array) -> None:
        found = [
            _expand(lists.offsets, lists.neighbors, moves, self.frontier, blocked, self.parents)
            for lists, moves in self._sides
        ]
        self.frontier = np.concatenate([self.frontier[:0], *found])


def fewest_hops(
    forward: Sequence[Side],
    backward: Sequence[Side],
    count: int,
    ends: tuple[int, int],
    blocked: Array | None = None,
) -> Array | None:
    """The positions along a path that avoids the `blocked` mask, by a search from both ends."""
    ahead, behind = _Wave(forward, count, ends[0]), _Wave(backward, count, ends[1])
    wave, other = ahead, behind
    while len(wave.frontier):
        met = wave.frontier[other.parents[wave.frontier] > 0]
        if len(met):
            middle = int(met.min())
            return np.append(
                _trace(ahead.parents, middle)[::-1], _trace(behind.parents, middle)[1:]
            )
        if len(other.frontier) < len(wave.frontier):
            wave, other = other, wave
        wave.advance(_NONE_BLOCKED if blocked is None else blocked)
    return None


def least_weight(lists: Adjacency, ends: tuple[int, int]) -> Array | None:
    """The positions along a lightest path, by Dijkstra's search, which stops at the far end."""
    assert lists.weights is not None
    parents = np.zeros(lists.vertex_count, np.uint32)
    _settle(lists.offsets, lists.neighbors, lists.weights, *ends, parents)
    return _trace(parents, ends[1])[::-1] if parents[ends[1]] else None


@kernel()
def _last_at_most(moves: Array, position: int) -> int:
    # A piece that has all the vertices numbers them as the projection does, which saves the search.
    if position + 1 < len(moves) and moves[position] == position < moves[position + 1]:
        return position
    return int(np.searchsorted(moves, position, side="right")) - 1


@kernel("i8[], u4[], u4[], u4[], b1[], u4[]!")
def _expand(
    offsets: Array, neighbors: Array, moves: Array, frontier: Array, blocked: Array, parents: Array
) -> Array:
    found = []
    for position in frontier:
        vertex = _last_at_most(moves, position)
        if vertex >= 0 and moves[vertex] == position:
            for place in range(offsets[vertex], offsets[vertex + 1]):
                neighbor = moves[neighbors[place]]
                if not parents[neighbor] and not (len(blocked) and blocked[neighbor]):
                    parents[neighbor] = position + 1
                    found.append(neighbor)
    return np.array(found, np.uint32)


@kernel(*(f"i8[], u4[], {type}[], i8, i8, u4[]!" for type in WEIGHT_TYPES))
def _settle(
    offsets: Array, neighbors: Array, weights: Array, source: int, target: int, parents: Array
) -> None:
    distances, waiting = np.empty(len(parents)), [(0.0, source)]
    distances[source], parents[source] = 0.0, source + 1
    while waiting:
        distance, vertex = heapq.heappop(waiting)
        if vertex == target:
            return
        if distance == distances[vertex]:
            for place in range(offsets[vertex], offsets[vertex + 1]):
                neighbor, through = int(np.int64(neighbors[place])), distance + weights[place]
                if not parents[neighbor] or through < distances[neighbor]:
                    distances[neighbor], parents[neighbor] = through, vertex + 1
                    heapq.heappush(waiting, (through, neighbor))


@kernel("u4[], i8")
def _trace(parents: Array, vertex: int) -> Array:
    """From a vertex back to where the search began."""
    path = [vertex]
    while parents[vertex] != vertex + 1:
        vertex = parents[vertex] - 1
        path.append(vertex)
    return np.array(path)
