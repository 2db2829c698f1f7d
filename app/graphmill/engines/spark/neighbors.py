"""The graph with no direction, parallel edges or loops."""

import numpy as np

from graphmill.engines.spark.cluster import Cluster
from graphmill.parallel import Array

# Each pair of neighbours once, with the lower first.
PAIRS = "SELECT DISTINCT least(src, dst) src, greatest(src, dst) dst FROM edges WHERE src != dst"
# Each vertex with each of its neighbours.
NEIGHBORS = f"SELECT stack(2, src, dst, dst, src) AS (vertex, neighbor) FROM ({PAIRS})"


def count_neighbors(cluster: Cluster, vertex_count: int) -> Array:
    query = f"SELECT vertex, count(*) AS count FROM ({NEIGHBORS}) GROUP BY vertex"
    cluster.store("counts", cluster.frame(query))
    return cluster.fetch("counts", "count", np.zeros(vertex_count, np.uint32))
