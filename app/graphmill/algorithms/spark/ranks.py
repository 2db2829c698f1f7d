"""PageRank as one join of the edges with the scores in each round.

GraphX's own has no weights, stops by another rule, and scales its scores another way.
"""

import numpy as np

from graphmill.algorithms.declaration import Context
from graphmill.engines.spark.cluster import Cluster, load_cluster
from graphmill.parallel import Array
from graphmill.projection.graph import Projection

_EVEN_SHARES = "SELECT src, dst, 1D / count(*) OVER (PARTITION BY src) AS share FROM edges"
# Weights are first divided by their source's largest, so that no sum overflows.
_WEIGHED_SHARES = """
    SELECT src, dst, part / sum(part) OVER (PARTITION BY src) AS share
    FROM (
        SELECT src, dst, weight / max(weight) OVER (PARTITION BY src) AS part
        FROM edges WHERE weight > 0
    )
"""
# `bias` is a vertex's share of the start and of all teleports.
_START = """
    SELECT vertex, bias, src IS NULL AS dangles, bias AS score, 0D AS change
    FROM ({biases}) LEFT JOIN (SELECT DISTINCT src FROM shares) ON src = vertex
"""
_ROUND = """
    SELECT vertex, bias, dangles, next AS score, abs(next - score) AS change
    FROM (
        SELECT *, {teleported!r}D * bias + {damping!r}D * coalesce(inflow, 0D) AS next
        FROM scores LEFT JOIN (
            SELECT dst, sum(share * score) AS inflow
            FROM shares JOIN scores ON src = vertex GROUP BY dst
        ) ON dst = vertex
    )
"""
_TOTALS = "SELECT sum(change), sum(if(dangles, score, 0D)), count_if(dangles) FROM scores"


def ranks_on_spark(
    graph: Projection,
    sources: Array | None,
    context: Context,
    *,
    max_rounds: int,
    damping: float,
    tolerance: float,
    redistribute: bool,
) -> tuple[Array, int, int]:
    """The scores, the rounds that were run, and how many vertices dangle."""
    with load_cluster(graph, context.scratch, context.stage) as cluster:
        cluster.define("shares", _WEIGHED_SHARES if graph.weighted else _EVEN_SHARES, cached=True)
        biases = _biases(cluster, graph.vertex_count, sources)
        cluster.store("scores", cluster.frame(_START.format(biases=biases)))
        _, held, dangling = cluster.first(_TOTALS)
        for done in range(max_rounds):
            context.computing(done / max_rounds)
            teleported = 1 - damping + damping * held * redistribute
            query = _ROUND.format(teleported=teleported, damping=damping)
            cluster.store("scores", cluster.frame(query))
            change, held, _ = cluster.first(_TOTALS)
            if tolerance and change <= tolerance:
                break
        return cluster.fetch("scores", "score", np.zeros(graph.vertex_count)), done + 1, dangling


def _biases(cluster: Cluster, count: int, sources: Array | None) -> str:
    if sources is None:
        return f"SELECT id AS vertex, 1D / {count} AS bias FROM range({count})"
    cluster.send_vertices("sources", sources)
    return f"""
        SELECT id AS vertex, if(vertex IS NULL, 0D, 1D / {len(sources)}) AS bias
        FROM range({count}) LEFT JOIN sources ON id = vertex
    """
