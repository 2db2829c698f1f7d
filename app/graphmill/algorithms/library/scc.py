"""Strongly connected components, by NetworKit's StronglyConnectedComponents."""

import numpy as np

from graphmill.algorithms.declaration import NETWORKIT, SPARK, Algorithm, Answer, Context
from graphmill.algorithms.groups import ComponentSummary, component_columns, describe_components
from graphmill.algorithms.spark.components import strong_on_spark
from graphmill.algorithms.stable_ids import GroupParameters
from graphmill.engines import networkit
from graphmill.projection.graph import Projection


def _run(graph: Projection, parameters: GroupParameters, engine: str, context: Context) -> Answer:
    if engine == SPARK:
        return Answer(graph.keys, *describe_components(strong_on_spark(graph, context)))
    context.stage("load", 0.1)
    loaded = networkit.load_outgoing(graph.outgoing, context.scratch)
    context.computing()
    found = networkit.library().components.StronglyConnectedComponents(loaded).run()
    components = networkit.as_array(found.getPartition().getVector(), np.uint32)
    return Answer(graph.keys, *describe_components(components))


ALGORITHM = Algorithm(
    name="scc",
    title="Strongly connected components",
    description="Groups the vertices that can each reach the other along out-edges. "
    "A component's id is the lowest id in it.",
    parameters=GroupParameters,
    summary=ComponentSummary,
    engines=(NETWORKIT, SPARK),
    takes_weights=False,
    columns=component_columns,
    memory=lambda parameters, size, engine: 128 * size.vertices + 10 * size.arcs,
    run=_run,
)
