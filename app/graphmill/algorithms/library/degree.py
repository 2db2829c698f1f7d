"""Degrees, read from the lengths of the stored lists."""

from typing import Literal

import numpy as np
from pydantic import Field

from graphmill.algorithms.declaration import NATIVE, Algorithm, Answer, Context, Parameters
from graphmill.algorithms.scores import ScoreSummary, score_column, scored
from graphmill.projection.graph import Projection
from graphmill.storage.adjacency import add_degrees
from graphmill.tables.layout import Column


class DegreeParameters(Parameters):
    type: Literal["total", "in", "out"] = Field(
        "total",
        description="Which edges count. An undirected edge is both in and out, and counts once in "
        "the total. A self-loop counts twice in the total.",
    )


def _run(graph: Projection, parameters: DegreeParameters, engine: str, context: Context) -> Answer:
    context.computing()
    degrees = graph.degrees
    if parameters.type != "total":
        degrees = np.zeros(graph.vertex_count, np.int64)
        for lists, moves in graph.sides(forward=parameters.type == "out"):
            add_degrees(lists, moves, degrees)
    answer = scored(graph, degrees / max(1, graph.vertex_count - 1))
    return Answer(graph.keys, {"degree": degrees, **answer.columns}, answer.summary)


ALGORITHM = Algorithm(
    name="degree",
    title="Degree",
    description="How many edges each vertex has. `score` is that over the other vertices' count.",
    parameters=DegreeParameters,
    summary=ScoreSummary,
    engines=(NATIVE,),
    takes_weights=False,
    columns=lambda *given: [Column(name="degree", type="int64"), *score_column(*given)],
    memory=lambda parameters, size, engine: 24 * size.vertices,
    run=_run,
)
