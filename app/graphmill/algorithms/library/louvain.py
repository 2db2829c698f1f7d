"""Louvain communities, refined at every level on the way back, and then split where unconnected.

Vertices move on one thread, since the answer must not depend on how threads interleave. It is
fast because a vertex is visited again only after a neighbour has moved (Traag, Waltman and van
Eck, 2019). NetworKit's PLM repeats only on one thread too, and there takes three times as long.
"""

import math
from dataclasses import replace

import numpy as np
from pydantic import Field

from graphmill import olap
from graphmill.algorithms.declaration import (
    NATIVE,
    Algorithm,
    Answer,
    Context,
    Seed,
    ignoring_direction,
)
from graphmill.algorithms.groups import CommunitySummary, community_column, count_communities
from graphmill.algorithms.stable_ids import GroupParameters
from graphmill.engines.simple import merged
from graphmill.inputs import Number
from graphmill.olap import vertex_program
from graphmill.parallel import Array
from graphmill.projection.graph import Projection, Side
from graphmill.storage.adjacency import Adjacency
from graphmill.storage.sorting import as_words, gather, sort_words

_UNSEEN = 2**32 - 1
# Sweeps end once one adds less than this to the modularity.
_LEAST_GAIN = 5e-4
# The seed shuffles this many runs of vertices. Within a run, lists are read as they lie in memory.
_RUNS = 1024


class LouvainParameters(GroupParameters):
    resolution: Number = Field(1, description="Above 1 gives smaller communities; below, larger.")
    seed: Seed = Field(0, description="Chooses the order in which vertices are visited.")


class Summary(CommunitySummary):
    modularity: float = Field(0.0, description="The partition's modularity at that resolution.")


