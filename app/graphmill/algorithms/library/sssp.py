"""Single-source shortest paths: NetworKit's Dijkstra, or its BFS where no edge has a weight."""

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import (
    NETWORKIT,
    SPARK,
    Algorithm,
    Answer,
    Context,
    Parameters,
    Size,
    by_least_weight,
)
from graphmill.algorithms.distances import FAR, check_distances, distance_column
from graphmill.algorithms.spark.distances import distances_on_spark
from graphmill.datatypes import INT64_MAX
from graphmill.engines import networkit
from graphmill.engines.bypassing import Bypass, is_sparse
from graphmill.engines.numbering import reachable_part
from graphmill.inputs import Key, Name
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.projection.scope import Scope
from graphmill.storage.adjacency import Adjacency, stack
from graphmill.tables.layout import Column


class SourceParameters(Parameters):
    source_id_label: Name = Field(description="The label of the vertex that paths start from.")
    source_id_value: Key = Field(description="The key of that vertex.")

    def check(self, scope: Scope) -> None:
        scope.check_vertex(self.source_id_label, self.source_id_value, "The source")


class Summary(BaseModel, smart_union=True):
    reachable: int = Field(0, description="Vertices that the source reaches, itself included.")
    unreachable: int = Field(0, description="Vertices that it does not reach.")
    max_distance: int | float = Field(0.0, description="The distance of the farthest one reached.")


def _columns(parameters: SourceParameters, scope: Scope) -> list[Column]:
    return [distance_column(scope, unreachable=True), Column(name="reachable", type="bool")]


def _memory(parameters: SourceParameters, size: Size, engine: str) -> int:
    per_vertex, per_arc = (100, 22) if size.weighted else (60, 12)
    return per_vertex * size.vertices + per_arc * size.arcs


def _run(graph: Projection, parameters: SourceParameters, engine: str, context: Context) -> Answer:
    id = f"{parameters.source_id_label}#{parameters.source_id_value}"
    source = graph.position_of(id, "source vertex")
    reached, distances = (distances_on_spark if engine == SPARK else _reach)(graph, source, context)
    check_distances(graph, distances, reached)
    farthest = float(distances.max())
    column = np.full(graph.vertex_count, INT64_MAX, np.int64 if graph.whole_weights else np.float64)
    column[reached] = distances
    summary = Summary(
        reachable=len(reached),
        unreachable=graph.vertex_count - len(reached),
        max_distance=int(farthest) if graph.whole_weights else farthest,
    )
    return Answer(graph.keys, {"distance": column, "reachable": column != INT64_MAX}, summary)


def _reach(graph: Projection, source: int, context: Context) -> tuple[Array, Array]:
    """The vertices that the source reaches, and their distances."""
    context.stage("load", 0.15)
    # Not `graph.outgoing`, which would stay in memory beside NetworKit's copy.
    reached, lists = reachable_part(stack(graph.sides(forward=True), graph.vertex_count), source)
    return reached, _search(lists, context)


def _search(lists: Adjacency, context: Context) -> Array:
    """Each vertex's distance from vertex 0."""
    if lists.weights is not None and lists.weights.dtype == np.float64:
        # Dijkstra takes the largest double for "not seen yet". Past FAR the run is refused anyway.
        np.minimum(lists.weights, FAR, out=lists.weights)
    if lists.weights is None or not is_sparse(lists):
        return _on_networkit(lists, context)
    bypass = Bypass.of(lists)
    return bypass.extend(_on_networkit(bypass.remaining(), context))


def _on_networkit(lists: Adjacency, context: Context) -> Array:
    loaded = networkit.load_neighbors(lists, context.scratch)
    context.stage("compute", 0.45)
    searches = networkit.library().distance
    search = searches.BFS if lists.weights is None else searches.Dijkstra
    return np.asarray(search(loaded, 0, storePaths=False).run().getDistances(asarray=True))


ALGORITHM = Algorithm(
    name="sssp",
    title="Shortest paths",
    description="The least total weight from one vertex to every other, along out-edges. "
    "Without weights, the fewest hops.",
    parameters=SourceParameters,
    summary=Summary,
    engines=(NETWORKIT, SPARK),
    takes_weights=True,
    columns=_columns,
    memory=_memory,
    run=_run,
    route=by_least_weight,
)
