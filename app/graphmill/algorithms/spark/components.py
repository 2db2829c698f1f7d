"""Weak and strong components, by GraphX. Each vertex gets the lowest position in its component."""

from collections.abc import Mapping

import numpy as np

from graphmill.algorithms.declaration import Context
from graphmill.engines.spark.cluster import Cluster, load_cluster
from graphmill.engines.spark.graphx import run_graphx
from graphmill.engines.spark.neighbors import count_neighbors
from graphmill.parallel import Array
from graphmill.projection.graph import Projection

_EVERY_ROUND = 2**31 - 1
_EDGES = "SELECT * FROM edges"
_EDGES_BETWEEN_OTHERS = f"{_EDGES} ANTI JOIN hubs ON src = vertex ANTI JOIN hubs ON dst = vertex"
_INNER_EDGES = """
    WITH arcs AS (SELECT * FROM edges WHERE src != dst)
    SELECT * FROM arcs
    SEMI JOIN (SELECT DISTINCT dst AS entered FROM arcs) ON src = entered
    SEMI JOIN (SELECT DISTINCT src AS exited FROM arcs) ON dst = exited
"""
_COUNT = "SELECT count(*) FROM edges"


def weak_on_spark(
    graph: Projection, limits: Mapping[str, int], context: Context
) -> tuple[Array, Array]:
    """Also a mask of the vertices that linked nothing, having more neighbours than their limit."""
    hubs = np.zeros(graph.vertex_count, np.bool_)
    with load_cluster(graph, context.scratch, context.stage, directed=False) as cluster:
        if limits:
            counts = count_neighbors(cluster, graph.vertex_count)
            for label, limit in limits.items():
                hubs[graph.keys.span(label)] = counts[graph.keys.span(label)] > limit
            cluster.send_vertices("hubs", np.flatnonzero(hubs))
        edges = _EDGES_BETWEEN_OTHERS if hubs.any() else _EDGES
        run_graphx(cluster, edges, "ConnectedComponents.run", wide=True)
        return _components(cluster, graph), hubs


def strong_on_spark(graph: Projection, context: Context) -> Array:
    with load_cluster(graph, context.scratch, context.stage) as cluster:
        _trim(cluster)
        run_graphx(cluster, _EDGES, "StronglyConnectedComponents.run", _EVERY_ROUND, wide=True)
        return _components(cluster, graph)


def _trim(cluster: Cluster) -> None:
    """Peel off the edges that lead from no cycle, or to none.

    GraphX would too, but it keeps a copy of the graph for each layer, and slows with each.
    """
    before, left = None, cluster.first(_COUNT)
    while left != before:
        cluster.store("edges", cluster.frame(_INNER_EDGES))
        before, left = left, cluster.first(_COUNT)


def _components(cluster: Cluster, graph: Projection) -> Array:
    return cluster.fetch("found", "value", np.arange(graph.vertex_count, dtype=np.uint32))