def _run(graph: Projection, parameters: LouvainParameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    count, random = graph.vertex_count, np.random.default_rng(parameters.seed)
    lists = merged(_with_exact_sums(graph.links()), count, loops=True, add=True)
    finest, volumes = olap.Graph(lists), _sum_lists(lists)
    total = volumes.sum() or 1.0
    context.computing()
    found = _communities(finest, volumes, parameters.resolution / total, random)
    context.computing(0.9)
    lowest = np.full(count, _UNSEEN, np.uint32)
    inside = finest.process_vertex_in_range(_name_connected_parts, 0, 1, found, lowest)
    expected = np.square(np.bincount(lowest, volumes) / total).sum()
    modularity = inside / total - parameters.resolution * expected
    summary = Summary(**count_communities(lowest).dict(), modularity=modularity)
    return Answer(graph.keys, {"community_id": lowest}, summary)


def _with_exact_sums(sides: list[Side]) -> list[Side]:
    """Weights scaled and rounded so that they add up exactly, whatever the order of the rows."""
    weights = [lists.weights.astype(float) for lists, _ in sides if lists.weights is not None]
    if not weights:
        return sides
    top = math.frexp(max(each.max() for each in weights))[1]
    shift = 52 - top - math.frexp(sum(np.ldexp(each, -top).sum() for each in weights))[1]
    return [
        (replace(lists, weights=np.rint(np.ldexp(each, shift, out=each), out=each)), moves)
        for (lists, moves), each in zip(sides, weights)
    ]


def _sum_lists(lists: Adjacency) -> Array:
    sums, filled = np.zeros(lists.vertex_count), lists.degrees() > 0
    if filled.any():
        sums[filled] = np.add.reduceat(lists.weights, lists.offsets[:-1][filled])
    return sums


def _communities(
    graph: olap.Graph, volumes: Array, cost: float, random: np.random.Generator
) -> Array:
    """A number below the count of vertices for each. `cost` is the resolution over all weight."""
    count = graph.num_vertices()
    runs = np.array_split(np.arange(count, dtype=np.uint32), min(count, _RUNS))
    order = np.concatenate([runs[run] for run in random.permutation(len(runs))])
    enough = _LEAST_GAIN * volumes.sum()

    def settled(groups: Array) -> Array:
        state = np.zeros(count, np.bool_), groups, np.bincount(groups, volumes, count)
        while graph.process_vertex_in_range(_sweep, 0, 1, volumes, cost, order, *state) > enough:
            pass
        return groups

    groups = settled(np.arange(count, dtype=np.uint32))
    used = np.bincount(groups, minlength=count) > 0
    if used.all():
        return groups
    groups = gather(np.cumsum(used, dtype=np.uint32) - used, groups)
    coarse = _communities(_contracted(graph, groups), np.bincount(groups, volumes), cost, random)
    return settled(gather(coarse, groups))


def _contracted(graph: olap.Graph, groups: Array) -> olap.Graph:
    """The graph of the groups, with the summed weights between them."""
    members, sizes = sort_words(as_words(groups))[1], np.bincount(groups)
    count, firsts = len(sizes), np.append(0, np.cumsum(sizes))
    # A group has room for its members' edges, or for every group if that is less.
    room = np.minimum(np.bincount(groups, np.diff(graph.out_offsets)), count).astype(np.int64)
    offsets = np.append(0, np.cumsum(room + 1))
    neighbors, weights = np.empty(offsets[-1], np.uint32), np.zeros(offsets[-1])
    given = groups, members, firsts, olap.PerThread(lambda: np.zeros(count)), offsets
    graph.process_vertex_in_range(
        _join_members, 0, count, *given, neighbors, weights, steps=graph.num_edges()
    )
    return olap.Graph(Adjacency(offsets, neighbors, weights).filtered(weights > 0))


@vertex_program("f8[], f8, u4[], b1[]!, u4[]!, f8[]!", zero=0.0)
def _sweep(
    graph: olap.Graph,
    _: int,
    volumes: Array,
    cost: float,
    order: Array,
    idle: Array,
    groups: Array,
    group_volumes: Array,
) -> float:
    """Move each vertex that is not idle to its best neighbouring group; return the gain."""
    pulls, near, gained = np.zeros(len(order)), np.empty(len(order) + 1, np.uint32), 0.0
    for vertex in order:
        if idle[vertex]:
            continue
        neighbors, weights, found = graph.out_edges(vertex), graph.out_weights(vertex), np.uint64(0)
        for i in range(len(neighbors)):
            if neighbors[i] != vertex and weights[i]:
                group = near[found] = groups[neighbors[i]]
                found += np.uint64(pulls[group] == 0)
                pulls[group] += weights[i]
        own = best = groups[vertex]
        group_volumes[own] -= volumes[vertex]
        price = cost * volumes[vertex]
        most = staying = pulls[own] - price * group_volumes[own]
        for group in near[:found]:
            gain, pulls[group] = pulls[group] - price * group_volumes[group], 0.0
            if gain > most:
                best, most = group, gain
        groups[vertex], idle[vertex] = best, True
        group_volumes[best] += volumes[vertex]
        if best != own:
            gained += 2 * (most - staying)
            for neighbor in neighbors:
                idle[neighbor] &= groups[neighbor] == best
    return gained


@vertex_program("u4[], u4[], i8[], f8[]!, i8[], u4[]!, f8[]!")
def _join_members(
    graph: olap.Graph,
    group: int,
    groups: Array,
    members: Array,
    firsts: Array,
    sums: Array,
    offsets: Array,
    others: Array,
    totals: Array,
) -> None:
    first = last = np.uint64(offsets[group])
    for member in members[firsts[group] : firsts[group + 1]]:
        neighbors, weights = graph.out_edges(member), graph.out_weights(member)
        for i in range(len(neighbors)):
            other = others[last] = groups[neighbors[i]]
            last += np.uint64((sums[other] == 0) & (weights[i] > 0))
            sums[other] += weights[i]
    for place in range(first, last):
        totals[place], sums[others[place]] = sums[others[place]], 0.0


@vertex_program("u4[], u4[]!", zero=0.0)
def _name_connected_parts(graph: olap.Graph, _: int, groups: Array, lowest: Array) -> float:
    """Give each vertex the lowest that it reaches within its group; return the weight in groups."""
    stack, inside = np.empty(len(groups), np.uint32), 0.0
    for root in range(len(groups)):
        if lowest[root] == _UNSEEN:
            lowest[root], stack[0], size = root, root, 1
            while size:
                size -= 1
                neighbors, weights = graph.out_edges(stack[size]), graph.out_weights(stack[size])
                for i in range(len(neighbors)):
                    together = groups[neighbors[i]] == groups[root]
                    inside += weights[i] * together
                    if together & (lowest[neighbors[i]] == _UNSEEN):
                        lowest[neighbors[i]], stack[size], size = root, neighbors[i], size + 1
    return inside


ALGORITHM = Algorithm(
    name="louvain",
    title="Louvain communities",
    description="Finds connected communities of high modularity, whatever the edges' direction. "
    "Parallel edges add up. A community's id is the lowest id in it.",
    parameters=LouvainParameters,
    summary=Summary,
    engines=(NATIVE,),
    takes_weights=True,
    columns=community_column,
    memory=lambda _, size, engine: 120 * size.vertices + (72 if size.weighted else 50) * size.edges,
    run=_run,
    route=ignoring_direction,
)
