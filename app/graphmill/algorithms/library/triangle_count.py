"""Triangles at each vertex, natively or from NetworKit's clustering coefficients."""

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import (
    NATIVE,
    NETWORKIT,
    SPARK,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    ignoring_direction,
)
from graphmill.algorithms.spark.triangles import triangles_on_spark
from graphmill.engines import networkit
from graphmill.engines.simple import simple_links
from graphmill.engines.triangles import count_at_corners, orient
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection
from graphmill.tables.layout import Column


class Summary(BaseModel):
    triangles: int = Field(0, description="The triangles in the graph, each counted once.")
    max_triangle_count: int = Field(0, description="The most triangles at one vertex.")


def _memory(parameters: Parameters, size: Size, engine: str) -> int:
    if engine == NATIVE:
        per_edge = 30 if size.as_stored else 42
        return (44 + 9 * thread_count()) * size.vertices + per_edge * size.edges
    return 88 * size.vertices + 36 * size.edges


def _run(graph: Projection, parameters: Parameters, engine: str, context: Context) -> Answer:
    if engine == SPARK:
        counts = triangles_on_spark(graph, context)
    else:
        context.stage("load", 0.1)
        counts = (_on_native if engine == NATIVE else _on_networkit)(graph, context)
    summary = Summary(triangles=counts.sum() // 3, max_triangle_count=counts.max())
    return Answer(graph.keys, {"triangle_count": counts}, summary)


def _on_native(graph: Projection, context: Context) -> Array:
    upward = orient(graph)
    context.computing()
    return count_at_corners(upward, False, context.computing)


def _on_networkit(graph: Projection, context: Context) -> Array:
    lists = simple_links(graph)
    loaded, degrees = networkit.load_neighbors(lists, context.scratch), lists.degrees()
    context.computing()
    found = networkit.library().centrality.LocalClusteringCoefficient(loaded, turbo=True).run()
    counts: Array = networkit.as_array(found.scores(), np.float64) * (degrees * (degrees - 1) // 2)
    return counts.round().astype(np.int64)


ALGORITHM = Algorithm(
    name="triangle_count",
    title="Triangle count",
    description="The triangles that each vertex is a corner of, whatever the edges' direction. "
    "Parallel edges and self-loops do not count.",
    parameters=Parameters,
    summary=Summary,
    engines=(NATIVE, NETWORKIT, SPARK),
    takes_weights=False,
    columns=lambda parameters, scope: [Column(name="triangle_count", type="int64")],
    memory=_memory,
    run=_run,
    route=ignoring_direction,
)
