"""The rules that every algorithm's distances follow. They are added up as doubles."""

import numpy as np

from graphmill.algorithms.declaration import Size
from graphmill.datatypes import INT64_MAX
from graphmill.errors import Invalid
from graphmill.parallel import Array, thread_count
from graphmill.projection.graph import Projection
from graphmill.projection.scope import Scope
from graphmill.storage.adjacency import Adjacency
from graphmill.tables.layout import Column

# A double holds every whole number below this.
_EXACT = 2.0**53
# What a column of doubles holds for "unreachable".
FAR = float(INT64_MAX)


def distance_column(scope: Scope, unreachable: bool = False) -> Column:
    type = "int64" if scope.whole_weights else "double"
    return Column(name="distance", type=type, unreachable=unreachable)


def networkit_search_bytes(size: Size) -> int:
    """What NetworKit takes for a search on each thread that keeps every vertex's predecessors."""
    per_vertex, per_arc = (130, 29) if size.weighted else (40, 18)
    return (per_vertex + 110 * thread_count()) * size.vertices + per_arc * size.arcs


def check_distances(graph: Projection, distances: Array, vertices: Array) -> None:
    """Refuse a distance too large for its column. `vertices` tells whose each is."""
    if distances.max(initial=0) >= (_EXACT if graph.whole_weights else FAR):
        limit = "2^53, past which sums are not exact" if graph.whole_weights else "2^63"
        vertex = graph.keys.id_at(int(vertices[distances.argmax()]))
        raise Invalid(f"The distance of {vertex} reaches {limit}. Scale the weights down.")


def typed_distances(graph: Projection, distances: Array, vertices: Array) -> Array:
    """Checked, and as integers where the weights are."""
    check_distances(graph, distances, vertices)
    return distances.astype(np.int64) if graph.whole_weights else distances


def check_lengths(graph: Projection, lists: Adjacency, zero_allowed: bool = True) -> None:
    """Refuse weights whose sums could overflow a double, and so pass for "not reached"."""
    if lists.weights is None:
        return
    faults = [(lists.weights >= FAR, "2^63 or more. Scale the weights down.")]
    if not zero_allowed:
        remedy = "0, so shortest paths cannot be counted. Filter such edges out."
        faults.append((lists.weights == 0, remedy))
    for mask, text in faults:
        if mask.any():
            place = np.array([mask.argmax()])
            ends = int(lists.owners(place)[0]), int(lists.neighbors[place[0]])
            source, target = map(graph.keys.id_at, ends)
            raise Invalid(f"An edge between {source} and {target} weighs {text}")
