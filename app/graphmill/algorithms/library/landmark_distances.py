"""Distances to a few landmarks: one search from each, against the direction of the edges."""

import numpy as np
from pydantic import Field

from graphmill import olap
from graphmill.algorithms.declaration import (
    NATIVE,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    VertexId,
    by_least_weight,
)
from graphmill.algorithms.distances import check_lengths, distance_column, typed_distances
from graphmill.algorithms.rows import BYTES_PER_ROW, RowSummary, check_row_bound
from graphmill.engines.searching import NO_LIMIT, Search, reached_pairs
from graphmill.inputs import Count
from graphmill.parallel import thread_count
from graphmill.projection.graph import Projection

_MAX_LANDMARKS = 10_000


class LandmarkParameters(Parameters):
    landmarks: list[VertexId] = Field(
        min_items=1, max_items=_MAX_LANDMARKS, description="The `label#key` ids to measure to."
    )
    max_iteration: Count | None = Field(None, description="Only paths of up to this many hops.")


def _memory(parameters: LandmarkParameters, size: Size, engine: str) -> int:
    count = len(parameters.landmarks)
    per_vertex = BYTES_PER_ROW * count + Search.BYTES_PER_VERTEX * min(count, thread_count())
    per_arc = (11 if size.weighted else 0) + (0 if size.as_stored else 5)
    return per_vertex * size.vertices + per_arc * size.arcs


def _run(
    graph: Projection, parameters: LandmarkParameters, engine: str, context: Context
) -> Answer:
    context.stage("load", 0.1)
    positions = [graph.position_of(id, "landmark") for id in parameters.landmarks]
    starts = np.unique(positions).astype(np.uint32)
    capacity = check_row_bound(len(starts) * graph.vertex_count, "Name fewer landmarks.")
    check_lengths(graph, graph.incoming)
    turned, max_hops = olap.Graph(graph.incoming), parameters.max_iteration or NO_LIMIT
    context.computing()
    landmarks, vertices, distances = reached_pairs(
        turned, starts, capacity, max_hops, False, context.computing
    )
    columns = {"distance": typed_distances(graph, distances, vertices)}
    return Answer(graph.keys, columns, RowSummary(rows=len(vertices)), (vertices, landmarks))


ALGORITHM = Algorithm(
    name="landmark_distances",
    title="Distances to landmarks",
    description="The distance from each vertex to each landmark that it reaches along out-edges: "
    "the least weight, or without weights the fewest hops.",
    parameters=LandmarkParameters,
    summary=RowSummary,
    engines=(NATIVE,),
    takes_weights=True,
    columns=lambda parameters, scope: [distance_column(scope)],
    memory=_memory,
    run=_run,
    route=by_least_weight,
    shape="edges",
)
