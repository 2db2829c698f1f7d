"""The distance between every pair of vertices that a path joins.

NetworKit's APSP fills a square matrix, however few pairs there are.
"""

from dataclasses import replace

from graphmill.algorithms.declaration import Answer, Context, by_least_weight
from graphmill.algorithms.distances import distance_column, typed_distances
from graphmill.algorithms.library import transitive_closure
from graphmill.algorithms.rows import (
    BYTES_PER_ROW,
    RowParameters,
    RowSummary,
    connected_pairs,
    pair_memory,
)
from graphmill.projection.graph import Projection


def _run(graph: Projection, parameters: RowParameters, engine: str, context: Context) -> Answer:
    sources, targets, distances = connected_pairs(graph, parameters, context)
    columns = {"distance": typed_distances(graph, distances, targets)}
    return Answer(graph.keys, columns, RowSummary(rows=len(sources)), (sources, targets))


ALGORITHM = replace(
    transitive_closure.ALGORITHM,
    name="all_shortest_paths",
    title="All shortest paths",
    description="The least weight, or without weights the fewest hops, from each vertex to each "
    "that it reaches. A vertex on a cycle has a row to itself, with its shortest cycle's length.",
    takes_weights=True,
    columns=lambda parameters, scope: [distance_column(scope)],
    memory=lambda parameters, size, engine: pair_memory(parameters, size, BYTES_PER_ROW),
    run=_run,
    route=by_least_weight,
)
