"""Distances from one vertex, in rounds that follow the edges of the vertices that just got nearer.

GraphX's ShortestPaths takes no weights. There are as many rounds as the longest of the shortest
paths has edges.
"""

import numpy as np

from graphmill.algorithms.declaration import Context
from graphmill.algorithms.distances import FAR
from graphmill.engines.spark.cluster import load_cluster
from graphmill.parallel import Array
from graphmill.projection.graph import Projection

_ROUND = """
    SELECT vertex, min(distance) AS distance, min(distance) IS DISTINCT FROM min(known) AS nearer
    FROM (
        SELECT vertex, distance, distance AS known FROM reached
        UNION ALL
        SELECT dst, distance + length, NULL FROM steps JOIN reached ON src = vertex WHERE nearer
    )
    GROUP BY vertex
"""


def distances_on_spark(graph: Projection, source: int, context: Context) -> tuple[Array, Array]:
    """The vertices that the source reaches, and their distances as doubles."""
    # So that no sum overflows. A distance this large is refused anyway.
    length = f"least(weight, {FAR!r}D)" if graph.weighted else "1"
    with load_cluster(graph, context.scratch, context.stage) as cluster:
        steps = f"SELECT src, dst, {length} AS length FROM edges CLUSTER BY src"
        cluster.define("steps", steps, cached=True)
        cluster.define("reached", f"SELECT {source}L AS vertex, 0D AS distance, true AS nearer")
        nearer = True
        while nearer:
            cluster.store("reached", cluster.frame(_ROUND))
            count, nearer = cluster.first("SELECT count(*), any(nearer) FROM reached")
            context.computing(count / graph.vertex_count)
        distances = cluster.fetch("reached", "distance", np.full(graph.vertex_count, np.inf))
    reached = np.flatnonzero(np.isfinite(distances))
    return reached, distances[reached]
