"""Every pair of vertices that a path joins."""

from graphmill.algorithms.declaration import NATIVE, Algorithm, Answer, Context
from graphmill.algorithms.rows import (
    BYTES_PER_PAIR,
    RowParameters,
    RowSummary,
    connected_pairs,
    pair_memory,
)
from graphmill.projection.graph import Projection


def _run(graph: Projection, parameters: RowParameters, engine: str, context: Context) -> Answer:
    sources, targets, _ = connected_pairs(graph, parameters, context)
    return Answer(graph.keys, {}, RowSummary(rows=len(sources)), (sources, targets))


ALGORITHM = Algorithm(
    name="transitive_closure",
    title="Transitive closure",
    description="A row for each vertex and each that it reaches along out-edges. "
    "A vertex reaches itself only by a cycle.",
    parameters=RowParameters,
    summary=RowSummary,
    engines=(NATIVE,),
    takes_weights=False,
    columns=lambda parameters, scope: [],
    memory=lambda parameters, size, engine: pair_memory(parameters, size, BYTES_PER_PAIR),
    run=_run,
    shape="edges",
)
