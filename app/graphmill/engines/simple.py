"""A projection without its parallel edges, as sorted lists that do not depend on how it is stored.

Every stored list is sorted already, so lists are merged two at a time and nothing is sorted again.
"""

from collections.abc import Sequence

import numpy as np

from graphmill import olap
from graphmill.olap import vertex_program
from graphmill.parallel import Array
from graphmill.projection.graph import Projection, Side
from graphmill.storage.adjacency import Adjacency, stack

_PAST_ALL = 2**32


def is_undirected(graph: Projection) -> bool:
    return all(piece.direction == "undirected" for piece in graph.pieces)


def simple_arcs(graph: Projection, forward: bool = True, loops: bool = False) -> Adjacency:
    """The out-lists or the in-lists. Of parallel edges, the lightest is kept."""
    return merged(graph.sides(forward), graph.vertex_count, loops)


def simple_links(graph: Projection) -> Adjacency:
    """Each vertex's distinct neighbours, whatever the direction, and without itself."""
    return merged(graph.links(), graph.vertex_count, loops=False)


def merged(sides: Sequence[Side], count: int, loops: bool, add: bool = False) -> Adjacency:
    """One entry for each neighbour in any side. Its weight is the least, or with `add` the sum."""
    waiting = [stack([side], count) for side in sides] or [stack([], count)]
    if len(waiting) == 1:
        waiting.append(stack([], count))
    while len(waiting) > 1:
        # Shortest first, so that a large segment is not copied once for each small one.
        first, second, *rest = sorted(waiting, key=len)
        weighted = add or any(each.weights is not None for each in (first, second))
        waiting = [*rest, _merge_two(second, first, weighted, loops, add)]
    return waiting[0]


def _merge_two(
    ours: Adjacency, theirs: Adjacency, weighted: bool, loops: bool, add: bool
) -> Adjacency:
    pair, size = olap.Graph(ours, theirs), len(ours) + len(theirs)
    offsets, keep = ours.offsets + theirs.offsets, np.zeros(size, np.bool_)
    neighbors, weights = np.empty(size, np.uint32), np.empty(size * weighted)
    outputs = offsets, neighbors, weights, keep
    pair.process_vertex_in_range(_merge, 0, ours.vertex_count, loops, add, *outputs, steps=4 * size)
    return Adjacency(offsets, neighbors, weights if weighted else None).filtered(keep)


@vertex_program("b1, b1, i8[], u4[]!, f8[]!, b1[]!")
def _merge(
    pair: olap.Graph,
    vertex: int,
    loops: bool,
    add: bool,
    offsets: Array,
    neighbors: Array,
    weights: Array,
    keep: Array,
) -> None:
    """Merge a vertex's out-list with its in-list, into the front of its span of the outputs."""
    left, right = pair.out_edges(vertex), pair.in_edges(vertex)
    left_weights, right_weights = pair.out_weights(vertex), pair.in_weights(vertex)
    at, last, i, j = offsets[vertex] - 1, -1, 0, 0
    for _ in range(len(left) + len(right)):
        ours = left[np.uint64(i)] if i < len(left) else _PAST_ALL
        theirs = right[np.uint64(j)] if j < len(right) else _PAST_ALL
        neighbor = min(ours, theirs)
        if loops or neighbor != vertex:
            at += neighbor != last
            neighbors[np.uint64(at)], keep[np.uint64(at)] = neighbor, True
            if len(weights):
                weight = left_weights[i] if ours <= theirs else right_weights[j]
                if neighbor == last:
                    weight = weight + weights[at] if add else min(weight, weights[at])
                weights[at] = weight
            last = neighbor
        i, j = i + (ours <= theirs), j + (ours > theirs)
