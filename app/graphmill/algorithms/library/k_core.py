"""Core numbers, by NetworKit's CoreDecomposition."""

import numpy as np
from pydantic import BaseModel, Field

from graphmill.algorithms.declaration import (
    NETWORKIT,
    Algorithm,
    Answer,
    Context,
    Parameters,
    ignoring_direction,
)
from graphmill.engines import networkit
from graphmill.engines.simple import simple_links
from graphmill.projection.graph import Projection
from graphmill.tables.layout import Column


class Summary(BaseModel):
    max_core: int = Field(0, description="The highest core number.")
    max_core_size: int = Field(0, description="The vertices that have it.")


def _run(graph: Projection, parameters: Parameters, engine: str, context: Context) -> Answer:
    context.stage("load", 0.1)
    loaded = networkit.load_neighbors(simple_links(graph), context.scratch)
    context.computing()
    # The parallel method scans every vertex for each core number, and the buckets do not.
    found = networkit.library().centrality.CoreDecomposition(
        loaded, enforceBucketQueueAlgorithm=True
    )
    cores = networkit.as_array(found.run().scores(), np.float64).astype(np.int64)
    summary = Summary(max_core=cores.max(), max_core_size=np.count_nonzero(cores == cores.max()))
    return Answer(graph.keys, {"core": cores}, summary)


ALGORITHM = Algorithm(
    name="k_core",
    title="Core number",
    description="The largest k for which a vertex is in a subgraph where everyone has k distinct "
    "neighbours, whatever the edges' direction.",
    parameters=Parameters,
    summary=Summary,
    engines=(NETWORKIT,),
    takes_weights=False,
    columns=lambda parameters, scope: [Column(name="core", type="int64", indexed=True)],
    memory=lambda parameters, size, engine: 108 * size.vertices + 20 * size.edges,
    run=_run,
    route=ignoring_direction,
)
