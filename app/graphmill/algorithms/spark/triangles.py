"""Triangles at each vertex, by GraphX."""

import math

import numpy as np

from graphmill.algorithms.declaration import Context
from graphmill.engines.spark.cluster import load_cluster
from graphmill.engines.spark.graphx import run_graphx
from graphmill.engines.spark.neighbors import NEIGHBORS, PAIRS, count_neighbors
from graphmill.parallel import Array
from graphmill.projection.graph import Projection

# GraphX 3.3 keeps twice a vertex's count in 32 bits, so a count from here up comes out wrong.
_OVERFLOW = 2**30
_RECOUNT = f"""
    WITH spokes AS (SELECT * FROM ({NEIGHBORS}) SEMI JOIN busy USING (vertex))
    SELECT one.vertex, count(*) AS value
    FROM spokes one
    JOIN ({PAIRS}) ON one.neighbor = src
    JOIN spokes other ON other.vertex = one.vertex AND other.neighbor = dst
    GROUP BY one.vertex
"""


def triangles_on_spark(graph: Projection, context: Context) -> Array:
    with load_cluster(graph, context.scratch, context.stage, directed=False) as cluster:
        run_graphx(cluster, PAIRS, "TriangleCount.runPreCanonicalized", wide=False)
        counts = cluster.fetch("found", "value", np.zeros(graph.vertex_count, np.int64))
        # Each triangle at a vertex takes a pair of its neighbours, and an edge between them.
        if graph.degrees.sum() >= 2 * _OVERFLOW:
            busy = count_neighbors(cluster, graph.vertex_count) > math.isqrt(2 * _OVERFLOW)
            cluster.send_vertices("busy", np.flatnonzero(busy))
            cluster.store("found", cluster.frame(_RECOUNT))
            cluster.fetch("found", "value", counts)
        return counts
