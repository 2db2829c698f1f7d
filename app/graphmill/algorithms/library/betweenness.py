"""Betweenness by Brandes's method: a search from each source, and a pass back over its paths.

The native search notes each edge that lies on a shortest path, so the pass back reads only those.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import Field, StrictBool

from graphmill import olap
from graphmill.algorithms.declaration import (
    NATIVE,
    NETWORKIT,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Seed,
    Size,
    by_least_weight,
)
from graphmill.algorithms.distances import check_lengths, networkit_search_bytes
from graphmill.algorithms.scores import ScoreSummary, score_column, scored
from graphmill.engines import networkit
from graphmill.engines.searching import Search, from_each, searches
from graphmill.engines.simple import is_undirected, simple_arcs
from graphmill.inputs import Count
from graphmill.olap import vertex_program
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection


class BetweennessParameters(Parameters):
    sample: Count | None = Field(
        None,
        description="Estimate from this many random sources. The exact scores take a search from "
        "every vertex.",
    )
    seed: Seed = Field(0, description="Chooses the sample.")
    normalized: StrictBool = Field(True, description="Divide by the pairs of other vertices.")

    def engines(self, offered: Sequence[str]) -> Sequence[str]:
        # NetworKit 10.0's estimate is biased on a directed graph.
        return offered if self.sample is None else [NATIVE]


def _memory(parameters: BetweennessParameters, size: Size, engine: str) -> int:
    if engine == NETWORKIT:
        return networkit_search_bytes(size)
    lists = 20 * size.vertices + (28 if size.weighted else 6) * size.arcs
    return lists + thread_count() * (36 * size.vertices + size.arcs)


def _run(
    graph: Projection, parameters: BetweennessParameters, engine: str, context: Context
) -> Answer:
    context.stage("load", 0.1)
    count, lists = graph.vertex_count, simple_arcs(graph)
    check_lengths(graph, lists, zero_allowed=False)
    sources = np.arange(count, dtype=np.uint32)
    if parameters.sample is not None and parameters.sample < count:
        sources = np.random.default_rng(parameters.seed).choice(sources, parameters.sample, False)
    if engine == NATIVE:
        scores = _on_native(olap.Graph(lists), sources, context)
    else:
        loaded = networkit.load_outgoing(lists, context.scratch)
        context.computing()
        found = networkit.library().centrality.Betweenness(loaded).run()
        scores = networkit.as_array(found.scores(), np.float64)
    # So far, a path between two vertices of an undirected graph has counted from both ends.
    pairs = max(1, (count - 1) * (count - 2)) if parameters.normalized else 1 + is_undirected(graph)
    return scored(graph, scores * (count / len(sources) / pairs))


def _on_native(graph: olap.Graph, sources: Array, context: Context) -> Array:
    context.computing()
    paths, shares, totals = (olap.PerThread(graph.alloc_vertex_array) for _ in range(3))
    tight = olap.PerThread(lambda: np.empty(2 * graph.num_edges() + 2, np.uint32))
    given = sources, searches(graph), tight, paths, shares, totals
    from_each(graph, _add_dependencies, len(sources), *given, progress=context.computing)
    scores: Array = np.sum(totals.values, axis=0)
    return scores


@olap.function
def _tight_by_hops(graph: olap.Graph, source: int, search: Search, tight: Array) -> int:
    order, distances, count, done, size = search.order, search.distances, 1, 0, np.uint64(0)
    search.start(source)
    while done < count:
        vertex, first = order[done], size
        through, done = distances[vertex] + 1, done + 1
        # Without a branch, since which edges lead further out cannot be predicted.
        for neighbor in graph.out_edges(vertex):
            tight[size], tight[size + np.uint64(1)] = vertex, neighbor
            size += np.uint64(2 * (distances[neighbor] >= through))
        for neighbor in tight[first + np.uint64(1) : size : 2]:
            if distances[neighbor] > through:
                distances[neighbor], order[count] = through, neighbor
                count += 1
    search.finish(count)
    return int(np.int64(size))


@olap.function
def _tight_by_weight(graph: olap.Graph, source: int, search: Search, tight: Array) -> int:
    reached = search.by_weight(graph, source)
    distances, ranks, size = search.distances, search.places, 0
    for rank in range(len(reached)):
        ranks[reached[rank]] = rank
    for vertex in reached:
        neighbors, weights = graph.out_edges(vertex), graph.out_weights(vertex)
        for i in range(len(neighbors)):
            # A weight too small to change a distance would otherwise be tight both ways.
            on_path = distances[vertex] + weights[i] == distances[neighbors[i]]
            if on_path and ranks[neighbors[i]] > ranks[vertex]:
                tight[size], tight[size + 1] = vertex, neighbors[i]
                size += 2
    return size


@vertex_program("u4[], Search, u4[]!, f8[]!, f8[]!, f8[]!")
def _add_dependencies(
    graph: olap.Graph,
    index: int,
    sources: Array,
    search: Search,
    tight: Array,
    paths: Array,
    shares: Array,
    totals: Array,
) -> None:
    """`tight` gets the two ends of each edge on a shortest path, nearest first."""
    source = np.int64(sources[index])
    if graph.weighted:
        size = _tight_by_weight(graph, source, search, tight)
    else:
        size = _tight_by_hops(graph, source, search, tight)
    reached, paths[source], most = search.order[: search.count[0]], 1.0, 0.0
    for at in range(0, size, 2):
        paths[tight[at + 1]] += paths[tight[at]]
        most = max(most, paths[tight[at + 1]])
    # Across a grid of 520 by 520 there are more paths than a double can count.
    as_logs = most == np.inf
    if as_logs:
        for vertex in reached:
            paths[vertex] = 0.0 if vertex == source else -np.inf
        for at in range(0, size, 2):
            paths[tight[at + 1]] = np.logaddexp(paths[tight[at + 1]], paths[tight[at]])
    for at in range(size - 2, -1, -2):
        near, far = tight[at], tight[at + 1]
        part = np.exp(paths[near] - paths[far]) if as_logs else paths[near] / paths[far]
        shares[near] += part * (1 + shares[far])
    for vertex in reached:
        totals[vertex] += shares[vertex] if vertex != source else 0.0
        paths[vertex] = shares[vertex] = 0.0


ALGORITHM = Algorithm(
    name="betweenness",
    title="Betweenness centrality",
    description="The share of the shortest paths between other vertices that pass through each "
    "vertex. Weights are lengths, and must be above zero.",
    parameters=BetweennessParameters,
    summary=ScoreSummary,
    engines=(NATIVE, NETWORKIT),
    takes_weights=True,
    columns=score_column,
    memory=_memory,
    run=_run,
    route=by_least_weight,
)
