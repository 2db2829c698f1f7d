"""Shrinks a graph without changing which vertices are connected.

Each vertex is merged with two of its neighbours in each piece. That looks at few of the edges, yet
leaves most of the others inside a group, where they cannot matter.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from graphmill.parallel import Array, kernel, parallel_map, weighted_spans
from graphmill.projection.graph import Piece
from graphmill.storage.adjacency import Adjacency, sort_edges
from graphmill.storage.sorting import gather

_SAMPLE = 1024
_NO_GROUP = -1


def contract(pieces: Sequence[Piece], count: int) -> tuple[Array, Adjacency]:
    """Each vertex's group, and the distinct edges between groups, ignoring direction."""
    groups = np.arange(count, dtype=np.uint32)
    for piece in pieces:
        for lists, last in ((piece.edges, False), (piece.incoming or piece.edges, True)):
            _merge_with_one(lists.offsets, lists.neighbors, last, piece.moves, groups)
    group_count = _number_groups(groups)
    giant, found = _giant(groups), [np.empty((0, 2), np.uint32)]
    for piece in pieces:
        local = gather(groups, np.minimum(piece.moves, count - 1))
        sides, skipped = [piece.edges], _NO_GROUP
        # An edge between groups has an end outside the giant one, and is found from that end.
        if giant != _NO_GROUP and piece.incoming is not None:
            sides, skipped = [piece.edges, piece.incoming], giant
        for lists in sides:
            search = partial(_edges_between, lists.offsets, lists.neighbors, local, skipped)
            found += parallel_map(search, map(np.array, weighted_spans(lists.offsets)))
    sources, targets = (np.concatenate([pairs[:, end] for pairs in found]) for end in (0, 1))
    return groups, sort_edges(sources, targets, group_count, unique=True)[0]


def _giant(groups: Array) -> int:
    """The group that seems to hold most of the vertices, if one does. Only speed depends on it."""
    sample = np.sort(groups[:: 1 + len(groups) // _SAMPLE])
    middle = sample[len(sample) // 2]
    return int(middle) if 2 * np.count_nonzero(sample == middle) > len(sample) else _NO_GROUP


@kernel()
def _root(parents: Array, vertex: int) -> int:
    while parents[vertex] != vertex:
        parents[vertex] = parents[parents[vertex]]
        vertex = parents[vertex]
    return vertex


@kernel("i8[], u4[], b1, u4[], u4[]!")
def _merge_with_one(
    offsets: Array, neighbors: Array, last: bool, moves: Array, parents: Array
) -> None:
    """Merge each vertex with its first neighbour, or its last. No parent is above its child."""
    for vertex in range(len(moves)):
        if offsets[vertex + 1] > offsets[vertex]:
            place = np.uint64(offsets[vertex + 1] - 1 if last else offsets[vertex])
            ours, theirs = _root(parents, moves[vertex]), _root(parents, moves[neighbors[place]])
            parents[max(ours, theirs)] = min(ours, theirs)


@kernel("u4[]!")
def _number_groups(parents: Array) -> int:
    """Replace each parent by the number of its tree, and return how many trees there are."""
    count = 0
    for vertex in range(len(parents)):
        if parents[vertex] == vertex:
            parents[vertex] = count
            count += 1
        else:
            parents[vertex] = parents[parents[vertex]]
    return count


@kernel("i8[], u4[], u4[], i8, i8[]")
def _edges_between(
    offsets: Array, neighbors: Array, groups: Array, skipped: int, span: Array
) -> Array:
    # Only the pages that are written to take memory.
    pairs, count = np.empty((offsets[span[1]] - offsets[span[0]], 2), np.uint32), 0
    for vertex in range(span[0], span[1]):
        ours = groups[vertex]
        if ours == skipped:
            continue
        for place in range(np.uint64(offsets[vertex]), np.uint64(offsets[vertex + 1])):
            theirs = groups[neighbors[place]]
            if theirs != ours:
                pairs[count, 0], pairs[count, 1] = min(ours, theirs), max(ours, theirs)
                count += 1
    return pairs[:count]
