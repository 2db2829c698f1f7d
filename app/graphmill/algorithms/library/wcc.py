"""Weakly connected components, by NetworKit's ConnectedComponents on a contracted graph."""

from typing import Any

import numpy as np
from pydantic import Field, validator

from graphmill.algorithms.declaration import (
    NETWORKIT,
    SPARK,
    Algorithm,
    Answer,
    Context,
    Route,
    Size,
)
from graphmill.algorithms.groups import ComponentSummary, component_columns, describe_components
from graphmill.algorithms.spark.components import weak_on_spark
from graphmill.algorithms.stable_ids import GroupParameters
from graphmill.engines import networkit
from graphmill.engines.contraction import contract
from graphmill.inputs import Count, Name
from graphmill.parallel import Array
from graphmill.projection.graph import Projection
from graphmill.projection.hubs import find_hubs, without_edges_at
from graphmill.projection.scope import Scope
from graphmill.storage.keys import KeyIndex
from graphmill.storage.sorting import gather


class ComponentParameters(GroupParameters):
    member_label: Name | None = Field(
        None, description="Rows, ids and sizes count only this label; other vertices just link."
    )
    max_degree: dict[str, Count] | Count | None = Field(
        None,
        description="A vertex with more distinct neighbours than this links nothing. "
        "One number, or one for each label.",
    )

    @validator("max_degree", pre=True)
    def _check_limits(cls, value: Any) -> Any:
        limits = value.values() if isinstance(value, dict) else [] if value is None else [value]
        if not all(type(limit) is int and 0 < limit < 2**63 for limit in limits):
            raise ValueError("give a whole number from 1 up, or an object with one for each label")
        return value

    def check(self, scope: Scope) -> None:
        if self.member_label is not None:
            scope.check_label(self.member_label, "memberLabel")
        for label in self.max_degree if isinstance(self.max_degree, dict) else ():
            scope.check_label(label, "maxDegree")


class Summary(ComponentSummary):
    ignored_hubs: int = Field(0, description="Vertices past `maxDegree`, which linked nothing.")


def _memory(parameters: ComponentParameters, size: Size, engine: str) -> int:
    return 36 * size.vertices + (0 if parameters.max_degree is None else 10) * size.edges


def _limits(graph: Projection, parameters: ComponentParameters) -> dict[str, int]:
    limits = parameters.max_degree or {}
    return {**limits} if isinstance(limits, dict) else dict.fromkeys(graph.keys.parts, limits)


def _route(graph: Projection, parameters: ComponentParameters) -> Route:
    limits = _limits(graph, parameters)
    return Route(directed=False, hubs=find_hubs(graph, limits) if limits else None)


def _run(
    graph: Projection, parameters: ComponentParameters, engine: str, context: Context
) -> Answer:
    if engine == SPARK:
        components, hubs = weak_on_spark(graph, _limits(graph, parameters), context)
    else:
        context.stage("load", 0.15)
        hubs = _route(graph, parameters).hubs
        components = _components(graph if hubs is None else without_edges_at(graph, hubs), context)
    keys, label = graph.keys, parameters.member_label
    if label is not None:
        components = components[keys.span(label)]
        keys = KeyIndex([keys.parts[label]] if label in keys.parts else [])
    columns, summary = describe_components(components)
    ignored_hubs = 0 if hubs is None else np.count_nonzero(hubs)
    return Answer(keys, columns, Summary(**summary.dict(), ignored_hubs=ignored_hubs))


def _components(graph: Projection, context: Context) -> Array:
    """A number for each vertex, which is the same for just those that are connected."""
    groups, edges = contract(graph.pieces, graph.vertex_count)
    loaded = networkit.load_undirected(edges, context.scratch)
    context.stage("compute", 0.6)
    found = networkit.library().components.ConnectedComponents(loaded).run()
    return gather(networkit.as_array(found.getPartition().getVector(), np.uint32), groups)


ALGORITHM = Algorithm(
    name="wcc",
    title="Connected components",
    description="Groups the vertices that edges connect, whatever their direction. "
    "A component's id is the lowest id in it.",
    parameters=ComponentParameters,
    summary=Summary,
    engines=(NETWORKIT, SPARK),
    takes_weights=False,
    columns=component_columns,
    memory=_memory,
    run=_run,
    route=_route,
)
