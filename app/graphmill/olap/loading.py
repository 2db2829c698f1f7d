"""Makes a graph from arrays of edges, for programs that run without the service."""

from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from graphmill.olap.graph import Graph
from graphmill.parallel import Array
from graphmill.storage.adjacency import Adjacency, sort_edges
from graphmill.storage.sorting import gather

_MAX_COUNT = 2**32 - 1


class EdgeDirectionPolicy(Enum):
    # The edges are directed, and each is both an out-edge and an in-edge.
    DUAL_DIRECTION = "dual_direction"
    # Each edge also leads the other way. A self-loop stays one edge.
    MAKE_SYMMETRIC = "make_symmetric"
    # The arrays already have each edge both ways, so the in-edges need no memory.
    INPUT_SYMMETRIC = "input_symmetric"


def load_from_array(
    sources: Any,
    targets: Any,
    weights: Any = None,
    *,
    num_vertices: int | None = None,
    policy: EdgeDirectionPolicy | str = EdgeDirectionPolicy.DUAL_DIRECTION,
) -> Graph:
    """Edge i leads from `sources[i]` to `targets[i]`. Each vertex's edges come out sorted.

    `num_vertices` defaults to one more than the highest vertex that an edge names.
    """
    policy = EdgeDirectionPolicy(policy)
    sources, targets = _vertices(sources, "sources"), _vertices(targets, "targets")
    weights = None if weights is None else np.ascontiguousarray(weights, np.float64)
    for name, values in (("targets", targets), ("weights", weights)):
        if values is not None and values.shape != sources.shape:
            raise ValueError(f"There are {len(sources):,} sources, but {values.size:,} {name}.")
    needed = int(max(sources.max(), targets.max())) + 1 if len(sources) else 0
    count = needed if num_vertices is None else int(num_vertices)
    if not needed <= count <= _MAX_COUNT:
        raise ValueError(f"num_vertices must be from {needed:,} to {_MAX_COUNT:,}, not {count:,}.")

    if policy is EdgeDirectionPolicy.MAKE_SYMMETRIC:
        apart = sources != targets
        sources, targets = np.append(sources, targets[apart]), np.append(targets, sources[apart])
        weights = None if weights is None else np.append(weights, weights[apart])
    lists, order = sort_edges(sources, targets, count, unique=False)
    lists = replace(lists, weights=None if weights is None else gather(weights, order))
    if policy is EdgeDirectionPolicy.DUAL_DIRECTION:
        return Graph(lists, lists.transposed())
    if policy is EdgeDirectionPolicy.INPUT_SYMMETRIC:
        _require_symmetry(lists)
    return Graph(lists)


def _vertices(given: Any, name: str) -> Array:
    values = np.asarray(given)
    if values.ndim != 1 or (len(values) and values.dtype.kind not in "iu"):
        raise ValueError(f"The {name} must be one row of integers.")
    if len(values) and not 0 <= values.min() <= values.max() < _MAX_COUNT:
        raise ValueError(
            f"The {name} run from {values.min():,} to {values.max():,}. Number the vertices from "
            "0, as numpy.unique does with return_inverse."
        )
    return np.ascontiguousarray(values, np.uint32)


def _require_symmetry(lists: Adjacency) -> None:
    turned = lists.transposed()
    owners, turned_owners = lists.owners(), turned.owners()
    differs = (owners != turned_owners) | (lists.neighbors != turned.neighbors)
    if lists.weights is not None and turned.weights is not None and not differs.any():
        # Parallel edges may come in any order.
        ours, theirs = (
            weights[np.lexsort((weights, lists.neighbors, owners))]
            for weights in (lists.weights, turned.weights)
        )
        differs = ours.view(np.uint64) != theirs.view(np.uint64)
    if differs.any():
        at = differs.argmax()
        pair = min((owners[at], lists.neighbors[at]), (turned_owners[at], turned.neighbors[at]))
        raise ValueError(
            f"The edges between {pair[0]} and {pair[1]} are not the same both ways. "
            "Use MAKE_SYMMETRIC or DUAL_DIRECTION."
        )
